import type { Site, SiteNode } from "../../config/site";
import { controlPlanes, isControlPlane } from "../../config/topology";
import { oncePer } from "../../lib/collections";
import type { ClusterFacts, EtcdMember, Facts, HostFacts, NodeFacts } from "../survey/facts";
import { objectId, SETTINGS_SECRET } from "../survey/objects";

const hostsByName = oncePer((facts: Facts) => new Map(facts.hosts.map((host) => [host.node.name, host])));
const nodesByName = oncePer((facts: Facts) => new Map(clusterOf(facts)?.nodes.map((node) => [node.name, node])));

export function hostOf(facts: Facts, name: string): HostFacts | undefined {
  return hostsByName(facts).get(name);
}

/** The cluster's Node of this name. */
export function liveNode(facts: Facts, name: string): NodeFacts | undefined {
  return nodesByName(facts).get(name);
}

export function presentHosts(facts: Facts): HostFacts[] {
  return facts.hosts.filter((host) => host.node.state === "present");
}

/** The cluster that most of the voters belong to; a control plane outvotes all workers. */
export function electClusterId(voters: readonly Pick<HostFacts, "node" | "clusterId">[]): string | undefined {
  const planes = voters.filter((host) => isControlPlane(host.node));
  const votes = new Map<string | undefined, number>();
  for (const { clusterId } of planes.length > 0 ? planes : voters)
    votes.set(clusterId, (votes.get(clusterId) ?? 0) + 1);
  return [...votes].sort(([, a], [, b]) => b - a)[0]?.[0];
}

const recordedMembers = oncePer(({ hosts }: Facts) =>
  hosts.filter(
    ({ membership, records, attempted }) =>
      membership === "member" && (records.membership || records.adoption || attempted),
  ),
);

/** Failing one of our own, that of a control plane whose API answers: a stack that has had none may take it over. */
const ourClusterId = oncePer((facts: Facts) => {
  if (recordedMembers(facts).length > 0 || facts.stack?.hadCluster) return electClusterId(recordedMembers(facts));
  return electClusterId(presentHosts(facts).filter((host) => isControlPlane(host.node) && host.cluster));
});

/** Somebody else built the cluster, and no run has finished on it. */
export const isAdopting = oncePer((facts: Facts): boolean => {
  const [recorded, cluster] = [recordedMembers(facts), clusterOf(facts)];
  if (recorded.length === 0) return cluster !== undefined;
  const hasFinished = cluster ? cluster.appliedSettings : facts.stack?.objects?.[objectId("Secret", SETTINGS_SECRET)];
  return !hasFinished && recorded.some(({ records }) => records.adoption);
});

export function isMember(facts: Facts, host: HostFacts): boolean {
  return host.membership === "member" && host.clusterId === ourClusterId(facts);
}

export function needsToJoin(host: HostFacts): boolean {
  return host.membership === "blank" || host.membership === "unfinished";
}

export const memberControlPlanes = oncePer((facts: Facts): readonly HostFacts[] =>
  presentHosts(facts).filter((host) => isControlPlane(host.node) && isMember(facts, host)),
);

export function clusterOf(facts: Facts): ClusterFacts | undefined {
  return memberControlPlanes(facts).find((host) => host.cluster)?.cluster;
}

function isGivenUp(site: Site, address: string): boolean {
  return site.leavingNodes.some((node) => node.state === "lost" && node.address === address);
}

/** Not the lost ones, which leave before anything else happens. */
export function unhealthyMembers(site: Site, cluster: ClusterFacts): EtcdMember[] {
  return cluster.etcd.filter(({ healthy, address }) => !healthy && !isGivenUp(site, address));
}

export function allControlPlanesAnswered(site: Site, facts: Facts): boolean {
  return controlPlanes(site).every((node) => hostOf(facts, node.name));
}

/** The control plane that runs `kubeadm init`: none, unless it is certain that no cluster exists or existed. */
export function bootstrapNode(site: Site, facts: Facts): HostFacts | undefined {
  const noMembers = presentHosts(facts).every(needsToJoin) && !facts.hosts.some((host) => isMember(facts, host));
  const allSeen = allControlPlanesAnswered(site, facts) && !site.offlineNodes.some(isControlPlane);
  if (facts.stack?.hadCluster || !allSeen || !noMembers) return undefined;
  const planes = presentHosts(facts).filter((host) => isControlPlane(host.node));
  return planes.find((host) => host.membership === "unfinished") ?? planes[0];
}

/** Any healthy control plane serves. The last one is kept while it can, since a change runs the cluster's steps again. */
export function adminNodeOf(site: Site, facts: Facts): SiteNode {
  const members = memberControlPlanes(facts);
  const healthy = members.filter((host) => host.cluster);
  const candidates = (healthy.length > 0 ? healthy : members).map((host) => host.node);
  const last = controlPlanes(site).find((node) => node.name === facts.stack?.adminNode);
  if (last && (candidates.some(({ name }) => name === last.name) || !hostOf(facts, last.name))) return last;
  const adminNode = candidates[0] ?? bootstrapNode(site, facts)?.node ?? controlPlanes(site)[0];
  if (!adminNode) throw new Error("The site has no control plane.");
  return adminNode;
}

/**
 * Members first: one on which a run broke off ahead, and the holder of the VIP last, so that the address moves once.
 * Then whoever etcd already lists, since it takes no new member while it lists a dead one.
 */
export function controlPlaneOrder(site: Site, facts: Facts): string[] {
  const cluster = clusterOf(facts);
  const rank = ({ name, address }: { name: string; address: string }): number => {
    const host = hostOf(facts, name);
    if (host && isMember(facts, host) && host.owed.length > 0) return -1;
    if (!host || isMember(facts, host) || host === bootstrapNode(site, facts))
      return name === cluster?.vipHolder ? 1 : 0;
    return cluster?.etcd.some((member) => member.address === address) ? 2 : 3;
  };
  return controlPlanes(site)
    .toSorted((a, b) => rank(a) - rank(b))
    .map((node) => node.name);
}
