import { reinstall, sshOk, topology } from "../../../sandbox/api";
import { kubectl, verifyEtcd, verifyNodes } from "../../../sandbox/verify";
import {
  deletePod,
  disturbances,
  expectResolved,
  get,
  NODES,
  onEach,
  pod,
  runPod,
  vipHolder,
} from "../support/cluster";
import { editStack, ensureCluster, expectEmptyPreview, failingUp, nodeIn, preview, up } from "../support/pulumi";
import { story } from "../support/story";
import { refused } from "../support/unchanged";
import { whileWriting } from "../support/writer";

const step = story();
const PLANES = ["cp1", "cp2", "cp3"];
let undoSettings;

beforeAll(ensureCluster);

step(
  "the first control plane is reinstalled, and joins again through another; its dropped traffic is found",
  async () => {
    const others = await disturbances(["cp2", "cp3"]);
    await reinstall("cp1");
    editStack((config) => (nodeIn(config, "cp1").ssh = { user: "root" }));
    await sshOk("cp1", "iptables-nft --policy FORWARD DROP");
    // A webhook on cp1 is cut off too, and the run ends only when that wait does.
    const undo = editStack((config) => (config.cluster.layerTimeoutSeconds = 90));
    const { messages } = await failingUp().finally(undo);
    expect(messages).toContain(
      "cp1: has been reinstalled or reset, and will join again, in place of its old etcd member",
    );
    expect(messages).toMatch(/warning:? \[forward-policy\] on cp1[^]*on cp1 does not answer cp2/);
    await sshOk("cp1", "iptables-nft --policy FORWARD ACCEPT");
    await up();
    await Promise.all([verifyNodes(), verifyEtcd()]);
    expect(await sshOk("cp1", "ls /etc/kubernetes")).not.toContain("super-admin.conf");
    expect(await disturbances(["cp2", "cp3"])).toEqual(others);
    await expectEmptyPreview();
  },
);

step("a node is not drained while a pod there would be lost", async () => {
  await runPod(pod("loner", { nodeName: "gpu2" }));
  const messages = await refused((config) => (nodeIn(config, "gpu2").state = "absent"));
  expect(messages).toMatch(/\[cluster-drain\] on gpu2: .*without a controller: default\/loner/);
  await deletePod("loner");
});

step("a kubelet setting, a label and a name reach the nodes, and kubelets restart one at a time", async () => {
  undoSettings = editStack((config) => {
    config.cluster.kubelet = { ...config.cluster.kubelet, maxPods: 99 };
    config.network.extraHosts = { "wiki.test": "192.0.2.60" };
    Object.assign(nodeIn(config, "gpu1"), {
      labels: { team: "vision" },
      taints: [{ key: "team", value: "vision", effect: "PreferNoSchedule" }],
    });
  });
  const { messages, output } = await preview();
  expect(messages).toContain("restarts kubelet on cp1, cp2, cp3, gpu1, gpu2");
  // cp1 is reached as root, so no sudo password hides its script.
  expect(output).toMatch(/^ +\+ +maxPods: 99/m);
  await up();

  const times =
    await onEach(`PATH=/usr/bin; date --date "$(systemctl show --property ExecMainStartTimestamp --timestamp us --value kubelet)" +%s.%N
    stat --format %.6Y /var/lib/gpuplane/records/kubelet`);
  const spans = Object.values(times)
    .map((text) => (text as string).split("\n").map(Number))
    .sort(([a], [b]) => a - b);
  for (const [index, [restarted]] of spans.slice(1).entries()) expect(restarted).toBeGreaterThan(spans[index][1]);
  // One of them held the VIP when its kubelet started.
  const addresses = (await get("nodes")).items.map(
    ({ status }) => status.addresses.find(({ type }) => type === "InternalIP").address,
  );
  expect(addresses.sort()).toEqual(topology.nodes.map(({ address }) => address).sort());
  const gpu1 = await get("node/gpu1");
  expect(gpu1.status.capacity.pods).toBe("99");
  expect(gpu1.metadata.labels.team).toBe("vision");
  expect(gpu1.spec.taints).toEqual([{ key: "team", value: "vision", effect: "PreferNoSchedule" }]);
  await expectResolved("wiki.test", "192.0.2.60");
  await deletePod("resolver");
});

step("a failed step shows the journal, and stops before the next node", async () => {
  const holder = await vipHolder();
  const first = PLANES.find((node) => node !== holder);
  const later = NODES.filter((node) => node !== first);
  const others = await disturbances(later);
  editStack((config) => (config.cluster.kubelet.allowedUnsafeSysctls = ["vm.swappiness"]));
  const { messages } = await failingUp();
  expect(messages).toMatch(/kubelet does not start[^]*journal of kubelet[^]*swappiness/);
  expect(await disturbances(later)).toEqual(others);
});

step("going back repairs that node; our label and taint leave gpu1, and others' stay", async () => {
  await kubectl(["label", "node/gpu1", "theirs=yes"]);
  undoSettings();
  await up();
  await verifyNodes();
  const { metadata, spec } = await get("node/gpu1");
  expect(metadata.labels).toHaveProperty("theirs");
  expect(metadata.labels).not.toHaveProperty("team");
  expect(spec.taints).toBeUndefined();
});

step("the control plane that holds the VIP is marked absent, leaves, and is reset", async () => {
  const holder = await vipHolder();
  const staying = (nodes) => nodes.filter((node) => node !== holder);
  editStack((config) => (nodeIn(config, holder).state = "absent"));
  await whileWriting(async () => {
    expect((await up()).messages).toContain(`${holder}: will be drained and leave the cluster, and will be reset`);
  });
  await Promise.all([verifyNodes(staying(NODES)), verifyEtcd(staying(PLANES))]);
  const left = `find /etc/kubernetes /var/lib/etcd /usr/local/bin/kubelet -type f 2>/dev/null
    grep -lE '^(kube|etcd)' /proc/[0-9]*/comm 2>/dev/null; ip address | grep -F 192.0.2.100; true`;
  expect(await sshOk(holder, left)).toBe("");
  await expectEmptyPreview();
});
