import { reinstall, sshOk, topology } from "../../../sandbox/api";
import { kubectl, verifyEtcd, verifyGateway, verifyNodes } from "../../../sandbox/verify";
import { deletePod, disturbances, expectResolved, get, onEach, pod, runPod } from "../support/cluster";
import {
  editStack,
  ensureCluster,
  expectEmptyPreview,
  failingPreview,
  failingUp,
  nodeIn,
  preview,
  up,
} from "../support/pulumi";
import { story } from "../support/story";

const step = story();
const webPods = async () => (await get("pods", "--namespace=demo")).items;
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
    expect(messages).toMatch(/warning \[forward-policy\] on cp1[^]*on cp1 does not answer cp2/);
    await sshOk("cp1", "iptables-nft --policy FORWARD ACCEPT");
    await up();
    await Promise.all([verifyNodes(), verifyEtcd()]);
    expect(await sshOk("cp1", "ls /etc/kubernetes")).not.toContain("super-admin.conf");
    expect(await disturbances(["cp2", "cp3"])).toEqual(others);
    await expectEmptyPreview();
  },
);

step("a new runtime version drains the node, unless a pod there would be lost", async () => {
  await verifyGateway();
  const [before] = await webPods();
  const node = before.spec.nodeName;
  // The mirror has one version of runc, so the host is made to remember an older one.
  await sshOk(
    node,
    "sed -i -E 's/^(note\\tdrain.runc\\t).*/\\1v1.0.0/; s/^revision\\t.*/revision\\tolder/' /var/lib/gpuplane/records/runtime",
  );
  await runPod(pod("loner", { nodeName: node }));
  expect((await failingPreview()).messages).toMatch(/cluster-drain[^]*default\/loner/);
  await deletePod("loner");
  expect((await preview()).messages).toContain(`${node}: will be drained`);
  await up();
  expect((await webPods()).map(({ metadata }) => metadata.uid)).not.toContain(before.metadata.uid);
  expect((await get(`node/${node}`)).spec.unschedulable).toBeUndefined();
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
  for (const node of ["cp1", "cp2", "cp3", "gpu1", "gpu2"]) expect(messages).toContain(`${node}: will restart kubelet`);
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
  // One of them held the API's address when its kubelet started.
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
  const others = await disturbances(["cp2", "cp3", "gpu1", "gpu2"]);
  editStack((config) => (config.cluster.kubelet.imageGCHighThresholdPercent = 170));
  const { messages } = await failingUp();
  expect(messages).toMatch(/kubelet to be healthy[^]*journal of kubelet[^]*imageGCHighThresholdPercent/);
  expect(await disturbances(["cp2", "cp3", "gpu1", "gpu2"])).toEqual(others);
});

step("going back mends that node; our label and taint leave gpu1, and others' stay", async () => {
  await kubectl(["label", "node/gpu1", "theirs=yes"]);
  undoSettings();
  await up();
  await verifyNodes();
  const { metadata, spec } = await get("node/gpu1");
  expect(metadata.labels).toHaveProperty("theirs");
  expect(metadata.labels).not.toHaveProperty("team");
  expect(spec.taints).toBeUndefined();
});

step("a worker and a control plane marked absent leave, and are reset", async () => {
  editStack((config) => {
    nodeIn(config, "gpu2").state = "absent";
    nodeIn(config, "cp3").state = "absent";
  });
  expect((await up()).messages).toContain("cp3: will be drained and leave the cluster, and will be reset");
  await Promise.all([verifyNodes(["cp1", "cp2", "gpu1"]), verifyEtcd(["cp1", "cp2"])]);
  const left = await onEach(
    "find /etc/kubernetes /var/lib/etcd -type f 2>/dev/null; crictl ps --quiet; ip address | grep 192.0.2.100 || true",
    ["cp3", "gpu2"],
  );
  expect(left).toEqual({ cp3: "", gpu2: "" });
  await expectEmptyPreview();
});
