import { eventually, reinstall, reset, sshOk } from "../../../sandbox/api";
import { kubectl, verifyEtcd, verifyGateway, verifyLayer, verifyNodes } from "../../../sandbox/verify";
import { deletePod, disturbances, get, onEach, pod, runPod } from "../support/cluster";
import { editStack, ensureCluster, expectEmptyPreview, failingPreview, failingUp, nodeIn, preview, resourcesInState, start, up } from "../support/pulumi";
import { story } from "../support/story";

const step = story();
const webPods = async () => (await get("pods", "--namespace=demo")).items;

beforeAll(ensureCluster);

step("the first control plane is reinstalled, and joins again through another", async () => {
  const others = await disturbances(["cp2", "cp3"]);
  await reinstall("cp1");
  const { messages } = await up();
  expect(messages).toContain("cp1: has been reinstalled or reset, and will join again, in place of its old etcd member");
  await Promise.all([verifyNodes(), verifyEtcd()]);
  expect(await sshOk("cp1", "ls /etc/kubernetes")).not.toContain("super-admin.conf");
  expect(await disturbances(["cp2", "cp3"])).toEqual(others);
  await expectEmptyPreview();
});

step("a new runtime version drains the node, unless a pod there would be lost", async () => {
  await verifyGateway();
  const [before] = await webPods();
  const node = before.spec.nodeName;
  // The mirror has one version of runc, so the host is made to remember an older one.
  await sshOk(node, "sed -i -E 's/^(note\\tdrain.runc\\t).*/\\1v1.0.0/; s/^revision\\t.*/revision\\tolder/' /var/lib/gpuplane/records/runtime");
  await runPod(pod("loner", { nodeName: node }));
  expect((await failingPreview()).messages).toMatch(/cluster-drain[^]*default\/loner/);
  await deletePod("loner");
  expect((await preview()).messages).toContain(`${node}: will be drained`);
  await up();
  expect((await webPods()).map(({ metadata }) => metadata.uid)).not.toContain(before.metadata.uid);
  expect((await get(`node/${node}`)).spec.unschedulable).toBeUndefined();
});

step("a failed step shows the journal, and stops before the next node", async () => {
  const others = await disturbances(["cp2", "cp3", "gpu1", "gpu2"]);
  editStack((config) => (config.cluster.kubelet = { ...config.cluster.kubelet, imageGCHighThresholdPercent: 170 }));
  const { messages } = await failingUp();
  expect(messages).toMatch(/kubelet to be healthy[^]*journal of kubelet[^]*imageGCHighThresholdPercent/);
  expect(await disturbances(["cp2", "cp3", "gpu1", "gpu2"])).toEqual(others);
  await ensureCluster();
  await up();
  await verifyNodes();
});

step("a worker and a control plane marked absent leave, and are reset", async () => {
  editStack((config) => {
    nodeIn(config, "gpu2").state = "absent";
    nodeIn(config, "cp3").state = "absent";
  });
  expect((await up()).messages).toContain("cp3: will be drained and leave the cluster, and will be reset");
  await Promise.all([verifyNodes(["cp1", "cp2", "gpu1"]), verifyEtcd(["cp1", "cp2"])]);
  const left = await onEach("find /etc/kubernetes /var/lib/etcd -type f 2>/dev/null; crictl ps --quiet; ip address | grep 192.0.2.100 || true", ["cp3", "gpu2"]);
  expect(left).toEqual({ cp3: "", gpu2: "" });
  await expectEmptyPreview();
});

step("a site of one machine runs every layer on its control plane", async () => {
  await reset();
  editStack((config) => {
    config.nodes = [{ ...nodeIn(config, "gpu1"), role: "control-plane" }];
    config.gpu.mode = "whole";
    config.cluster.allowDestroy = true;
  });
  await up();
  await Promise.all([verifyNodes(["gpu1"]), verifyGateway(), verifyLayer("GPU Operator")]);
  await expectEmptyPreview();
});

step("an API that is down is never a reason to reset", async () => {
  await sshOk("gpu1", "mv /etc/kubernetes/manifests/kube-apiserver.yaml /root/");
  await eventually("the API to stop", 90, () => expect(kubectl(["get", "--raw=/readyz"])).rejects.toThrow());
  expect((await failingUp()).messages).toMatch(/Nothing was changed[^]*cluster-api/);
  await sshOk("gpu1", "mv /root/kube-apiserver.yaml /etc/kubernetes/manifests/");
  await verifyNodes(["gpu1"]);
});

step("with `allowDestroy`, `pulumi destroy` resets the host and removes the API's address", async () => {
  expect((await start("destroy", "--yes", "--skip-preview").finished).ok).toBe(true);
  expect(await resourcesInState()).toEqual([]);
  expect(await sshOk("gpu1", "find /etc/kubernetes /var/lib/etcd -type f 2>/dev/null; ip -o address")).not.toMatch(/kubernetes|etcd|192\.0\.2\.100/);
});
