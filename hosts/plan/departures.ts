import type { Site, SiteNode } from "../../config/site";
import { isControlPlane } from "../../config/topology";
import { HOST_STEPS } from "../steps/host";
import type { Run } from "../steps/run";
import type { Facts } from "../survey/facts";
import { drainPermissions } from "./drains";
import { fresh, occasionalRun, SPENT } from "./intent";
import { clusterOf, hostOf, isMember } from "./members";

export interface DeparturePlan {
  readonly node: SiteNode;
  /** Moves the VIP off the host. */
  readonly stepDown?: Run;
  /** Drains the node, takes it out of etcd and deletes its Node. */
  readonly release: Run;
  /** Absent when there is nothing to reset and the stack has no such step yet. */
  readonly reset?: Run;
  readonly notices: readonly string[];
}

/** A host that is offline or lost, and the steps that the stack has for it. */
export interface AwayPlan {
  readonly node: SiteNode;
  readonly steps: readonly string[];
}

export function isListedByCluster(facts: Facts, node: SiteNode): boolean {
  const cluster = clusterOf(facts);
  if (!cluster) return false;
  return (
    cluster.nodes.some(({ name }) => name === node.name) || cluster.etcd.some(({ address }) => address === node.address)
  );
}

/** A host that has left may be anybody's by now, so it is reset only while it is provably ours. */
function isOursToReset(facts: Facts, node: SiteNode): boolean {
  const host = node.state === "absent" ? hostOf(facts, node.name) : undefined;
  return host !== undefined && (isMember(facts, host) || host.membership === "unfinished" || host.cleaning);
}

export function isDeparting(facts: Facts, node: SiteNode): boolean {
  return clusterOf(facts) !== undefined && (isListedByCluster(facts, node) || isOursToReset(facts, node));
}

function notice(node: SiteNode, resets: boolean): string {
  if (node.state === "lost") return "is removed: the cluster will forget it, and its host is left as it is";
  return `will be drained and leave the cluster${resets ? ", and will be reset" : ""}`;
}

export function planDepartures(site: Site, facts: Facts, nonce: string): DeparturePlan[] {
  return site.leavingNodes.map((node) => {
    const leave = isDeparting(facts, node) ? fresh("leave", nonce, drainPermissions(site, node)) : undefined;
    const onHost = isOursToReset(facts, node) ? leave : undefined;
    return {
      node,
      stepDown: occasionalRun(facts, `${node.name}-step-down`, isControlPlane(node) ? onHost : undefined),
      release: leave ?? SPENT,
      reset: occasionalRun(facts, `${node.name}-reset`, onHost),
      notices: leave ? [notice(node, onHost !== undefined)] : [],
    };
  });
}

/** Dropping their steps would run a saved `delete` script, on a host that is either dead or still a member. */
export function planAway(site: Site, facts: Facts): AwayPlan[] {
  return [...site.offlineNodes, ...site.leavingNodes.filter((node) => node.state === "lost")].map((node) => ({
    node,
    steps: [...HOST_STEPS, "stage", "ticket"].filter((step) => facts.stack?.revisions[`${node.name}-${step}`]),
  }));
}
