import { type ClusterObject, whyNotReady } from "../../../sandbox/verify/readiness";

const judge = (kind: string, status: ClusterObject["status"]) =>
  whyNotReady({ kind, metadata: { name: "x", generation: 2 }, spec: { replicas: 2 }, status });

const deployment = { observedGeneration: 2, updatedReplicas: 2, availableReplicas: 2 };
const daemonSet = { observedGeneration: 2, desiredNumberScheduled: 5, updatedNumberScheduled: 5, numberAvailable: 5 };
const condition = (type: string, status: string) => ({ conditions: [{ type, status, message: "because" }] });

test.each([
  ["Deployment", deployment, { ...deployment, availableReplicas: undefined }, "0 of 2"],
  ["Deployment", deployment, { ...deployment, observedGeneration: 1 }, "latest change"],
  ["DaemonSet", daemonSet, { ...daemonSet, updatedNumberScheduled: 4 }, "4 of 5"],
  ["DaemonSet", daemonSet, undefined, "latest change"],
  ["ClusterPolicy", { state: "ready" }, { state: "notReady" }, "notReady"],
  ["Gateway", condition("Programmed", "True"), condition("Accepted", "True"), "no Programmed condition"],
  ["Node", condition("Ready", "True"), condition("Ready", "Unknown"), "Ready is Unknown: because"],
])("%s is judged by its status (%#)", (kind, ready, notReady, reason) => {
  expect(judge(kind, ready)).toBeUndefined();
  expect(judge(kind, notReady)).toContain(reason);
});
