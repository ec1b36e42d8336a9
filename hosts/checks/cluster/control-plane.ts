import type { Site } from "../../../config/site";
import { controlPlanes, isControlPlane, listedNodes } from "../../../config/topology";
import type { Finding } from "../../../lib/finding";
import { nameList } from "../../../lib/lists";
import { certificateConcerns, isDueForRenewal, renews } from "../../plan/certificates";
import { willBeRepaired } from "../../plan/hosts";
import {
  allControlPlanesAnswered,
  clusterOf,
  isAdopting,
  isMember,
  memberControlPlanes,
  needsToJoin,
  presentHosts,
} from "../../plan/members";
import { upgradesControlPlane } from "../../plan/versions";
import type { Facts, HostFacts } from "../../survey/facts";
import { refusal, warning } from "./catalog";

function wiped(site: Site, facts: Facts): Finding[] {
  const survivors = facts.hosts.filter((host) => isMember(facts, host)).map((host) => host.node.name);
  const unseen = site.offlineNodes.filter(isControlPlane).map(({ name }) => name);
  const evidence = [
    ...(survivors.length > 0 ? [`${nameList(survivors)} still belong to it`] : []),
    ...(facts.stack?.hadCluster ? ["this stack built one"] : []),
    ...(unseen.length > 0 ? [`${unseen.join(", ")}, which is offline, may`] : []),
  ];
  if (evidence.length === 0) return [];
  return [
    refusal(
      "cluster-wiped",
      controlPlanes(site).map((node) => node.name),
      {
        found: `no control plane belongs to a cluster, yet ${evidence[0]}`,
        why: "Running kubeadm init would quietly put an empty cluster in the place of the lost one.",
        remedy:
          "Check the addresses. To get the cluster back, run `gpuplane restore FILE`. To start anew, save the outputs " +
          "rootCaCertificate and rootCaKey, run `gpuplane reset`, and use a new stack.",
      },
    ),
  ];
}

/** Its deleted membership may run a saved `delete`, and without the API nothing has taken the node out first. */
function dropsAMember(site: Site, facts: Facts): boolean {
  const kept = new Set(
    listedNodes(site).flatMap(({ name, state }) => (state === "absent" ? [] : [`${name}-membership`])),
  );
  return Object.keys(facts.stack?.revisions ?? {}).some((name) => name.endsWith("-membership") && !kept.has(name));
}

function apiDown(site: Site, facts: Facts): Finding[] {
  const members = memberControlPlanes(facts);
  // A stack that is new to the cluster must see its CA and its releases first.
  const takeover = facts.stack !== undefined && Object.keys(facts.stack.revisions).length === 0;
  if (!takeover && !dropsAMember(site, facts) && members.some((host) => willBeRepaired(site, facts, host))) return [];
  const lost = presentHosts(facts).filter((host) => isControlPlane(host.node) && needsToJoin(host));
  const lostText =
    lost.length > 0 ? `, and ${lost.map((host) => host.node.name).join(", ")} hold no working etcd member` : "";
  return [
    refusal(
      "cluster-api",
      members.map((host) => host.node.name),
      {
        found: `no API server is ready${lostText}`,
        why: "Without the API nothing can be checked against the cluster, and a silent API is never a reason to reset.",
        remedy:
          "If the hosts have just started, run again. Otherwise `gpuplane status` looks for the cause. If etcd has lost " +
          "most of its members, run `gpuplane restore FILE`. To give the cluster up, run `gpuplane reset`.",
      },
    ),
  ];
}

function encryption(facts: Facts): Finding[] {
  const members = memberControlPlanes(facts);
  const keys = new Set(members.map((host) => host.encryptionKey));
  const names = members.map((host) => host.node.name);
  if (keys.size > 1 || keys.has("missing")) {
    const state = members.map(({ node, encryptionKey }) => `${node.name}: ${encryptionKey?.slice(0, 8) ?? "no key"}`);
    return [
      refusal("cluster-encryption", names, {
        found: `the control planes do not all hold the same /etc/kubernetes/pki/encryption.yaml (${state.join(", ")})`,
        why: "An API server that restarts with another key, or none, cannot read the cluster's Secrets.",
        remedy: "Copy the file from a control plane whose API server reads Secrets, or from a backup.",
      }),
    ];
  }
  if (!keys.has(undefined)) return [];
  return [
    warning("cluster-encryption", names, {
      found: "the cluster was made without a key for its Secrets",
      why: "They are readable in etcd's files and in its snapshots.",
      remedy: "docs/security.md says how to add one.",
    }),
  ];
}

function serving(site: Site, facts: Facts): Finding[] {
  if (clusterOf(facts) || !allControlPlanesAnswered(site, facts)) return [];
  return memberControlPlanes(facts).length > 0 ? apiDown(site, facts) : wiped(site, facts);
}

export function checkControlPlane(site: Site, facts: Facts): Finding[] {
  return [...serving(site, facts), ...(isAdopting(facts) ? [] : encryption(facts))];
}

function plannedRenewal(site: Site, facts: Facts, host: HostFacts): string | undefined {
  if (renews(site, facts, host) || upgradesControlPlane(site, host))
    return "`pulumi up` renews it, one node at a time.";
  return isDueForRenewal(site, host)
    ? "The timer or `pulumi up` renews it once every etcd member is healthy."
    : undefined;
}

function ofHost(site: Site, facts: Facts, host: HostFacts): Finding[] {
  const nodes = [host.node.name];
  return certificateConcerns(site, host.certificates).map(({ kind, found, remedy }) => {
    if (kind === "expired") {
      const why = "The node's components can no longer talk to each other, and `up` needs them.";
      return refusal("cluster-certificates", nodes, { found, why, remedy });
    }
    const why = "The control plane stops then, and so does the stack's kubeconfig output.";
    const planned = kind === "renewable" ? plannedRenewal(site, facts, host) : undefined;
    return warning("cluster-certificates", nodes, { found, why, remedy: planned ?? remedy });
  });
}

export function checkCertificates(site: Site, facts: Facts): Finding[] {
  return presentHosts(facts).flatMap((host) => (isMember(facts, host) ? ofHost(site, facts, host) : []));
}
