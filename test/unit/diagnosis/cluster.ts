import { diagnose, tell } from "../../../cli/diagnosis/causes";
import { watchedLayers } from "../../../cli/diagnosis/causes/layers";
import { staticHosts } from "../../../config/topology";
import { corefile } from "../../../manifests/coredns";
import { labSite } from "../../support/sites";

export const NOW = Date.parse("2027-01-01T00:00:00Z");
export const DAY = 86_400_000;

export function object(path: string, rest: object = {}) {
  const [name, namespace] = path.split("/").reverse();
  return { metadata: { name, namespace }, ...rest };
}

export const condition = (type: string, status = "True", message?: string) => ({
  conditions: [{ type, status, message }],
});

export const pod = (path: string, nodeName: string, limits?: object) =>
  object(path, {
    spec: { nodeName, containers: [{ name: "main", resources: { limits } }] },
    status: { phase: "Running", ...condition("Ready") },
  });

/** The lab with nothing wrong. A test breaks it by editing it. */
export function healthy(site = labSite()) {
  const planes = site.nodes.filter(({ role }) => role === "control-plane");
  const workloads = watchedLayers(site)
    .flatMap(({ workloads }) => workloads)
    .map((path) =>
      object(path, {
        kind: /\/(cilium|cilium-envoy|hami-device-plugin)$/.test(path) ? "DaemonSet" : "Deployment",
        spec: {},
      }),
    );
  const snapshot = {
    site,
    adminNode: planes[0],
    unreached: [],
    hosts: site.nodes.map((node) => ({
      node,
      now: NOW,
      membership: "member",
      drift: [],
      stopped: [],
      addresses: [node.address, ...(node === planes[0] ? [site.cluster.apiAddress] : [])],
      disks: [{ path: "/var/lib/kubelet", percent: 40 }],
      devices: node.gpu ? ["nvidia"] : [],
      hasLibvgpu: true,
      hasResolver: true,
      certificates: [{ name: "kubelet-client", daysLeft: 200, expires: NOW + 200 * DAY }],
      controlPlane: planes.includes(node)
        ? {
            down: [],
            etcdMembers: planes.map(({ address }) => ({ address, healthy: true })),
            etcdAlarms: "",
            lastBackup: NOW - 600_000,
            backupFailed: false,
          }
        : undefined,
    })),
    cluster: {
      version: site.versions.kubernetes,
      now: NOW,
      nodes: site.nodes.map(({ name, gpu, rdma }) => ({
        metadata: { name, labels: gpu ? { gpu: "on", "nvidia.com/gpu.count": "8" } : {} },
        status: {
          ...condition("Ready"),
          nodeInfo: { kubeletVersion: site.versions.kubernetes },
          allocatable: { "nvidia.com/gpu": gpu && String(8 * gpu.splitCount), "rdma/roce_shared": rdma && "63" },
        },
      })),
      workloads,
      pods: [
        ...workloads
          .filter((each) => "kind" in each && each.kind === "Deployment")
          .map(({ metadata }) => pod(`${metadata.namespace}/${metadata.name}-1`, planes[0].name)),
        ...site.nodes.flatMap(({ name, gpu, rdma }) => [
          pod(`kube-system/cilium-${name}`, name),
          ...(gpu ? [pod(`gpu-operator/nvidia-container-toolkit-daemonset-${name}`, name)] : []),
          ...(gpu ? [pod(`gpu-operator/nvidia-operator-validator-${name}`, name)] : []),
          ...(gpu ? [pod(`hami-system/hami-device-plugin-${name}`, name)] : []),
          ...(rdma ? [pod(`rdma-system/rdma-plugin-${name}`, name)] : []),
        ]),
      ],
      services: [object("default/kubernetes", { spec: { clusterIP: "10.96.0.1" } })],
      leases: [
        object("kube-system/plndr-cp-lock", {
          spec: { holderIdentity: planes[0].name, renewTime: new Date(NOW).toISOString(), leaseDurationSeconds: 5 },
        }),
      ],
      storageClasses: [object("nfs")],
      releases: {},
      warnings: [],
      logs: {},
      corefile: corefile({ dnsDomain: "cluster.local", hosts: staticHosts(site), dnsServers: site.network.dnsServers }),
      pools: [object("lan-pool"), object("gateway-pool")],
      l2Policies: [object("lan-announcements")],
      gatewayClasses: [object("cilium", { status: condition("Accepted") })],
      gateways: [object("gateway-system/shared-gateway", { status: condition("Programmed") })],
      httpRoutes: [],
      issuers: [object("internal-ca", { status: condition("Ready") })],
      certificates: [object("gateway-system/apps-wildcard-tls", { status: condition("Ready") })],
      gpuPolicies: [object("cluster-policy", { status: { state: "ready" } })],
      nicPolicies: [object("nic-cluster-policy", { status: { state: "ready" } })],
    },
  };
  return JSON.parse(JSON.stringify(snapshot));
}

export const host = (snapshot, name) => snapshot.hosts.find(({ node }) => node.name === name);
export const find = (objects, name) => objects.find(({ metadata }) => metadata.name.startsWith(name));
export const causesOf = (snapshot) => tell(diagnose(snapshot));

export function wait(snapshot, name, reason, message?) {
  const containerStatuses = [{ name: "main", ready: false, state: { waiting: { reason, message } } }];
  find(snapshot.cluster.pods, name).status = { phase: "Pending", ...condition("Ready", "False"), containerStatuses };
}

export function crash(snapshot, name, log) {
  wait(snapshot, name, "CrashLoopBackOff");
  const { metadata } = find(snapshot.cluster.pods, name);
  snapshot.cluster.logs[`${metadata.namespace}/${metadata.name}`] = log;
}

/** As the cluster sees a node whose kubelet has gone quiet. */
export function silence(snapshot, name) {
  Object.assign(find(snapshot.cluster.nodes, name).status, condition("Ready", "Unknown", "Kubelet stopped posting"));
  for (const each of snapshot.cluster.pods.filter(({ spec }) => spec.nodeName === name)) {
    Object.assign(each.status, condition("Ready", "False"));
  }
}

export function unreach(snapshot, name) {
  const { node } = host(snapshot, name);
  snapshot.hosts = snapshot.hosts.filter((each) => each.node !== node);
  snapshot.unreached.push({ node, finding: { found: "No answer on port 22.", remedy: "Switch it on." } });
}

export function stop(snapshot, node, name, log: string | null = "") {
  const { controlPlane } = host(snapshot, node);
  controlPlane.down.push({ name, log: log ?? undefined });
  if (name === "etcd" || name === "kube-apiserver") controlPlane.apiError = "connection refused";
  if (name !== "etcd") return;
  controlPlane.etcdError = "it does not answer";
  const { address } = host(snapshot, node).node;
  for (const { controlPlane: each } of snapshot.hosts) {
    for (const member of each?.etcdMembers ?? []) if (member.address === address) member.healthy = false;
  }
}
