import type { Site, SiteNode } from "../../../config/site";
import type { Ask } from "../access/hosts";
import { type ClusterState, observeCluster } from "./cluster";
import { type HostHealth, hostLibrary, observeHost, type UnreachedHost } from "./host";
import { holds, named } from "./objects";

const VIP_LEASE = "kube-system/plndr-cp-lock";

/** All that diagnosis judges. */
export interface Snapshot {
  readonly site: Site;
  readonly hosts: readonly HostHealth[];
  readonly unreached: readonly UnreachedHost[];
  /** The control plane that `cluster` came from. */
  readonly adminNode?: SiteNode;
  readonly cluster?: ClusterState;
  /** Why an API server that called itself ready gave no `cluster`. */
  readonly clusterError?: string;
}

/** It changes nothing, and needs neither the VIP nor every host. */
export async function observe(site: Site, ask: Ask): Promise<Snapshot> {
  const library = hostLibrary();
  const asked = await Promise.all(site.nodes.map((node) => observeHost(ask, site, node, library)));
  const hosts = asked.flatMap((each) => ("finding" in each ? [] : [each]));
  const unreached = asked.flatMap((each) => ("finding" in each ? [each] : []));
  let clusterError: string | undefined;
  for (const { node } of hosts.filter(({ controlPlane }) => controlPlane && !controlPlane.apiError)) {
    const cluster = await observeCluster(ask, node);
    if (typeof cluster !== "string") return { site, hosts, unreached, adminNode: node, cluster };
    clusterError = `On ${node.name}, ${cluster}`;
  }
  return { site, hosts, unreached, clusterError };
}

export function hostOf({ hosts }: Snapshot, name: string): HostHealth | undefined {
  return hosts.find(({ node }) => node.name === name);
}

export function isReady({ cluster }: Snapshot, name: string): boolean {
  return holds(named(cluster?.nodes, name), "Ready");
}

/** The hosts that have the VIP on an interface. */
export function vipCarriers({ site, hosts }: Snapshot): string[] {
  return hosts.filter(({ addresses }) => addresses.includes(site.cluster.apiAddress)).map(({ node }) => node.name);
}

/** Allows for clocks that differ a little. */
const LEASE_SLACK_SECONDS = 10;

/** Undefined once the lease has run out. */
export function vipHolder({ cluster }: Snapshot): string | undefined {
  const { holderIdentity, renewTime = "", leaseDurationSeconds = 0 } = named(cluster?.leases, VIP_LEASE)?.spec ?? {};
  const ends = Date.parse(renewTime) + (leaseDurationSeconds + LEASE_SLACK_SECONDS) * 1000;
  return cluster && ends > cluster.now && holderIdentity ? holderIdentity : undefined;
}

export interface EtcdMember {
  readonly name: string;
  readonly healthy: boolean;
}

/** As etcd lists them. Without a list, as each control plane sees its own. */
export function etcdMembers({ site, hosts }: Snapshot): EtcdMember[] {
  const planes = [...site.nodes, ...site.offlineNodes].filter(({ role }) => role === "control-plane");
  const lists = hosts.flatMap(({ controlPlane }) => (controlPlane && !controlPlane.etcdError ? [controlPlane] : []));
  const listed = lists.find(({ etcdMembers }) => etcdMembers)?.etcdMembers;
  if (listed) {
    const nodes = [...planes, ...site.leavingNodes];
    return listed
      .map(({ address, healthy }) => ({ name: nodes.find((n) => n.address === address)?.name ?? address, healthy }))
      .sort((a, b) => a.name.localeCompare(b.name));
  }
  return planes.map(({ name }) => {
    const own = hosts.find(({ node }) => node.name === name)?.controlPlane;
    return { name, healthy: own !== undefined && !own.etcdError };
  });
}
