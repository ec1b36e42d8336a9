import type { Site, SiteNode } from "../../../config/site";
import { isControlPlane, listedNodes } from "../../../config/topology";
import type { Finding } from "../../../lib/finding";
import { nameList } from "../../../lib/lists";
import { hasDrift } from "../../plan/cost";
import { isListedByCluster } from "../../plan/departures";
import { clusterOf, memberControlPlanes, needsToJoin, presentHosts, unhealthyMembers } from "../../plan/members";
import type { ClusterFacts, EtcdMember, Facts } from "../../survey/facts";
import { refusal, warning } from "./catalog";

function named(members: readonly EtcdMember[]): string {
  return members.map(({ address, id }) => `${address} (${id})`).join(", ");
}

/** The members that will still be down once this run has repaired what it can, and `rejoining` has its new member. */
function stayingDown(site: Site, facts: Facts, cluster: ClusterFacts, rejoining: SiteNode | undefined): EtcdMember[] {
  // A restart that the stack file asks for repairs nothing.
  const repaired = memberControlPlanes(facts).filter(hasDrift);
  const excused = [rejoining?.address, ...repaired.map((host) => host.node.address)];
  return unhealthyMembers(site, cluster).filter(({ address }) => !excused.includes(address));
}

/** Rejoins go before new nodes. */
function firstToJoin(facts: Facts): SiteNode | undefined {
  const joining = presentHosts(facts).flatMap((host) =>
    needsToJoin(host) && isControlPlane(host.node) ? [host.node] : [],
  );
  return joining.find((node) => isListedByCluster(facts, node)) ?? joining[0];
}

function unfitForJoin(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const first = firstToJoin(facts);
  const down = stayingDown(site, facts, cluster, first);
  if (!first || down.length === 0) return [];
  return [
    refusal("cluster-etcd", [first.name], {
      found: `the etcd members at ${named(down)} are not healthy`,
      why: `Adding ${first.name} on top of that could cost the quorum.`,
      remedy:
        "Bring them back first. Give one that is gone for good `state: lost`, and let one that is marked absent leave in a run of its own.",
    }),
  ];
}

function costsQuorum(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const isVoter = (node: SiteNode): boolean => cluster.etcd.some(({ address }) => address === node.address);
  const leaving = site.leavingNodes.filter(isVoter);
  if (leaving.length === 0) return [];
  const rest = cluster.etcd.filter(
    ({ address, learner }) => !learner && !leaving.some((node) => node.address === address),
  );
  const down = stayingDown(site, facts, cluster, firstToJoin(facts)).filter((member) => rest.includes(member));
  if (2 * (rest.length - down.length) > rest.length) return [];
  return [
    refusal(
      "cluster-etcd",
      leaving.map(({ name }) => name),
      {
        found: `of the ${rest.length} etcd members that would remain, those at ${named(down)} are not healthy`,
        why: "The removal would cost the quorum, and with it the API.",
        remedy: "Bring them back first, or give one that is gone for good `state: lost`.",
      },
    ),
  ];
}

function withoutSpare(site: Site): Finding[] {
  const planes = [...site.nodes, ...site.offlineNodes].filter(isControlPlane);
  if (planes.length !== 2) return [];
  return [
    warning("cluster-etcd", [], {
      found: "two control planes remain",
      why: "Losing either stops the API.",
      remedy: "Add a third.",
    }),
  ];
}

function lostButAlive(site: Site, cluster: ClusterFacts): Finding[] {
  const ready = new Set(cluster.nodes.flatMap((node) => (node.ready ? [node.name] : [])));
  const signs = (node: SiteNode): string[] => [
    ...(ready.has(node.name) ? ["its Node is Ready"] : []),
    ...(cluster.etcd.some((each) => each.healthy && each.address === node.address)
      ? ["its etcd member is healthy"]
      : []),
  ];
  return site.leavingNodes
    .filter((node) => node.state === "lost" && signs(node).length > 0)
    .map((node) =>
      refusal("cluster-lost", [node.name], {
        found: `the node is marked lost, but ${signs(node).join(" and ")}`,
        why: "Its pods would be started elsewhere while they still run there.",
        remedy: "If it has only just died, run again in a minute. If it lives, give it `state: absent`.",
      }),
    );
}

function outOfEtcd(facts: Facts, cluster: ClusterFacts): Finding[] {
  return memberControlPlanes(facts)
    .filter(({ node }) => !cluster.etcd.some(({ address }) => address === node.address))
    .map(({ node }) =>
      refusal("cluster-lost", [node.name], {
        found: "the host still holds a control plane, but etcd has removed its member",
        why: "A removed member cannot come back with its old data.",
        remedy: "Give it `state: absent` and run `pulumi up`, which resets it. Then make it present again.",
      }),
    );
}

function unlisted(site: Site, cluster: ClusterFacts): Finding[] {
  const listed = listedNodes(site);
  const names = new Set(listed.map(({ name }) => name));
  const strangers = [
    ...cluster.nodes.filter(({ name }) => !names.has(name)).map(({ name }) => `the Node ${name}`),
    ...cluster.etcd
      .filter(({ address }) => !listed.some((node) => isControlPlane(node) && node.address === address))
      .map(({ address, id }) => `an etcd member at ${address} (${id})`),
  ];
  if (strangers.length === 0) return [];
  return [
    refusal("cluster-unlisted", [], {
      found: `the cluster has ${nameList(strangers)}, which the stack file lacks`,
      why: "Deleting or renaming an entry removes no node: that takes an explicit request.",
      remedy:
        "Put the entry back; for a member of a run, undo the change to its count or skip. With `state: absent`, `pulumi up` drains and resets the node; with `state: lost`, it gives up a dead one. After that the entry can go.",
    }),
  ];
}

export function checkMembership(site: Site, facts: Facts): Finding[] {
  const cluster = clusterOf(facts);
  if (!cluster) return [];
  return [
    ...unfitForJoin(site, facts, cluster),
    ...costsQuorum(site, facts, cluster),
    ...withoutSpare(site),
    ...lostButAlive(site, cluster),
    ...outOfEtcd(facts, cluster),
    ...unlisted(site, cluster),
  ];
}
