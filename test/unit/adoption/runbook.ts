// What the surveys find on the cluster that test/e2e/support/runbook builds.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, parseAllDocuments } from "yaml";
import { describeCluster } from "../../../cli/init/from-cluster/describe";
import { CHART_KEYS, RELEASES } from "../../../config/layers";
import { parseSite } from "../../../config/parse";
import { DEFAULT_VERSIONS } from "../../../config/versions";
import type { ClusterSetup, HostSetup } from "../../../hosts/adoption/setup";
import { mergeOverrides } from "../../../lib/merge";
import { authority } from "../../support/authorities";
import { built, EMPTY_STACK, given, inCluster, seenBy } from "../../support/facts";

const file = (name) => readFileSync(join(__dirname, "../../e2e/support/runbook", name), "utf8");
const ADDRESSES = { cp1: "192.0.2.10", cp2: "192.0.2.11", cp3: "192.0.2.12", gpu1: "192.0.2.2" };
const ROLE = "node-role.kubernetes.io/control-plane";
const { kubernetes, containerd, runc, kubeVip } = DEFAULT_VERSIONS;

export const ROOT = authority("Internal root");

const runtime = (more) => ({
  version: 4,
  root: "/var/lib/containerd",
  plugins: {
    "io.containerd.cri.v1.runtime": {
      enable_selinux: false,
      containerd: { runtimes: { runc: { runtime_type: "io.containerd.runc.v2", options: more } } },
    },
  },
});

const HOST: HostSetup = {
  versions: { kubernetes, containerd, runc },
  containerd: { live: runtime({ SystemdCgroup: true }), defaults: runtime({ SystemdCgroup: false }) },
  kubelet: {
    live: { cgroupDriver: "systemd", maxPods: 150, resolvConf: "/etc/resolv.conf" },
    defaults: { cgroupDriver: "systemd" },
  },
  kubeletFlags: { config: "/var/lib/kubelet/config.yaml", "node-ip": "192.0.2.10" },
  registries: Object.fromEntries(
    Object.entries({
      "docker.io": "docker-hub",
      "registry.k8s.io": "k8s",
      "nvcr.io": "nvcr",
      "quay.io": "quay",
      "ghcr.io": "ghcr",
    }).map(([registry, name]) => [registry, `https://mirror.test/repository/${name}/v2`]),
  ),
  hostsFile: "127.0.1.1 debian\n192.0.2.50 mirror.test # Nexus\n192.0.2.100\tk8s-api\n",
  resolvConf: "",
  addresses: ["127.0.0.1/8", "192.0.2.100/32", "192.0.2.10/24"],
  timeServers: [],
  hasFirewall: false,
  enforcesSelinux: false,
  pods: {
    etcd: {},
    "kube-apiserver": {
      command: [
        "kube-apiserver",
        "--authorization-mode=Node,RBAC",
        "--client-ca-file=/etc/kubernetes/pki/ca.crt",
        "--event-ttl=3h",
        "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
      ],
    },
    "kube-controller-manager": { command: ["kube-controller-manager", "--bind-address=0.0.0.0"] },
    "kube-scheduler": { command: ["kube-scheduler", "--bind-address=127.0.0.1"] },
    "kube-vip": { image: `ghcr.io/kube-vip/kube-vip:${kubeVip}`, env: [{ name: "vip_leaseduration", value: "15" }] },
  },
  servingCertificate: "",
  hasExternalCa: false,
  usesKms: false,
};

const node = ([name, address]) => ({
  kind: "Node",
  metadata: {
    name,
    labels: name === "gpu1" ? { gpu: "on", "nvidia.com/gpu.product": "NVIDIA-H200", rack: "r7" } : { [ROLE]: "" },
  },
  spec: { taints: name === "gpu1" ? [] : [{ key: ROLE, effect: "NoSchedule" }] },
  status: { addresses: [{ type: "InternalIP", address }], nodeInfo: { containerRuntimeVersion: "containerd://2" } },
});

export async function setups({ host = {}, cluster = {} } = {}) {
  const objects = parseAllDocuments(file("objects.yaml")).map((each) => each.toJS());
  objects.find(({ kind }) => kind === "Gateway").status = { addresses: [{ value: "192.0.2.200" }] };
  const setup: ClusterSetup = {
    kubeadm: {
      clusterName: "kubernetes",
      controlPlaneEndpoint: "192.0.2.100:6443",
      networking: { podSubnet: "10.244.0.0/16", serviceSubnet: "10.96.0.0/12", dnsDomain: "cluster.local" },
      etcd: { local: { dataDir: "/var/lib/etcd" } },
      dns: {},
    },
    corefile: parse(file("coredns.yaml")).data.Corefile,
    releases: CHART_KEYS.map((key) => ({
      ...RELEASES[key],
      chart: RELEASES[key].name,
      version: DEFAULT_VERSIONS[key],
      values: parse(file(`values/${RELEASES[key].name}.yaml`)),
      objects: [],
    })),
    objects: [...Object.entries(ADDRESSES).map(node), ...objects],
    gatewayApiVersion: DEFAULT_VERSIONS.gatewayApi,
    signer: (await ROOT).certificate,
  };
  const changed = typeof cluster === "function" ? cluster(setup) : cluster;
  return { host: mergeOverrides(HOST, host), cluster: mergeOverrides(setup, changed) };
}

export async function described(changes?) {
  const { host, cluster } = await setups(changes);
  return describeCluster(host, cluster, () => undefined);
}

/** The stack file that `init` wrote with `edit` over it, and what a new stack finds after `changes` to the cluster. */
export async function adopting({ edit = {}, ...changes } = {}) {
  const { config } = await described();
  const site = parseSite(mergeOverrides(config, typeof edit === "function" ? edit(config) : edit));
  const { host, cluster } = await setups(changes);
  const theirs = inCluster({ appliedSettings: undefined, caSecret: undefined, issuerSecret: "internal-root-ca" });
  const { hosts } = given(built(parseSite(config)), theirs, seenBy(site));
  const foreign = { prepared: false, records: {}, settings: undefined, encryptionKey: undefined, setup: host };
  const found = hosts.map((each) => (each.membership === "member" ? { ...each, ...foreign } : each));
  return { site, facts: { stack: EMPTY_STACK, setup: cluster, hosts: found } };
}
