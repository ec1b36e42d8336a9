import { coerce } from "semver";
import type { Site, SiteNode } from "../../config/site";
import { isControlPlane, listedNodes } from "../../config/topology";
import type { Finding } from "../../lib/finding";
import type { Contents } from "./archive/contents";
import { belongsTo, busyHosts, clusterIdOf, foreignHost, refusal, refuseIfAny, unreachedHosts } from "./refusal";
import { kubeletIsDue } from "./renew";
import type { Hosts, RecoveryFacts } from "./survey";

export interface RestorePlan {
  /** The members of the restored etcd. */
  readonly controlPlanes: readonly RecoveryFacts[];
  /** Those of them that have nothing of Kubernetes, and are prepared first. */
  readonly bare: readonly SiteNode[];
  /** Those that get the steps of a new member afterwards. */
  readonly rebuilt: readonly SiteNode[];
  /** Their kubelets restart. */
  readonly workers: readonly SiteNode[];
  /** Those of them whose kubelet needs a new certificate to come back. */
  readonly workersToRenew: readonly SiteNode[];
  /** `pulumi up` joins them. */
  readonly workersToJoin: readonly SiteNode[];
}

function otherCluster(site: Site, backup: Contents, hosts: readonly RecoveryFacts[]): Finding[] {
  const vouchedFor = hosts.some((host) => host.clusterId === backup.clusterId);
  const hostsHaveAnother = !vouchedFor && clusterIdOf(site, hosts) !== undefined;
  // A cluster can be renamed, so its name counts only where no host knows its CA.
  const keys = ["apiAddress", "podCidr", "serviceCidr", "dnsDomain", ...(vouchedFor ? [] : ["name" as const])] as const;
  const differences = [
    ...(hostsHaveAnother ? ["its certificate authority is not the one that the hosts have"] : []),
    ...keys
      .filter((key) => backup.cluster[key] !== site.cluster[key])
      .map((key) => `its cluster.${key} is ${backup.cluster[key]}, not ${site.cluster[key]}`),
  ];
  if (differences.length === 0) return [];
  return [
    refusal("restore-other-cluster", [], {
      found: `the backup is of another cluster: ${differences.join("; ")}`,
      why: "Its data would take the place of this cluster's, and the nodes could not use it.",
      remedy:
        "Check the backup and the stack. If that cluster is meant to replace this one, run `gpuplane reset`, " +
        "and give the stack file the backup's settings.",
    }),
  ];
}

function unfitVersion(site: Site, backup: Contents, host: RecoveryFacts): Finding[] {
  const version = host.kubernetes ?? site.versions.kubernetes;
  const ahead = (coerce(version)?.minor ?? NaN) - (coerce(backup.kubernetes)?.minor ?? NaN);
  if (ahead === 0 || ahead === 1) return [];
  return [
    refusal("restore-version", [host.node.name], {
      found: `the backup is of Kubernetes ${backup.kubernetes}, and the host would run ${version}`,
      why: "An API server reads the data of its own minor version and of the one before.",
      remedy: `Set versions.kubernetes to ${backup.kubernetes}${host.kubernetes ? ", and run `gpuplane reset` first" : ""}.`,
    }),
  ];
}

/** What is known of a control plane that will not be a member, if it may still hold the old data. */
function whyAtLarge(backup: Contents, hosts: Hosts, node: SiteNode): string | undefined {
  const host = hosts.reached.find((each) => each.node.name === node.name);
  if (node.state === "offline") return "is marked offline";
  if (node.state === "present") return host ? undefined : "cannot be reached";
  if (node.state === "lost") return undefined;
  if (host) return host.clusterId === backup.clusterId ? "is marked absent but has not left yet" : undefined;
  return backup.members.includes(node.address) ? "is marked absent and cannot be reached" : undefined;
}

function membersAtLarge(site: Site, backup: Contents, hosts: Hosts): Finding[] {
  const why = "An old member that still runs would serve the old data at the VIP, beside the restored cluster.";
  const listed = listedNodes(site);
  const unlisted = backup.members.filter((address) => !listed.some((node) => node.address === address));
  return [
    ...listed.filter(isControlPlane).flatMap((node) => {
      const found = whyAtLarge(backup, hosts, node);
      const remedy =
        "Bring it back as `state: present`. Or make sure that it is off and stays off until it is reinstalled, and set `state: lost`.";
      return found
        ? [refusal("restore-member-at-large", [node.name], { found: `the control plane ${found}`, why, remedy })]
        : [];
    }),
    ...unlisted.map((address) =>
      refusal("restore-member-at-large", [], {
        found: `the backup's etcd had a member at ${address}, which the stack file lacks`,
        why,
        remedy: "If that machine is off or has been reset, list it as a control plane with `state: lost`.",
      }),
    ),
  ];
}

/** Throws every refusal at once. */
export function planRestore(site: Site, backup: Contents, hosts: Hosts): RestorePlan {
  const present = hosts.reached.filter(({ node }) => node.state === "present");
  const planes = present.filter(({ node }) => isControlPlane(node));
  const workers = present.filter(({ node }) => !isControlPlane(node));
  // Against another cluster's backup every host would look foreign.
  refuseIfAny(otherCluster(site, backup, present));
  refuseIfAny([
    ...unreachedHosts(hosts, "To go on without a worker, set `state: offline`."),
    ...membersAtLarge(site, backup, hosts),
    ...present
      .filter((host) => host.membership !== "blank" && !belongsTo(site, backup.clusterId, host))
      .map(foreignHost),
    ...planes.flatMap((host) => unfitVersion(site, backup, host)),
    ...busyHosts(present),
  ]);
  const nodesOf = (states: readonly RecoveryFacts[]): SiteNode[] => states.map(({ node }) => node);
  return {
    controlPlanes: planes,
    bare: nodesOf(planes.filter((host) => host.membership === "blank" && host.restoring === undefined)),
    rebuilt: nodesOf(planes.filter((host) => !host.whole)),
    workers: nodesOf(workers.filter((host) => host.membership === "member")),
    workersToRenew: nodesOf(workers.filter((host) => host.membership === "member" && kubeletIsDue(host))),
    workersToJoin: nodesOf(workers.filter((host) => host.membership !== "member")),
  };
}

/**
 * Clients keep the last revision that they saw, so the restored one must be past every revision since the backup, those
 * of earlier restores too. A fixed bump would not be. The clock is, for a cluster with under 10,000 writes a second.
 */
export function revisionBump(revision: number, now: Date): number {
  const bump = now.getTime() * 10 - revision;
  return bump > 0 ? bump : 1e9;
}
