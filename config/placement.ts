import type { Site, SiteNode } from "./site";
import { isControlPlane, MELLANOX, memberNodes } from "./topology";

export interface Toleration {
  readonly key?: string;
  readonly operator: "Exists";
}

/** Both the label and the taint that kubeadm gives a control plane. */
export const CONTROL_PLANE_ROLE = "node-role.kubernetes.io/control-plane";
export const ON_CONTROL_PLANES = { [CONTROL_PLANE_ROLE]: "" } as const;

/** Each device plugin runs only where its label is set, and the switch between modes moves them. */
export const HAMI_PLUGIN_LABEL = { key: "gpu", value: "on" } as const;
export const NVIDIA_PLUGIN_LABEL = { key: "nvidia.com/gpu.deploy.device-plugin", value: "true" } as const;
export const NVIDIA_PLUGIN_DAEMONSET = "nvidia-device-plugin-daemonset";
export const HAMI_SCHEDULER = "hami-scheduler";
/** The admission policy that keeps GPU pods from any other. */
export const HAMI_POLICY = "gpuplane-hami-gpu-pods";
/** In a mixed cluster, the one that keeps NVIDIA's plugin off HAMi's nodes. */
export const NVIDIA_PLUGIN_POLICY = "gpuplane-nvidia-plugin";

/** For agents that a label or a name confines to their nodes. Editing a taint then restarts none of them. */
export const TOLERATE_ALL: readonly Toleration[] = [{ operator: "Exists" }];

export function tolerationsFor(nodes: readonly SiteNode[]): Toleration[] {
  const keys = nodes.flatMap((node) => [
    ...(isControlPlane(node) ? [CONTROL_PLANE_ROLE] : []),
    ...node.taints.map((taint) => taint.key),
  ]);
  return [...new Set(keys)].sort().map((key) => ({ key, operator: "Exists" }));
}

export function controlPlaneMembers(site: Site): SiteNode[] {
  return memberNodes(site).filter(isControlPlane);
}

/** For controllers and jobs, which may have to start before any worker has joined. */
export function controlPlaneTolerations(site: Site): Toleration[] {
  return tolerationsFor(controlPlaneMembers(site));
}

/** The nodes that no layer waits for. A lost one is still a Node until the end of the run. */
export function offlineOrLost(site: Site): string[] {
  return [...site.offlineNodes, ...site.leavingNodes.filter(({ state }) => state === "lost")].map(({ name }) => name);
}

/** The nodes whose RDMA NIC the standalone plugin serves. */
export function pluginRdmaNodes(site: Site): SiteNode[] {
  return site.rdma.enabled ? memberNodes(site).filter(({ rdma }) => rdma && rdma.vendor !== MELLANOX) : [];
}

/** On the GPU Operator's DaemonSets while there is a canary. It shows that the operator has passed a change on. */
export const CANARY_ANNOTATION = "gpuplane.io/canary";

export type PodSecurityLevel = "restricted" | "baseline" | "privileged";

/** `warn` tells whoever applies a workload that its pods will be turned away. */
export function podSecurityLabels(level: PodSecurityLevel): Record<string, string> {
  return Object.fromEntries(["enforce", "audit", "warn"].map((mode) => [`pod-security.kubernetes.io/${mode}`, level]));
}
