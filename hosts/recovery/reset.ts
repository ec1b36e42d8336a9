import type { Site, SiteNode } from "../../config/site";
import { isControlPlane } from "../../config/topology";
import { belongsTo, busyHosts, clusterIdOf, foreignHost, refuseIfAny, unreachedHosts } from "./refusal";
import { onEach, type Remote, resetStep } from "./remote";
import type { Hosts, RecoveryFacts } from "./survey";

/** The hosts to reset. One that has left the cluster may be anybody's by now, so it is passed over and not refused. */
export function planReset(site: Site, hosts: Hosts): SiteNode[] {
  const clusterId = clusterIdOf(site, hosts.reached) ?? hosts.reached.find((host) => host.restoring)?.restoring;
  const isHalfBuilt = (host: RecoveryFacts): boolean =>
    host.membership === "blank" && host.prepared && host.node.state === "present";
  const isOurs = (host: RecoveryFacts): boolean =>
    host.membership === "unfinished" ||
    isHalfBuilt(host) ||
    (host.cleaning && !host.clusterId) ||
    belongsTo(site, clusterId, host);
  const ours = hosts.reached.filter(isOurs);
  const others = hosts.reached.filter((host) => !isOurs(host) && host.node.state === "present");
  refuseIfAny([
    ...unreachedHosts(hosts, "To leave it as it is, set `state: offline`."),
    ...others.filter((host) => host.membership !== "blank").map(foreignHost),
    ...busyHosts(ours),
  ]);
  return ours.map(({ node }) => node);
}

/** Workers first: if one fails, the cluster that it belongs to is still there. */
export async function resetHosts(remote: Remote, nodes: readonly SiteNode[]): Promise<void> {
  for (const group of [nodes.filter((node) => !isControlPlane(node)), nodes.filter(isControlPlane)]) {
    await onEach(group, (node) => remote.run(node, resetStep(remote.site)));
  }
}
