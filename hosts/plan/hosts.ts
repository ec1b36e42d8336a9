import { isDeepStrictEqual } from "node:util";
import type { Site, SiteNode } from "../../config/site";
import { isControlPlane, workers } from "../../config/topology";
import { oncePer } from "../../lib/collections";
import { type ByStep, HOST_STEPS, hostSteps } from "../steps/host";
import type { Run } from "../steps/run";
import type { Facts, HostFacts } from "../survey/facts";
import { renews } from "./certificates";
import { type Cost, costOf, describeCost, disruptionChain, driftOf, hasDrift, isDisruptive } from "./cost";
import { drainPermissions } from "./drains";
import { drainingSettings } from "./host-settings";
import { fresh, isOutdated, occasionalRun, recordedRun, SPENT, UNSURVEYED } from "./intent";
import {
  bootstrapNode,
  clusterOf,
  controlPlaneOrder,
  hostOf,
  isAdopting,
  isMember,
  liveNode,
  needsToJoin,
} from "./members";
import { controlPlaneRun } from "./roll";
import { describeVersions, upgradesControlPlane, versionChanges } from "./versions";

export interface HostPlan {
  readonly node: SiteNode;
  readonly runs: ByStep<Run> & { readonly ticket: Run; readonly stage?: Run };
  readonly stagedImages: readonly string[];
  /** The nodes whose restarts must be over before this one's begin. */
  readonly after: readonly string[];
  readonly drained: boolean;
  /** With `kubeadm join`, in this run. */
  readonly joins: boolean;
  /** For the preview. */
  readonly drift: readonly string[];
  readonly notices: readonly string[];
}

function hasLostItsNode(facts: Facts, host: HostFacts): boolean {
  return isMember(facts, host) && clusterOf(facts) !== undefined && !liveNode(facts, host.node.name);
}

function drains(site: Site, host: HostFacts, step: "runtime" | "kubelet"): boolean {
  const forSettings = !host.node.hold && drainingSettings(site, host)[step].length > 0;
  return forSettings || costOf(host, [hostSteps(site, host.node)[step]]).drain;
}

export function memberCost(site: Site, facts: Facts, host: HostFacts | undefined): Cost | undefined {
  if (!host || !isMember(facts, host)) return undefined;
  const cost = costOf(host, Object.values(hostSteps(site, host.node)));
  return {
    ...cost,
    drain: drains(site, host, "runtime") || drains(site, host, "kubelet"),
    restarts: [...new Set([...cost.restarts, ...(hasLostItsNode(facts, host) ? ["kubelet"] : [])])],
  };
}

/** Whether `up` is about to do something on this host that may bring a service back. */
export function willBeRepaired(site: Site, facts: Facts, host: HostFacts): boolean {
  return hasDrift(host) || Boolean(memberCost(site, facts, host)?.restarts.length);
}

/** The part of a membership revision that changes only when the node joins. */
export function joinId({ revision }: Run): string {
  return /[0-9a-f]{12}/.exec(revision)?.[0] ?? revision;
}

function bootstraps(site: Site, facts: Facts, host: HostFacts): boolean {
  return isControlPlane(host.node) && host === bootstrapNode(site, facts);
}

function membershipRuns(
  site: Site,
  facts: Facts,
  host: HostFacts,
  nonce: string,
): Record<"ticket" | "membership", Run> {
  if (bootstraps(site, facts, host)) return { ticket: SPENT, membership: fresh("init", nonce) };
  if (needsToJoin(host)) {
    const join = fresh(host.membership === "unfinished" ? "join-again" : "join", nonce);
    return { ticket: join, membership: join };
  }
  const record = host.records.membership;
  const run = recordedRun(host, hostSteps(site, host.node).membership, nonce);
  const membership = record && run.revision !== record.revision ? fresh("mend", nonce, [joinId(record)]) : run;
  return { ticket: SPENT, membership };
}

/** A held node too, whose kubeadm and kubectl follow the cluster. */
function needsStage(site: Site, facts: Facts, host: HostFacts | undefined, hasImages: boolean): boolean {
  if (!host || !isMember(facts, host)) return false;
  if (hasImages) return true;
  const tools = host.records.kubelet?.notes.tools ?? site.versions.kubernetes;
  return (
    versionChanges(site, host).length > 0 || upgradesControlPlane(site, host) || tools !== site.versions.kubernetes
  );
}

function runsOf(site: Site, facts: Facts, node: SiteNode, hasImages: boolean, nonce: string): HostPlan["runs"] {
  const host = hostOf(facts, node.name);
  const steps = hostSteps(site, node);
  const mayDrain = (step: "runtime" | "kubelet"): Run =>
    host && isMember(facts, host) && drains(site, host, step)
      ? fresh("drain", nonce, drainPermissions(site, node))
      : recordedRun(host, steps[step], nonce);
  return {
    names: recordedRun(host, steps.names, nonce),
    os: recordedRun(host, steps.os, nonce),
    stage: occasionalRun(
      facts,
      `${node.name}-stage`,
      needsStage(site, facts, host, hasImages) ? fresh("stage", nonce) : undefined,
    ),
    ...(steps.backup && {
      "control-plane": controlPlaneRun(site, facts, node, nonce),
      backup: recordedRun(host, steps.backup, nonce),
    }),
    runtime: mayDrain("runtime"),
    kubelet: host && hasLostItsNode(facts, host) ? fresh("register", nonce) : mayDrain("kubelet"),
    ...(host ? membershipRuns(site, facts, host, nonce) : { ticket: SPENT, membership: UNSURVEYED }),
  };
}

function joinNotices(site: Site, facts: Facts, host: HostFacts): string[] {
  if (host.membership === "unfinished") return ["its kubeadm run did not finish, and will be started again"];
  if (bootstraps(site, facts, host) || !liveNode(facts, host.node.name)) return [];
  const etcd = isControlPlane(host.node) ? ", in place of its old etcd member" : "";
  return [`has been reinstalled or reset, and will join again${etcd}`];
}

const isUnedited = oncePer((site: Site) =>
  oncePer((facts: Facts) => isDeepStrictEqual(clusterOf(facts)?.appliedSettings, site.settings)),
);

function memberDrift(site: Site, facts: Facts, host: HostFacts): string[] {
  const node = liveNode(facts, host.node.name);

  return [
    ...Object.values(hostSteps(site, host.node)).flatMap((step) => {
      if (!host.records[step.name]) return isAdopting(facts) ? [] : [`the record of its ${step.name} step is missing`];
      return isOutdated(host, step) && isUnedited(site)(facts)
        ? [`its ${step.name} step last ran with other settings or code`]
        : [];
    }),
    ...(hasLostItsNode(facts, host) ? ["its Node was deleted"] : []),
    ...(node && !node.ready ? ["its Node is not Ready"] : []),
    ...(isControlPlane(host.node) && !host.cluster ? ["its API server is not ready"] : []),
  ];
}

function findingsOf(
  site: Site,
  facts: Facts,
  host: HostFacts | undefined,
  cost: Cost | undefined,
): Pick<HostPlan, "drift" | "notices"> {
  if (!host) return { drift: [], notices: [] };
  const drift = HOST_STEPS.flatMap((step) => (step === "membership" && needsToJoin(host) ? [] : driftOf(host, step)));
  if (!cost) return { drift: [...drift, ...joinNotices(site, facts, host)], notices: [] };
  return {
    drift: [...drift, ...memberDrift(site, facts, host)],
    notices: [
      ...describeVersions(site, host),
      ...(renews(site, facts, host) ? ["its certificates will be renewed"] : []),
      ...describeCost(cost),
    ],
  };
}

export function planHosts(site: Site, facts: Facts, stagedImages: readonly string[], nonce: string): HostPlan[] {
  const costs = new Map(site.nodes.map(({ name }) => [name, memberCost(site, facts, hostOf(facts, name))]));
  const disrupted = (nodes: readonly SiteNode[]): string[] =>
    nodes.flatMap(({ name }) => {
      const cost = costs.get(name);
      return cost && isDisruptive(cost) ? [name] : [];
    });
  const planes = controlPlaneOrder(site, facts).flatMap((name) => site.nodes.filter((node) => node.name === name));
  const chain = disruptionChain(disrupted(planes), disrupted(workers(site)), site.cluster.maxUnavailable);
  return [...planes, ...workers(site)].map((node) => {
    const runs = runsOf(site, facts, node, stagedImages.length > 0, nonce);
    return {
      node,
      runs,
      stagedImages,
      after: chain[node.name] ?? [],
      drained: costs.get(node.name)?.drain ?? false,
      joins: runs.ticket !== SPENT,
      ...findingsOf(site, facts, hostOf(facts, node.name), costs.get(node.name)),
    };
  });
}
