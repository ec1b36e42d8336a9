import { workspaceReadyStep, workspaceWarningOf } from "../../../hosts/steps/apps";
import { FakeHost } from "../../support/bash";

const STEP = workspaceReadyStep("ready", {
  namespace: "lab",
  statefulSet: "ws-a",
  selector: "a=b",
  seconds: 100,
  applied: 1,
});
const NO_GPU = "0/5 nodes are available: 2 Insufficient nvidia.com/gpu.";

/** `state` is the generation, the awaited one, the observed one, the revision and the replicas. */
async function waitFor(pods, state = "2|1|2|new|1", event = "an event of the pod") {
  const host = new FakeHost({ "/pods": pods.join("\n") }).stub({
    kubectl: `case $* in
      *"get statefulset"*) echo "${state}" ;;
      *"get pods"*) cat "$ROOT/pods" ;;
      *"get events"*) echo "${event}" ;;
    esac`,
  });
  const ended = await host.step("sleep() { SECONDS=$((SECONDS + 50)); }; step_main", STEP);
  return { ...ended, warning: workspaceWarningOf(ended.stdout, performance.timeOrigin - 1000), host };
}

test("ready pods of the present revision end the wait, which is noted", async () => {
  const { status, warning, host } = await waitFor(["ws-a-0|new||True||"]);
  expect([status, warning]).toEqual([0, undefined]);
  expect(host.calls(/annotate/)).toEqual([expect.stringMatching(/awaited-generation=2$/)]);
});

test("a generation is waited for once, whatever has become of its pods", async () => {
  expect((await waitFor(["ws-a-0|new||False|CrashLoopBackOff|"], "2|2|2|new|1")).status).toBe(0);
});

test.each([
  ["the last template's pod", ["ws-a-0|old||True||"]],
  ["a status from before the edit", ["ws-a-0|old||True||"], "2|1|1|old|1"],
  ["a pod that is ending", ["ws-a-0|new|now|True||"]],
  ["one replica of two", ["ws-a-0|new||True||"], "2|1|2|new|2"],
  ["an old pod's bad image", ["ws-a-0|old||False|ImagePullBackOff|"]],
  ["an unbound claim", ["ws-a-0|new||||0/5 nodes are available: pod has unbound immediate PersistentVolumeClaims."]],
])("%s does not end it", async (_, pods, state = undefined) => {
  const { stderr, host } = await waitFor(pods, state);
  expect(stderr).toContain("Gave up after 100 s");
  expect(host.calls(/annotate/)).toEqual([]);
});

test.each(["ImagePullBackOff", "CrashLoopBackOff"])("%s fails early, with the pod's events", async (reason) => {
  const { stderr } = await waitFor([`ws-a-0|new||False|${reason}|`]);
  expect(stderr).toMatch(new RegExp(`lab/ws-a-0 does not start: ${reason}[^]*events of ws-a-0\nan event of the pod`));
});

test.each([
  [[`ws-a-0|new||||${NO_GPU}`]],
  [["ws-a-0|new||||0/5 nodes are available: 1 NodeUnfitPod."]],
  [[`ws-a-0|old||||${NO_GPU}`, "ws-a-1|old||True||"]],
])("%j is a warning at once, and in that run alone", async (pods) => {
  const { status, warning, stdout, host } = await waitFor(pods);
  expect([status, warning]).toEqual([0, expect.stringMatching(/^There is no room.*ws-a-0: 0\/5 nodes/)]);
  expect(host.calls(/get pods/)).toHaveLength(1);
  expect(workspaceWarningOf(stdout, Date.now() + 1000)).toBeUndefined();
});

test("a pod that its team's quota keeps from being made is a warning, unless it has been made since", async () => {
  const event = "create Pod ws-a-0 failed error: pods ws-a-0 is forbidden: exceeded quota: gpuplane, requested: 1";
  expect(await waitFor([], undefined, event)).toMatchObject({
    status: 0,
    warning: expect.stringContaining("Its team has exceeded quota: gpuplane, requested: 1"),
  });
  expect((await waitFor(["ws-a-0|new||False|CrashLoopBackOff|"], undefined, event)).status).toBe(1);
});
