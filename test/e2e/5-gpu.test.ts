import { eventually, exec, execOk, spawn } from "../../sandbox/api";
import { kubectl } from "../../sandbox/verify";
import { apply, deletePod, get, names, onEach, pod, runPod } from "./support/cluster";
import { editStack, ensureCluster, expectEmptyPreview, failingPreview, nodeIn, up } from "./support/pulumi";
import { story } from "./support/story";

const step = story();
const gpuPod = () => pod("trainer", {}, { resources: { limits: { "nvidia.com/gpu": 1 } } });
const gpusOf = async (node) => (await get(`node/${node}`)).status.allocatable["nvidia.com/gpu"];

beforeAll(ensureCluster);

/** As JSON, so that a failure shows the cause and not the screen above it. */
async function expectNoProblem() {
  const { status, stdout, stderr } = await exec(["gpuplane", "status", "--stack", "sandbox", "--json"]);
  expect(stdout ? JSON.parse(stdout).causes : stderr).toEqual([]);
  expect(status).toBe(0);
}

/** Replays every pod event of the run, so that not even a moment with both plugins on a node goes unseen. */
async function switchTo(mode, gpu2Mode = undefined) {
  editStack((config) => {
    config.gpu.mode = mode;
    if (gpu2Mode) nodeIn(config, "gpu2").gpu.mode = gpu2Mode;
    else delete nodeIn(config, "gpu2").gpu.mode;
  });
  const format = '{.type} {.object.metadata.name} {.object.spec.nodeName}{"\\n"}';
  const watch = spawn([
    "kubectl",
    "get",
    "pods",
    "--all-namespaces",
    "--watch",
    "--output-watch-events",
    `--output=jsonpath=${format}`,
  ]);
  await eventually("the watch to start", 30, () => expect(watch.output()).toContain("-device-plugin-"));
  try {
    await up();
    expect(watch.child.exitCode).toBeNull();
  } finally {
    watch.kill();
  }
  const alive = new Map();
  const seen = new Set();
  for (const [, type, name, plugin, node] of watch
    .output()
    .matchAll(/^(\w+) ((hami|nvidia)-device-plugin-\S+) (\S+)$/gm)) {
    if (type === "DELETED") alive.delete(name);
    else alive.set(name, { plugin, node });
    seen.add(`${plugin} on ${node}`);
    const here = [...alive.values()].filter((each) => each.node === node).map((each) => each.plugin);
    expect(new Set(here).size).toBeLessThan(2);
  }
  return [...seen].sort();
}

step("`verify` and `status` find nothing wrong with a healthy cluster", async () => {
  expect(await onEach("cd /usr/local/vgpu && ls libvgpu*", ["gpu1"])).toEqual({ gpu1: "libvgpu.so.v2.10.0" });
  expect(await execOk(["gpuplane", "verify", "--stack", "sandbox"])).toMatch(/passed +gpu-pod/);
  await expectNoProblem();
});

step("a runtime setting reaches the GPU nodes, though NVIDIA's drop-in held the old one", async () => {
  const setting = "device_ownership_from_security_context";
  const inForce = () =>
    onEach(`grep -h ${setting} /etc/containerd/conf.d/99-nvidia.toml <(containerd config dump) | awk '{ print $3 }'`, [
      "gpu1",
      "gpu2",
    ]);
  expect(await inForce()).toEqual({ gpu1: "false\nfalse", gpu2: "false\nfalse" });
  const undo = editStack(
    (config) => (config.containerd.config.plugins["io.containerd.cri.v1.runtime"][setting] = true),
  );
  await up();
  expect(await inForce()).toEqual({ gpu1: "true\ntrue", gpu2: "true\ntrue" });
  undo();
  await up();
  expect(await inForce()).toEqual({ gpu1: "false\nfalse", gpu2: "false\nfalse" });
});

step("while HAMi is down, only GPU pods are turned away", async () => {
  const scale = (replicas) =>
    kubectl(["scale", "deployment/hami-scheduler", "--namespace=hami-system", `--replicas=${replicas}`]);
  await scale(0);
  await eventually("HAMi's scheduler to end", 60, async () =>
    expect((await names("pods", "--namespace=hami-system")).join()).not.toContain("scheduler"),
  );
  await runPod(pod("plain"));
  await expect(apply(gpuPod())).rejects.toThrow(/HAMi's webhook did not assign it/);
  await kubectl([
    "delete",
    "pods",
    "--namespace=kube-system",
    "--selector=k8s-app=cilium",
    "--field-selector=spec.nodeName=gpu1",
  ]);
  await Promise.all([deletePod("plain"), scale(1)]);
  for (const [workload, namespace] of [
    ["daemonset/cilium", "kube-system"],
    ["deployment/hami-scheduler", "hami-system"],
  ]) {
    expect(
      (await exec(["kubectl", "rollout", "status", workload, `--namespace=${namespace}`, "--timeout=120s"])).status,
    ).toBe(0);
  }
});

step("a running GPU pod stops a switch, and no other run", async () => {
  await runPod(gpuPod());
  // As the GPU Operator leaves a node that NFD found late. Its plugin is off, so that is no switch.
  await kubectl(["label", "node/gpu1", "node/gpu2", "--overwrite", "nvidia.com/gpu.deploy.device-plugin=true"]);
  await expectEmptyPreview();
  editStack((config) => (config.gpu.mode = "whole"));
  expect((await failingPreview()).messages).toMatch(/cluster-gpu-pods[^]*default\/trainer/);
  await deletePod("trainer");
});

step("with one node in each mode, a slice and a whole card each land on the right one", async () => {
  const card = { "nvidia.com/gpu": 1 };
  const slice = { ...card, "nvidia.com/gpumem": 1024 };
  const asking = (name, limits, nodeSelector = {}) => pod(name, { nodeSelector }, { resources: { limits } });
  const [h200, b300] = ["h200", "b300"].map((model) => ({ "gpuplane.io/gpu-model": model }));
  const pluginOfGpu1 = () => names("pods", "--namespace=hami-system", "--field-selector=spec.nodeName=gpu1");

  await runPod(asking("bystander", slice, h200));
  const before = await pluginOfGpu1();
  expect(await switchTo("hami", "whole")).toEqual(["hami on gpu1", "hami on gpu2", "nvidia on gpu2"]);
  expect(await pluginOfGpu1()).toEqual(before);
  await eventually("slices and cards", 30, async () =>
    expect([await gpusOf("gpu1"), await gpusOf("gpu2")]).toEqual(["80", "8"]),
  );
  expect((await get("node/gpu2")).metadata.annotations).not.toHaveProperty(["hami.io/node-nvidia-register"]);

  const placed = [
    [asking("slice", slice), "gpu1 hami-scheduler"],
    [asking("any-card", card), "gpu1 hami-scheduler"],
    [asking("by-model", card, b300), "gpu2 default-scheduler"],
    [asking("by-mode", card, { "gpuplane.io/gpu-mode": "whole" }), "gpu2 default-scheduler"],
  ];
  for (const [manifest, place] of placed) {
    await runPod(manifest);
    const { spec } = await get(`pod/${manifest.metadata.name}`);
    expect(`${spec.nodeName} ${spec.schedulerName}`).toBe(place);
  }
  await expect(apply(asking("wrong", slice, b300))).rejects.toThrow(/on nodes that give out whole cards/);
  await expect(apply(asking("wrong", card, { "nvidia.com/gpu.count": "8" }))).rejects.toThrow(/either GPU mode/);
  const skipped = { ...asking("wrong", card), metadata: { name: "wrong", labels: { "hami.io/webhook": "ignore" } } };
  await expect(apply(skipped)).rejects.toThrow(/HAMi's webhook did not assign it/);

  await expectNoProblem();
  await expectEmptyPreview();
  await Promise.all(["bystander", ...placed.map(([{ metadata }]) => metadata.name)].map(deletePod));
});

step("on to `whole` never has both plugins on a node, and leaves nothing of HAMi", async () => {
  expect(await onEach("ls -d /usr/local/vgpu", ["gpu1"])).toEqual({ gpu1: "/usr/local/vgpu" });
  expect(await switchTo("whole")).toEqual(["hami on gpu1", "nvidia on gpu1", "nvidia on gpu2"]);
  await eventually("whole cards", 30, async () =>
    expect([await gpusOf("gpu1"), await gpusOf("gpu2")]).toEqual(["8", "8"]),
  );
  expect(await names("namespaces")).not.toContain("hami-system");
  expect((await names("mutatingwebhookconfigurations,validatingadmissionpolicies,clusterroles")).join()).not.toMatch(
    /hami|nvidia-plugin/,
  );
  expect(JSON.stringify((await get("node/gpu1")).metadata)).not.toMatch(/hami\.io\/|gpu-mode"/);
  expect(await onEach("ls -d /usr/local/vgpu 2>/dev/null || true", ["gpu1", "gpu2"])).toEqual({ gpu1: "", gpu2: "" });
});

step("`whole` to `hami` never has both plugins on a node", async () => {
  expect(await switchTo("hami")).toEqual(["hami on gpu1", "hami on gpu2", "nvidia on gpu1", "nvidia on gpu2"]);
  await eventually("split cards", 30, async () =>
    expect([await gpusOf("gpu1"), await gpusOf("gpu2")]).toEqual(["80", "32"]),
  );
  await expectEmptyPreview();
});
