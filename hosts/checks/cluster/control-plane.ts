import type { Site, SiteNode } from "../../../config/site";
import { controlPlanes, isControlPlane } from "../../../config/topology";
import { isListedByCluster } from "../../plan/departures";
import { hasDrift } from "../../plan/drift";
import { memberCost } from "../../plan/hosts";
import {
  allControlPlanesAnswered,
  clusterOf,
  isMember,
  memberControlPlanes,
  needsToJoin,
  presentHosts,
} from "../../plan/members";
import type { ClusterFacts, Facts, HostFacts } from "../../survey/facts";
import type { Finding } from "../finding";
import { refusal } from "./refusal";

const RESTORE = "restore etcd and /etc/kubernetes/pki from a backup";

function wiped(site: Site, facts: Facts): Finding[] {
  const survivors = facts.hosts.filter((host) => isMember(facts, host)).map((host) => host.node.name);
  if (!facts.stack?.hadCluster && survivors.length === 0) return [];
  const evidence = survivors.length > 0 ? `${survivors.join(", ")} still belong to it` : "this stack built one";
  return [
    refusal(
      "cluster-wiped",
      controlPlanes(site).map((node) => node.name),
      {
        found: `no control plane belongs to a cluster, yet ${evidence}`,
        why: "Running kubeadm init would quietly put an empty cluster in the place of the lost one.",
        remedy:
          `Check the addresses. To get the cluster back, ${RESTORE}. To start anew, save the outputs rootCaCertificate ` +
          "and rootCaKey, run `kubeadm reset` on the remaining nodes, and use a new stack.",
      },
    ),
  ];
}

/** Whether `up` is about to do something on this host that may bring a service back. */
function willBeMended(site: Site, facts: Facts, host: HostFacts): boolean {
  return hasDrift(host) || Boolean(memberCost(site, facts, host)?.restarts.length);
}

function apiDown(site: Site, facts: Facts): Finding[] {
  const members = memberControlPlanes(facts);
  // A stack that is new to the cluster must see its CA and its releases first.
  const takeover = facts.stack !== undefined && Object.keys(facts.stack.revisions).length === 0;
  if (!takeover && members.some((host) => willBeMended(site, facts, host))) return [];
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
          "If the hosts have just started, run again. Otherwise read `crictl ps -a` and the logs of etcd and " +
          `kube-apiserver on a control plane. If etcd has lost most of its members, ${RESTORE}.`,
      },
    ),
  ];
}

function etcdUnfit(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const joining = presentHosts(facts)
    .filter(needsToJoin)
    .map((host) => host.node);
  const listed = (node: SiteNode): boolean => isListedByCluster(facts, node);
  // In the order of the run: rejoins, then new nodes, then departures.
  const first = [...joining.filter(listed), ...joining, ...site.leavingNodes.filter(listed)].find(isControlPlane);
  const mended = memberControlPlanes(facts).filter((host) => willBeMended(site, facts, host));
  const excused = [first?.address, ...mended.map((host) => host.node.address)];
  const unfit = cluster.etcd.filter((member) => !member.healthy && !excused.includes(member.address));
  if (!first || unfit.length === 0) return [];
  return [
    refusal("cluster-etcd", [first.name], {
      found: `the etcd members at ${unfit.map(({ address, id }) => `${address} (${id})`).join(", ")} are not healthy`,
      why: `Changing etcd's membership for ${first.name} on top of that could cost the quorum.`,
      remedy:
        "Bring them back first. Let one that is marked absent leave in a run of its own. Remove one that is gone for good with `etcdctl member remove`.",
    }),
  ];
}

function unlisted(site: Site, cluster: ClusterFacts): Finding[] {
  const listed = [...site.nodes, ...site.leavingNodes];
  const strangers = [
    ...cluster.nodes
      .filter(({ name }) => !listed.some((node) => node.name === name))
      .map(({ name }) => `the Node ${name}`),
    ...cluster.etcd
      .filter(({ address }) => !listed.some((node) => isControlPlane(node) && node.address === address))
      .map(({ address, id }) => `an etcd member at ${address} (${id})`),
  ];
  if (strangers.length === 0) return [];
  return [
    refusal("cluster-unlisted", [], {
      found: `the cluster has ${strangers.join(", ")}, which the stack file lacks`,
      why: "Deleting or renaming an entry removes no node: that takes an explicit request.",
      remedy:
        "Put the entry back; with `state: absent`, `pulumi up` drains and resets the node. For a machine that is gone " +
        "for good, run `kubectl delete node`, and `etcdctl member remove` if it was a control plane.",
    }),
  ];
}

export function checkControlPlane(site: Site, facts: Facts): Finding[] {
  const cluster = clusterOf(facts);
  if (cluster) return [...etcdUnfit(site, facts, cluster), ...unlisted(site, cluster)];
  if (!allControlPlanesAnswered(site, facts)) return [];
  return memberControlPlanes(facts).length > 0 ? apiDown(site, facts) : wiped(site, facts);
}
