import { inStack, noting, onHost, planOf, given, withPod } from "../../support/facts";
import { siteWith } from "../../support/sites";
import { withAlice } from "../apps/sites";
import { after, BUILT, edited, LAB, only } from "./check";

test("a pod that waits for HAMi's scheduler holds up only a run that removes HAMi", () => {
  const queued = withPod({ node: "", usesGpu: true, scheduler: "hami-scheduler" });
  const whole = siteWith({ gpu: { mode: "whole" } });
  expect(edited(whole, queued)).toEqual(only(/^refuse cluster-gpu-pods .*team\/train/));
  expect(after(queued)).toEqual([]);
  expect(edited(whole, queued, inStack({ releases: [] }))).toEqual([]);
});

test.each([
  [0, "ws-alice/ws-alice-0", 0],
  [1, "ws-alice/ws-alice-0", 1],
  [0, "team/ws-alice-0", 1],
])(
  "a switch of the GPU mode, with a workspace at %i replicas and the pod %s, has %i refusals",
  (replicas, name, count) => {
    const whole = siteWith({ ...withAlice({ replicas }), gpu: { mode: "whole" } });
    const found = edited(whole, withPod({ name, node: "gpu-h200", usesGpu: true }));
    expect(found.filter((each) => each.startsWith("refuse cluster-gpu-pods"))).toHaveLength(count);
  },
);

test("kubelet is not restarted with less memory than its pods request", () => {
  const GIB = 2 ** 30;
  const machine = onHost("gpu-h200", ({ machine }) => ({ machine: { ...machine, memoryBytes: 1000 * GIB } }));
  const restart = noting("gpu-h200", "kubelet", { "restart.kubelet": "older" });
  // Each of the two reservations is 10,000 MiB, and eviction keeps 10 GiB.
  expect(after(machine, restart, withPod({ memoryBytes: 990 * GIB }))).toEqual(
    only(/^refuse cluster-drain .*970\.5 GiB.*take 990/),
  );
  expect(after(machine, restart, withPod({ memoryBytes: 970 * GIB }))).toEqual([]);
  expect(after(machine, withPod({ memoryBytes: 990 * GIB }))).toEqual([]);
});

test("the preview says that running pods keep their limit on open files", () => {
  const facts = given(BUILT, noting("gpu-h200", "runtime", { "newPods.LimitNOFILE": "1024" }));
  expect(planOf(LAB, facts).notices).toEqual(["gpu-h200: only pods that start afterwards get its new LimitNOFILE"]);
});
