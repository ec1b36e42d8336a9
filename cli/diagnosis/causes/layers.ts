import { LOCAL_RELEASE, NFS_RELEASE } from "../../../config/apps/names";
import { type LayerKey, layersOf, NAMESPACES } from "../../../config/layers";
import type { Site } from "../../../config/site";
import { usesHami } from "../../../config/topology";
import { effectiveValues } from "../../../mirror/inventory/charts";
import { hasEnvoyDaemonSet } from "../../../mirror/inventory/charts/cilium";

/** What each subject cannot work without. A subject comes after all that it needs. */
export const NEEDS = {
  ssh: [],
  machine: [],
  disk: [],
  mirror: [],
  certificates: [],
  containerd: ["machine", "disk"],
  kubelet: ["containerd", "certificates"],
  etcd: ["kubelet"],
  quorum: ["etcd"],
  "kube-apiserver": ["quorum"],
  api: ["kube-apiserver"],
  "kube-vip": ["kube-apiserver"],
  vip: ["kube-vip"],
  controllers: ["kube-apiserver"],
  node: ["kubelet"],
  resolver: [],
  "gateway-api": [],
  cilium: ["node", "resolver"],
  "cilium-operator": ["node", "resolver"],
  "pod-network": ["cilium"],
  corefile: [],
  coredns: ["pod-network", "corefile"],
  hubble: ["coredns"],
  "address-pools": [],
  "gateway-pool": [],
  announcements: [],
  "load-balancer": ["cilium-operator"],
  "team-service": ["cilium-operator"],
  "cert-manager": ["pod-network", "gateway-api"],
  issuer: ["cert-manager"],
  certificate: ["issuer"],
  "team-certificate": ["issuer"],
  "gateway-class": ["cilium-operator", "gateway-api"],
  gateway: ["gateway-class", "gateway-pool", "load-balancer", "certificate"],
  route: ["gateway"],
  "gpu-driver": ["machine"],
  "gpu-card": ["machine"],
  "gpu-operator": ["pod-network"],
  "gpu-toolkit": ["gpu-driver", "pod-network"],
  "gpu-operands": ["gpu-toolkit"],
  "gpu-policy": ["gpu-operator", "gpu-operands"],
  "hami-scheduler": ["pod-network"],
  "device-plugin": ["gpu-toolkit"],
  "gpu-capacity": ["device-plugin", "gpu-card"],
  libvgpu: ["device-plugin"],
  "network-operator": ["pod-network"],
  "nic-policy": ["network-operator"],
  "rdma-plugin": ["node"],
  "rdma-capacity": ["rdma-plugin"],
  storage: ["node"],
  "local-storage": ["pod-network"],
  "add-on": ["pod-network"],
  workspace: ["pod-network"],
  pod: ["pod-network"],
  backup: ["quorum"],
  expiry: [],
  drift: [],
} as const;

export type Subject = keyof typeof NEEDS;

interface Parts {
  readonly subjects: readonly Subject[];
  /** The Deployments and DaemonSets that it must have, as `namespace/name`. */
  readonly workloads?: readonly string[];
}

const { cilium, certManager, gpuOperator, hami, networkOperator, rdmaPlugin } = NAMESPACES;

const LOCAL_PROVISIONER = `${LOCAL_RELEASE.namespace}/${LOCAL_RELEASE.name}`;

const PARTS: Readonly<Record<LayerKey | "hami" | "storage" | "localStorage", Parts>> = {
  cilium: {
    subjects: ["cilium", "cilium-operator", "pod-network", "hubble"],
    workloads: [`${cilium}/cilium`, `${cilium}/cilium-operator`],
  },
  coreDns: { subjects: ["coredns", "corefile"], workloads: ["kube-system/coredns"] },
  loadBalancer: { subjects: ["address-pools", "gateway-pool", "load-balancer"] },
  l2: { subjects: ["announcements"] },
  gatewayApi: { subjects: ["gateway-api"] },
  certManager: {
    subjects: ["cert-manager", "issuer", "certificate"],
    workloads: [`${certManager}/cert-manager`, `${certManager}/cert-manager-webhook`],
  },
  gateway: { subjects: ["gateway-class", "gateway"], workloads: [`${cilium}/cilium-envoy`] },
  gpu: {
    subjects: [
      "gpu-driver",
      "gpu-card",
      "gpu-operator",
      "gpu-toolkit",
      "gpu-operands",
      "gpu-policy",
      "device-plugin",
      "gpu-capacity",
    ],
    workloads: [`${gpuOperator}/gpu-operator`],
  },
  hami: {
    subjects: ["hami-scheduler", "device-plugin", "libvgpu"],
    workloads: [`${hami}/hami-scheduler`, `${hami}/hami-device-plugin`],
  },
  networkOperator: { subjects: ["network-operator", "nic-policy"], workloads: [`${networkOperator}/network-operator`] },
  rdma: { subjects: ["rdma-plugin", "rdma-capacity"] },
  storage: { subjects: ["storage"], workloads: [`${NFS_RELEASE.namespace}/csi-nfs-controller`] },
  localStorage: { subjects: ["local-storage"], workloads: [LOCAL_PROVISIONER] },
};

export const WATCHED = Object.entries(PARTS).map(([name, { subjects, workloads = [] }]) => ({
  name,
  subjects,
  workloads,
}));

/** What `status` looks at, for each layer that is on. */
export function watchedLayers(site: Site): typeof WATCHED {
  const on: Readonly<Record<string, boolean>> = {
    ...layersOf(site),
    // kubeadm's own runs without our Corefile, and the Gateway has a pool of its own.
    coreDns: true,
    loadBalancer: Boolean(site.loadBalancer ?? site.gateway),
    hami: usesHami(site),
    storage: Boolean(site.apps.nfs),
    localStorage: Boolean(site.apps.local),
  };
  const envoyIsInAgent = !hasEnvoyDaemonSet(effectiveValues(site, "cilium"));
  return WATCHED.filter(({ name }) => on[name]).map((layer) =>
    layer.name === "gateway" && envoyIsInAgent ? { ...layer, workloads: [] } : layer,
  );
}

/** By the start of a pod's or a workload's `namespace/name`. The first match counts. */
const OWNERS: readonly (readonly [string, Subject])[] = [
  [`${cilium}/cilium-operator`, "cilium-operator"],
  [`${cilium}/cilium`, "cilium"],
  [`${cilium}/hubble`, "hubble"],
  ["kube-system/coredns", "coredns"],
  [`${NFS_RELEASE.namespace}/csi-nfs-`, "storage"],
  [LOCAL_PROVISIONER, "local-storage"],
  [`${certManager}/`, "cert-manager"],
  [`${gpuOperator}/gpu-operator`, "gpu-operator"],
  [`${gpuOperator}/nvidia-driver`, "gpu-driver"],
  [`${gpuOperator}/nvidia-container-toolkit`, "gpu-toolkit"],
  [`${gpuOperator}/nvidia-device-plugin`, "device-plugin"],
  [`${gpuOperator}/`, "gpu-operands"],
  [`${hami}/hami-device-plugin`, "device-plugin"],
  [`${hami}/`, "hami-scheduler"],
  [`${networkOperator}/rdma-shared`, "rdma-plugin"],
  [`${networkOperator}/`, "network-operator"],
  [`${rdmaPlugin}/`, "rdma-plugin"],
];

export function subjectOf(name: string): Subject {
  return OWNERS.find(([start]) => name.startsWith(start))?.[1] ?? "pod";
}
