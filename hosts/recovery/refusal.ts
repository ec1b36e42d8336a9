import type { Site } from "../../config/site";
import type { Finding } from "../../lib/finding";
import { formatFindings } from "../checks/format";
import { electClusterId } from "../plan/members";
import type { Hosts, RecoveryFacts } from "./survey";

/** docs/recovery.md lists them. None can be waived. */
export const RECOVERY_CHECKS = [
  "backup-passphrase",
  "backup-key",
  "backup-unreadable",
  "backup-no-source",
  "restore-other-cluster",
  "restore-version",
  "restore-member-at-large",
  "recovery-foreign-host",
  "recovery-busy",
  "recovery-unconfirmed",
  "renew-no-member",
  "renew-ca-expired",
] as const;

export function refusal(
  id: (typeof RECOVERY_CHECKS)[number],
  nodes: readonly string[],
  text: Pick<Finding, "found" | "why" | "remedy">,
): Finding {
  return { id, severity: "refuse", nodes, ...text };
}

/** Thrown before any change. */
export class Refused extends Error {
  constructor(readonly findings: readonly Finding[]) {
    super(`Nothing was changed.\n${formatFindings(findings)}`);
  }
}

export function refuseIfAny(findings: readonly Finding[]): void {
  if (findings.length > 0) throw new Refused(findings);
}

/** A script failed on a host, or the host was lost part of the way. */
export class HostFailure extends Error {}

/** Whether gpuplane made this host a member, as this node of a cluster at this address. */
function joinedAsListed(site: Site, { node, joinedWith }: RecoveryFacts): boolean {
  return (
    joinedWith["nodes[].name"] === node.name &&
    joinedWith["nodes[].address"] === node.address &&
    joinedWith["cluster.apiAddress"] === site.cluster.apiAddress
  );
}

/** The cluster that most of those hosts belong to. */
export function clusterIdOf(site: Site, hosts: readonly RecoveryFacts[]): string | undefined {
  return electClusterId(hosts.filter((host) => host.clusterId && joinedAsListed(site, host)));
}

/** The CA decides. Where it has been wiped, our own marks do. */
export function belongsTo(site: Site, clusterId: string | undefined, host: RecoveryFacts): boolean {
  if (host.clusterId) return host.clusterId === clusterId;
  return joinedAsListed(site, host) || (host.restoring !== undefined && host.restoring === clusterId);
}

export function foreignHost(host: RecoveryFacts): Finding {
  const what = host.clusterId ? "a node of another cluster" : "parts of a Kubernetes node that are not provably ours";
  return refusal("recovery-foreign-host", [host.node.name], {
    found: `the host holds ${what}: ${host.traces.join(", ")}`,
    why: "It may be somebody's data.",
    remedy:
      "Check the node's address and the stack. If nothing there is needed, reinstall the host, or run `kubeadm reset` " +
      "on it and empty /etc/kubernetes and /var/lib/etcd.",
  });
}

export function busyHosts(hosts: readonly RecoveryFacts[]): Finding[] {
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
