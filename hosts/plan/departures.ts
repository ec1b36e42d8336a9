import type { Site, SiteNode } from "../../config/site";
import type { Run } from "../steps/run";
import type { Facts } from "../survey/facts";
import { clusterOf, hostOf, isMember } from "./members";
import { fresh, SPENT } from "./runs";

export interface DeparturePlan {
  readonly node: SiteNode;
  /** Drains the node, takes it out of etcd and deletes its Node. */
  readonly release: Run;
  /** Absent when there is nothing to reset and the stack has no such step yet. */
  readonly reset?: Run;
  readonly notices: readonly string[];
}

export function isListedByCluster(facts: Facts, node: SiteNode): boolean {
  const cluster = clusterOf(facts);
  if (!cluster) return false;
  return (
    cluster.nodes.some(({ name }) => name === node.name) || cluster.etcd.some(({ address }) => address === node.address)
  );
}

/** A host that has left may be anybody's by now, so it is reset only while it is provably ours. */
export function planDepartures(site: Site, facts: Facts, nonce: string): DeparturePlan[] {
  return site.leavingNodes.map((node) => {
    const host = hostOf(facts, node.name);
    const ours = host !== undefined && (isMember(facts, host) || host.standing === "unfinished");
    const listed = isListedByCluster(facts, node);
    const doneReset = facts.stack?.revisions[`${node.name}-reset`] ? SPENT : undefined;
    return {
      node,
      release: clusterOf(facts) && (listed || ours) ? fresh("leave", nonce) : SPENT,
      reset: clusterOf(facts) && ours ? fresh("leave", nonce) : doneReset,
      notices: listed || ours ? [`will be drained and leave the cluster${ours ? ", and will be reset" : ""}`] : [],
    };
  });
}
