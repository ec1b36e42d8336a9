import type { Site } from "../../config/site";
import type { Finding } from "../checks/finding";
import { electClusterId } from "../plan/members";
import { refusal } from "./refusal";
import type { Hosts, HostState } from "./survey";

/** Whether gpuplane made this host a member, as this node of a cluster at this address. */
function joinedAsListed(site: Site, { node, joinedWith }: HostState): boolean {
  return (
    joinedWith["nodes[].name"] === node.name &&
    joinedWith["nodes[].address"] === node.address &&
    joinedWith["cluster.apiAddress"] === site.cluster.apiAddress
  );
}

/** The cluster that most of those hosts belong to. */
export function clusterIdOf(site: Site, hosts: readonly HostState[]): string | undefined {
  return electClusterId(hosts.filter((host) => host.clusterId && joinedAsListed(site, host)));
}

/** The CA decides. Where it has been wiped, our own marks do. */
export function belongsTo(site: Site, clusterId: string | undefined, host: HostState): boolean {
  if (host.clusterId) return host.clusterId === clusterId;
  return joinedAsListed(site, host) || (host.restoring !== undefined && host.restoring === clusterId);
}

export function foreignHost(host: HostState): Finding {
  const what = host.clusterId ? "a node of another cluster" : "parts of a Kubernetes node that are not provably ours";
  return refusal("recovery-foreign-host", [host.node.name], {
    found: `the host holds ${what}: ${host.traces.join(", ")}`,
    why: "It may be somebody's data.",
    remedy:
      "Check the node's address and the stack. If nothing there is needed, reinstall the host, or run `kubeadm reset` " +
      "on it and empty /etc/kubernetes and /var/lib/etcd.",
  });
}

export function busyHosts(hosts: readonly HostState[]): Finding[] {
  return hosts
    .filter((host) => host.busy)
    .map((host) =>
      refusal("recovery-busy", [host.node.name], {
        found: "a step of another run is still at work",
        why: "The two would undo each other's changes.",
        remedy: "Wait for it to end; its log is in /var/log/gpuplane.",
      }),
    );
}

/** `orElse` says how to go on without the host. One that is marked absent may well be switched off. */
export function unreachedHosts({ unreached }: Hosts, orElse: string): Finding[] {
  return unreached
    .filter(({ node }) => node.state === "present")
    .map(({ finding }) => ({ ...finding, remedy: `${finding.remedy} ${orElse}` }));
}
