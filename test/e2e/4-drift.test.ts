import { execOk, reinstall, sshOk } from "../../sandbox/api";
import { kubectl, verifyLayer, verifyNodes } from "../../sandbox/verify";
import { deletePod, disturbances, expectResolved } from "./support/cluster";
import { editStack, ensureCluster, expectEmptyPreview, failingPreview, failingUp, nodeIn, up } from "./support/pulumi";
import { story } from "./support/story";

const step = story();
const KUBEADM_COREFILE =
  ".:53 {\n    errors\n    health\n    ready\n    kubernetes cluster.local\n    forward . /etc/resolv.conf\n}\n";
let untouched;

beforeAll(ensureCluster);

step("the drift alarm names each host and thing, and what repairing it will cost", async () => {
  // The toolkit has saved this file in its own layout, which is no drift.
  expect(await sshOk("gpu1", "cat /etc/containerd/config.toml; ls /etc/containerd/conf.d")).toMatch(
    /^[^#]*99-nvidia\.toml/,
  );
  untouched = await disturbances(["cp1", "gpu1"]);
  await Promise.all([
    sshOk(
      "cp1",
      "echo 128 >/proc/sys/fs/inotify/max_user_instances; sed -i /mirror.test/d /etc/hosts; echo '192.0.2.77 mine.test' >>/etc/hosts",
    ),
    sshOk(
      "cp2",
      `sed -i 's/SystemdCgroup = true/SystemdCgroup = false/' /etc/containerd/config.toml
      rm /etc/containerd/certs.d/quay.io/hosts.toml; systemctl disable --no-reload containerd`,
    ),
    sshOk("cp3", "systemctl stop kubelet; cp --remove-destination /usr/bin/true /usr/local/bin/kubeadm"),
    sshOk("gpu1", "echo 0 >/proc/sys/net/ipv4/ip_forward; systemctl stop nvidia-persistenced"),
    kubectl([
      "patch",
      "configmap/coredns",
      "--namespace=kube-system",
      "--patch",
      JSON.stringify({ data: { Corefile: KUBEADM_COREFILE } }),
    ]),
    kubectl(["delete", "secrets", "--namespace=kube-system", "--field-selector=type=bootstrap.kubernetes.io/token"]),
    execOk(["helm", "rollback", "cert-manager", "1", "--namespace=cert-manager", "--no-hooks"]),
    kubectl(["delete", "httproute/http-redirect", "--namespace=gateway-system"]),
    reinstall("gpu2"),
  ]);
  const { messages, changes } = await failingPreview("--expect-no-changes");
  for (const notice of [
    "cp1: our block in /etc/hosts was changed",
    "cp1: sysctl fs.inotify.max_user_instances is 128, below 8192",
    "cp2: /etc/containerd/config.toml was changed",
    "cp2: /etc/containerd/certs.d/quay.io/hosts.toml is missing",
    "cp2: the service containerd is disabled",
    "restarts containerd on cp2",
    "HTTPRoute gateway-system/http-redirect is missing",
    "cp3: the service kubelet is inactive",
    "cp3: /usr/local/bin/kubeadm was changed",
    "gpu1: sysctl net.ipv4.ip_forward is 0, not 1",
    "gpu1: the service nvidia-persistenced is inactive",
    "gpu2: has been reinstalled",
    "CoreDNS: its Corefile is not the stack's",
    "cert-manager: the release was changed in the cluster",
  ]) {
    expect(messages).toContain(notice);
  }
  expect(messages).not.toMatch(/gpu1: (\/etc\/containerd|will)|drains |Edits to/);
  const hostSteps = [
    "cp1-names",
    "cp1-os",
    "cp2-runtime",
    "cp3-kubelet",
    "gpu1-os",
    "gpu2-names",
    "gpu2-os",
    "gpu2-runtime",
    "gpu2-kubelet",
    "gpu2-ticket",
    "gpu2-membership",
  ];
  const clusterSteps = [
    "cert-manager",
    "coredns",
    "coredns-restart",
    "dns-ready",
    "node-marks",
    "gpu-plugin",
    "pod-network",
  ];
  const waits = ["gpu-operator-ready", "hami-ready", "nic-cluster-policy-ready", "rdma-plugin-ready"];
  const updates = [...hostSteps, ...clusterSteps, ...waits].map((name) => `update ${name}`);
  expect(changes).toEqual([...updates, "replace http-redirect"].sort());
});

step("`up` repairs just that, and the next preview is empty", async () => {
  await up();
  await expectEmptyPreview();
  await verifyNodes();
  expect(await disturbances(["cp1", "gpu1"])).toEqual(untouched);
  expect(await sshOk("cp1", "getent hosts mirror.test mine.test")).toMatch(/192\.0\.2\.50[^]*192\.0\.2\.77/);
  expect(await sshOk("cp3", "kubeadm version --output short")).toMatch(/^v1/);
  await expectResolved("mirror.test", "192.0.2.50");
  await deletePod("resolver");
  await verifyLayer("HAMi");
});

step("edits that a live cluster cannot take are refused together", async () => {
  const undo = editStack((config) => {
    config.cluster.podCidr = "10.245.0.0/16";
    nodeIn(config, "gpu1").name = "gpu9";
    config.versions.containerd = "2.3.4";
  });
  const { messages } = await failingPreview().finally(undo);
  expect(messages).toMatch(/cluster\.podCidr is 10\.245\.0\.0\/16, but the host joined with 10\.244\.0\.0\/16/);
  expect(messages).toContain("the cluster has the Node gpu1, which the stack file lacks");
  expect(messages).toContain("versions.containerd is 2.3.4, but the host runs 2.3.5");
});

step(
  "a host that cannot take the steps' code stops `up` with one message, and nothing is changed or deleted",
  async () => {
    const folder = "/var/lib/gpuplane/attachments";
    await sshOk("gpu1", `rm -r ${folder}; touch ${folder}`);
    const { messages, changes } = await failingUp();
    await sshOk("gpu1", `rm ${folder}`);
    expect(messages.match(/No step has run[^]*?on gpu1/g)).toHaveLength(1);
    expect(changes).toEqual([]);
    expect((await up()).changes).toEqual([]);
    expect(await sshOk("gpu1", `ls ${folder}`)).toMatch(/^[0-9a-f]{64}$/m);
  },
);
