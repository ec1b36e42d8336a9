import { exec, reboot, sshOk } from "../../../sandbox/api";
import { verifyNodes } from "../../../sandbox/verify";
import { deletePod, get, NODES, onEach, pod, runPod } from "../support/cluster";
import { ensureCluster, expectEmptyPreview, failingPreview } from "../support/pulumi";
import { story } from "../support/story";
import { whileWriting } from "../support/writer";

const step = story();
const UNPLUGGED = "/etc/fake-hardware/unplugged";
const CARD = "0000:19:00.0";

async function maintain(expected, ...args) {
  const { status, stdout, stderr } = await exec(["gpuplane", "maintain", "--stack", "sandbox", "--timeout=5", ...args]);
  if (status !== expected) throw new Error(`gpuplane maintain ended with status ${status}:\n${stderr}`);
  return stderr + stdout;
}

const bootIds = () => onEach("cat /proc/sys/kernel/random/boot_id");
const cordoned = async () =>
  (await get("nodes")).items.filter(({ spec }) => spec.unschedulable).map(({ metadata }) => metadata.name);

beforeAll(ensureCluster);

step("a GPU job on the last node is refused before the first is touched", async () => {
  // Earlier stories leave pods without a controller.
  for (const { metadata } of (await get("pods")).items.filter(({ metadata }) => !metadata.ownerReferences))
    await deletePod(metadata.name);
  await runPod(pod("trainer", {}, { resources: { limits: { "nvidia.com/gpu": 1 } } }));
  const { nodeName } = (await get("pod/trainer")).spec;
  const before = await bootIds();
  expect(await maintain(1, "cp1", nodeName, "--reboot")).toMatch(/Nothing was changed[^]*default\/trainer holds GPUs/);
  expect([await cordoned(), await bootIds()]).toEqual([[], before]);
  await deletePod("trainer");
});

step("all five nodes run a command and reboot, and no write is lost", async () => {
  const before = await bootIds();
  let output;
  const { longestOutageSeconds } = await whileWriting(async () => {
    output = await maintain(0, ...NODES, "--run", 'echo "$(id -un) on $(uname -n)"', "--reboot");
  });
  const after = await bootIds();
  for (const node of NODES) expect(output).toContain(`${node}: root on ${node}`);
  expect(NODES.filter((node) => after[node] === before[node])).toEqual([]);
  expect(longestOutageSeconds).toBeLessThan(30);
  expect(await cordoned()).toEqual([]);
  await verifyNodes(NODES);
  await expectEmptyPreview();
});

step("a card that does not come back stops the roll, and nothing else takes a node out", async () => {
  const before = await bootIds();
  await sshOk("gpu1", `echo ${CARD} >${UNPLUGGED}`);
  const output = await maintain(1, "gpu1", "gpu2", "--reboot");
  expect(output).toContain(`the card at ${CARD}`);
  expect(output).toContain("Not begun: gpu2");
  expect((await failingPreview()).messages).toContain("gpuplane maintain gpu1");
  expect(await maintain(1, "gpu2", "--reboot")).toContain("gpuplane maintain gpu1");
  // What a drain of up's on another worker would find.
  const turn = "kubectl --kubeconfig /etc/kubernetes/kubelet.conf -n kube-system get configmap gpuplane-turn -o yaml";
  expect(await sshOk("gpu2", turn)).toContain("maintain:gpu1:");
  expect([await cordoned(), (await bootIds()).gpu2]).toEqual([["gpu1"], before.gpu2]);
});

step("a rerun still misses the card, and puts the node back once it is there", async () => {
  expect(await maintain(1, "gpu1")).toContain(`the card at ${CARD}`);
  await sshOk("gpu1", `rm ${UNPLUGGED}`);
  await reboot("gpu1");
  await maintain(0, "gpu1");
  expect(await cordoned()).toEqual([]);
  await expectEmptyPreview();
});
