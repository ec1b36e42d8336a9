import type { Site, SiteNode } from "../site";

type Placed = Partial<Pick<SiteNode, "role" | "schedulable">>;

/** Whether it has kubeadm's taint. Unless they say otherwise, control planes run workloads only where no worker does. */
export function isReserved(node: Placed, members: readonly Placed[]): boolean {
  return node.role !== "worker" && !(node.schedulable ?? members.every(({ role }) => role !== "worker"));
}

/** The control planes whose GPUs no ordinary pod can get, where the stack file does not say that this is meant. */
export function nodesWithClosedGpus({ nodes, offlineNodes }: Site): SiteNode[] {
  const members = [...nodes, ...offlineNodes];
  return nodes.filter((node) => node.gpu && node.schedulable === undefined && isReserved(node, members));
}
