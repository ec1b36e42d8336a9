import { reportReady, requiredEnv, start } from "../host/program";
import { Client } from "../kube/client";
import { Controller } from "../kube/controller";
import { DAEMON_SET, NODE } from "../kube/kinds";
import { conditionsFor, find, kind, ownedBy } from "../kube/objects";
import { isRolledOut } from "../kube/operands";
import { CLUSTER_POLICY, MANAGED, daemonSets, labelChanges, runtimeClassNames } from "./operands";

const RUNTIME_CLASS = kind("node.k8s.io/v1", "RuntimeClass", "runtimeclasses");
/** After a node is labelled, the DaemonSets' statuses are stale for a moment. */
const STALE_MS = 2_000;

start(async () => {
  const namespace = requiredEnv("POD_NAMESPACE");
  const client = Client.inCluster();
  const controller = new Controller(client);
  const labelSelector = Object.entries(MANAGED).flat().join("=");
  const policies = controller.watch(CLUSTER_POLICY);
  const nodes = controller.watch(NODE);
  const operands = controller.watch(DAEMON_SET, { namespace, labelSelector });
  const runtimeClasses = controller.watch(RUNTIME_CLASS, { labelSelector });
  let staleUntil = 0;
  reportReady();

  await controller.run(async () => {
    const [policy] = policies.items;
    // The operands of a deleted policy are left to the garbage collector.
    if (!policy || policy.metadata.deletionTimestamp) return;

    for (const node of nodes.items) {
      const labels = labelChanges(node);
      if (Object.keys(labels).length === 0) continue;
      const { resourceVersion } = node.metadata;
      await client.patch(NODE, node.metadata, { metadata: { labels, resourceVersion } });
      staleUntil = Date.now() + STALE_MS;
      setTimeout(() => controller.trigger(), STALE_MS);
    }
    const ownerReferences = ownedBy(CLUSTER_POLICY, policy);
    await controller.sync(
      runtimeClasses,
      runtimeClassNames(policy).map((name) => ({
        metadata: { name, labels: MANAGED, ownerReferences },
        handler: name,
      })),
    );

    const all = daemonSets(policy, namespace);
    const isUp = (name: string): boolean =>
      Date.now() >= staleUntil && isRolledOut(find(operands.items, namespace, name));
    const changed = await controller.sync(operands, all);

    const waiting = all.map(({ metadata }) => metadata.name).filter((name) => !isUp(name));
    const ready = !changed && waiting.length === 0;
    const condition = conditionsFor(policy, policy.status);
    const message = ready ? "" : `states not ready: ${waiting.join(", ")}`;
    await client.setStatus(CLUSTER_POLICY, policy, {
      state: ready ? "ready" : "notReady",
      namespace,
      conditions: [
        condition("Ready", ready, ready ? "Reconciled" : "Error"),
        condition("Error", !ready, ready ? "Ready" : "OperandNotReady", message),
      ],
    });
  });
});
