import { NFS_RELEASE } from "../../../config/apps/names";
import { NAMESPACES } from "../../../config/namespaces";
import type { Site } from "../../../config/site";
import { usesHami } from "../../../config/topology";
import { effectiveValues } from "../../../mirror/inventory/charts";
import { hasEnvoyDaemonSet } from "../../../mirror/inventory/charts/cilium";
import type { Subject } from "./problem";

export interface Layer {
  readonly name: string;
  readonly isOn: (site: Site) => boolean;
  readonly subjects: readonly Subject[];
  /** The Deployments and DaemonSets that it always has, as `namespace/name`. */
  readonly workloads: readonly string[];
  /** Those that its values decide on. */
  readonly moreWorkloads?: (site: Site) => readonly string[];
}

const { cilium, certManager, gpuOperator, hami, networkOperator, rdma } = NAMESPACES;

export const LAYERS: readonly Layer[] = [
  {
    name: "cilium",
    isOn: (site) => site.cilium.enabled,
    subjects: ["cilium", "cilium-operator", "pod-network", "hubble"],
    workloads: [`${cilium}/cilium`, `${cilium}/cilium-operator`],
  },
  { name: "coreDns", isOn: () => true, subjects: ["coredns", "corefile"], workloads: ["kube-system/coredns"] },
  {
    name: "loadBalancer",
    isOn: (site) => Boolean(site.loadBalancer ?? site.gateway),
    subjects: ["address-pools", "gateway-pool", "load-balancer"],
    workloads: [],
  },
  { name: "l2", isOn: (site) => site.l2.enabled, subjects: ["announcements"], workloads: [] },
  { name: "gatewayApi", isOn: (site) => site.gatewayApi.enabled, subjects: ["gateway-api"], workloads: [] },
  {
    name: "certManager",
    isOn: (site) => site.certManager.enabled,
    subjects: ["cert-manager", "issuer", "certificate"],
    workloads: ["", "-webhook"].map((part) => `${certManager}/cert-manager${part}`),
  },
  {
    name: "gateway",
    isOn: (site) => Boolean(site.gateway),
    subjects: ["gateway-class", "gateway"],
    workloads: [],
    // Otherwise Envoy runs in the agent.
    moreWorkloads: (site) => (hasEnvoyDaemonSet(effectiveValues(site, "cilium")) ? [`${cilium}/cilium-envoy`] : []),
  },
  {
    name: "gpu",
    isOn: (site) => site.gpu.enabled,
    subjects: [
      "gpu-driver",
      "gpu-operator",
      "gpu-toolkit",
      "gpu-operands",
      "gpu-policy",
      "device-plugin",
      "gpu-capacity",
    ],
    workloads: [`${gpuOperator}/gpu-operator`],
  },
  {
    name: "hami",
    isOn: usesHami,
    subjects: ["hami-scheduler", "device-plugin", "libvgpu"],
    workloads: [`${hami}/hami-scheduler`, `${hami}/hami-device-plugin`],
  },
  {
    name: "networkOperator",
    isOn: (site) => site.networkOperator.enabled,
    subjects: ["network-operator", "nic-policy"],
    workloads: [`${networkOperator}/network-operator`],
  },
  { name: "rdma", isOn: (site) => site.rdma.enabled, subjects: ["rdma-plugin", "rdma-capacity"], workloads: [] },
  {
    name: "storage",
    isOn: (site) => Boolean(site.apps.nfs),
    subjects: ["storage"],
    workloads: [`${NFS_RELEASE.namespace}/csi-nfs-controller`],
  },
];

/** By the start of a pod's or a workload's `namespace/name`. The first match counts. */
const OWNERS: readonly (readonly [string, Subject])[] = [
  [`${cilium}/cilium-operator`, "cilium-operator"],
  [`${cilium}/cilium`, "cilium"],
  [`${cilium}/hubble`, "hubble"],
  ["kube-system/coredns", "coredns"],
  [`${NFS_RELEASE.namespace}/csi-nfs-`, "storage"],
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
  [`${rdma}/`, "rdma-plugin"],
];

export function subjectOf(name: string): Subject {
  return OWNERS.find(([start]) => name.startsWith(start))?.[1] ?? "pod";
}
