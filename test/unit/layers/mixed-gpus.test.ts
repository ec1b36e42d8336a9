import { chartValues } from "../../../charts-values";
import { summary } from "../../../cli/validate";
import { deviceChecks } from "../../../cli/verify/checks/devices";
import { clusterProfile } from "../../../config/apps/profile";
import { nodesThatHold } from "../../../config/apps/fit";
import { modeForPod } from "../../../config/gpu-modes";
import { chartsInUse } from "../../../config/layers";
import type { Site } from "../../../config/site";
import { mixedGpus } from "../../../config/topology";
import { describePluginChanges, mislabelledGpuNodes } from "../../../hosts/plan/gpu-plugins";
import { clusterOf } from "../../../hosts/plan/members";
import { gpuPluginHeldStep, gpuPluginStep } from "../../../hosts/steps/gpu";
import type { Step } from "../../../hosts/steps/step";
import { layerManifests } from "../../../manifests";
import { FakeHost } from "../../support/bash";
import { given, inCluster, withPod } from "../../support/facts";
import { labNodes, siteWith } from "../../support/sites";
import { withAlice } from "../apps/sites";
import { BUILT, edited, LAB, only } from "../cluster-checks/check";

const [MODE, MODEL, NVIDIA] = ["gpuplane.io/gpu-mode", "gpuplane.io/gpu-model", "nvidia.com/gpu.deploy.device-plugin"];
const modes = (h200?: string, b300?: string, labels = {}) =>
  labNodes({
    "gpu-h200": { gpu: h200 ? { mode: h200 } : {}, labels },
    "gpu-b300": { gpu: b300 ? { mode: b300 } : {}, labels },
  });
const mixedWith = (more = {}) => siteWith({ nodes: modes(undefined, "whole", { rack: "1" }), ...more });
const MIXED = siteWith({ nodes: modes(undefined, "whole") });

describe("a site", () => {
  const WORKLOAD = { name: "WITH_WORKLOAD", value: "true" };
  const rendered = (site: Site) => [chartValues(site), layerManifests(site), site.apps.cluster, chartsInUse(site)];

  test.each([
    ["whole", "hami"],
    ["hami", "whole"],
  ])("whose nodes all say %s is one in that mode, though gpu.mode is %s", (mode, other) => {
    const site = siteWith({ gpu: { mode: other }, nodes: modes(mode, mode) });
    expect(rendered(site)).toEqual(rendered(siteWith({ gpu: { mode } })));
    expect(mixedGpus(site)).toBeUndefined();
  });

  test("with both modes has both plugins, and HAMi's values as they were", () => {
    const site = siteWith({ gpu: { mode: "whole" }, nodes: modes("hami") });
    expect(chartValues(site).gpuOperator).toMatchObject({ devicePlugin: { enabled: true } });
    expect(chartValues(site).hami).toEqual(chartValues(LAB).hami);
    expect(summary(site)).toContain("GPU modes: hami on gpu-h200; whole on gpu-b300");
    expect(clusterProfile.parse(site.apps.cluster).gpuMode).toBe("hami");
  });

  test("stays mixed while its only whole node is offline", () => {
    const nodes = labNodes({ "gpu-b300": { gpu: { mode: "whole" }, state: "offline" } });
    expect(mixedGpus(siteWith({ nodes }))).toEqual(mixedGpus(MIXED));
  });

  test("is verified node by node", () => {
    const sharing = deviceChecks(MIXED).filter(({ id }) => id.startsWith("hami-"));
    expect(sharing.map(({ node }) => node)).toEqual(["gpu-h200", "gpu-h200"]);
  });

  test.each([
    [{ certManager: { enabled: false } }, /nodes\[\d\].gpu.mode is "hami": .*cert-manager/],
    [{ gpu: { mode: "whole", operator: { values: { devicePlugin: { enabled: false } } } } }, /no device plugin/],
    [{ gpu: { mode: "whole", operator: { values: { cdi: { nriPluginEnabled: true } } } } }, /RuntimeClass/],
    [{ gpu: { mode: "whole", operator: { values: { validator: { plugin: { env: [WORKLOAD] } } } } } }, /validator's/],
    [{ gpu: { mode: "whole", hami: { values: { schedulerName: "other" } } } }, /admission policy/],
  ])("with one node in hami mode refuses %j", (more, message) => {
    expect(() => siteWith({ gpu: { mode: "whole" }, nodes: modes("hami"), ...more })).toThrow(message);
  });
});

test.each([
  [{}, false, "hami"],
  [{ "kubernetes.io/os": "linux" }, false, "hami"],
  [{ [MODEL]: "h200" }, false, "hami"],
  [{ [MODEL]: "b300" }, false, "whole"],
  [{ [MODE]: "whole", rack: "1" }, false, "whole"],
  [{ rack: "1" }, false, undefined],
  [{ constructor: "1" }, false, undefined],
  [{ rack: "1" }, true, "hami"],
])("a pod that selects %j (slice: %s) goes to %s", (selector, isSlice, mode) => {
  expect(modeForPod(mixedGpus(mixedWith())!.labels, selector, isSlice)).toBe(mode);
});

describe("a workspace", () => {
  test.each([
    [{ gpu: {} }, ["gpu-h200"]],
    [{ gpu: { memoryMiB: 1024 }, nodeSelector: { rack: "1" } }, ["gpu-h200"]],
    [{ gpu: { model: "b300" } }, ["gpu-b300"]],
    [{ gpu: {}, nodeSelector: { [MODE]: "whole" } }, ["gpu-b300"]],
    [{ nodeSelector: { rack: "1" } }, ["gpu-b300", "gpu-h200"]],
  ])("with %j runs on %j", (settings, nodes) => {
    const { workspaces, cluster } = mixedWith(withAlice(settings)).apps;
    expect(nodesThatHold(workspaces[0]!, cluster).map(({ name }) => name)).toEqual(nodes);
  });

  test.each([
    [{ gpu: { model: "b300", memoryMiB: 1024 } }, /gpu-b300 gives out only whole cards/],
    [{ gpu: {}, nodeSelector: { rack: "1" } }, /either GPU mode/],
    [{ gpu: { coresPercent: 100 }, nodeSelector: { rack: "1" } }, /either GPU mode/],
  ])("with %j is refused", (settings, message) => {
    expect(() => mixedWith(withAlice(settings))).toThrow(message);
  });

  test("cannot select the mode's label where no node has it", () => {
    expect(() => siteWith(withAlice({ gpu: {}, nodeSelector: { [MODE]: "hami" } }))).toThrow(/lacks the label/);
  });
});

describe("a switch of one node", () => {
  const running = (node: string) => withPod({ usesGpu: true, node });
  const waiting = (scheduler: string, nodeSelector = {}) =>
    withPod({ usesGpu: true, node: "", scheduler, nodeSelector });
  const isMixed = (h200 = {}) =>
    inCluster(({ nodes }) => {
      const labels = {
        "gpu-h200": { [MODE]: "hami", [NVIDIA]: "false", ...h200 },
        "gpu-b300": { [MODE]: "whole", [NVIDIA]: "true", gpu: "" },
      };
      return {
        hasNvidiaPlugin: true,
        nodes: nodes.map((node) => ({ ...node, labels: { ...node.labels, ...labels[node.name] } })),
      };
    });
  const due = (site: Site, ...events) =>
    mislabelledGpuNodes(site, clusterOf(given(BUILT, ...events))!).map(({ node }) => node.name);

  test("names that node alone, and minds only its pods", () => {
    expect(describePluginChanges(MIXED, clusterOf(BUILT)!)).toEqual(only(/^gpu-b300: .* whole, and HAMi's scheduler/));
    expect(edited(MIXED, running("gpu-h200"))).toEqual([]);
    expect(edited(MIXED, running("gpu-b300"))).toEqual(only(/^refuse cluster-gpu-pods \[gpu-b300\]/));
  });

  test("is not due again, unless the operator has reset its label, which costs no pod its GPU", () => {
    expect(due(MIXED, isMixed())).toEqual([]);
    expect(due(MIXED, isMixed({ [NVIDIA]: "true" }))).toEqual(["gpu-h200"]);
    expect(edited(MIXED, isMixed({ [NVIDIA]: "true" }), running("gpu-h200"))).toEqual([]);
  });

  test("is refused while a pod waits for it under the scheduler of its old mode", () => {
    const refused = only(/^refuse cluster-gpu-pods \[gpu-b300\].*team\/train/);
    expect(edited(MIXED, waiting("hami-scheduler", { [MODEL]: "b300" }))).toEqual(refused);
    expect(edited(MIXED, waiting("hami-scheduler"))).toEqual([]);
    expect(edited(LAB, isMixed(), waiting("default-scheduler", { [MODEL]: "b300" }))).toEqual(refused);
    expect(edited(MIXED, isMixed(), waiting("default-scheduler", { [MODEL]: "b300" }))).toEqual([]);
  });
});

describe("the steps", () => {
  const mixed = mixedGpus(MIXED)!;
  async function run(step: Step, { pods = "", annotated = "", unknown = "" }) {
    const host = new FakeHost({ "/etc/kubernetes/admin.conf": "" }).stub({
      kubectl: `case "$*" in
        *" get pods --selector"*) echo '${pods}' ;;
        *" get nodes "*annotations*) echo '${annotated}' ;;
        *" get nodes "*operator-validator*) echo '${unknown}' ;;
      esac`,
    });
    const once = 'wait_for() { "${@:3}" || fail "still waiting for $2"; }; step_main';
    const { status, stderr } = await host.step(once, { ...step, verb: "create" });
    const changes = host.calls(/ (label|annotate|delete) /).map((call) => call.replace(/^.*?30s /, ""));
    return { ok: status === 0, stderr, changes: changes.join("\n") };
  }
  const handOver = gpuPluginStep(mixed, ["gpu-b300", "gpu-h200"], []);

  test("make HAMi's scheduler forget a node before NVIDIA's plugin gets it, and only then restart it", async () => {
    const { changes } = await run(handOver, { annotated: "gpu-b300 [{}]" });
    expect(changes).toMatch(/register=\[\]\n.*delete pods .*hami-scheduler.*\n.*register-\n[^]*device-plugin=true/);
    expect(await run(handOver, { annotated: "gpu-b300 " })).toMatchObject({
      ok: true,
      changes: expect.not.stringMatching(/delete|annotate/),
    });
  });

  test.each([
    ["gpu-h200", /NVIDIA's device plugin to stop/],
    ["gpu-b300", /HAMi's device plugin to stop/],
  ])("let no plugin in while the other's pod is on %s", async (node, waitsFor) => {
    const { stderr, changes } = await run(handOver, { pods: `plugin ${node}` });
    expect(stderr).toMatch(waitsFor);
    expect(changes).not.toMatch(/ gpu=on gpuplane|device-plugin=true/);
  });

  test("take NVIDIA's label off HAMi's nodes only once the operator will no longer erase it", async () => {
    const held = gpuPluginHeldStep(mixed, [], "");
    expect(await run(held, { unknown: "gpu-h200" })).toMatchObject({ ok: false, changes: "" });
    expect((await run(held, {})).changes).toMatch(/in \(gpu-h200\) \S+device-plugin=false$/);
  });
});
