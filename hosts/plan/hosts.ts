import type { Site, SiteNode } from "../../config/site";
import { isControlPlane, workers } from "../../config/topology";
import { type ByStep, HOST_STEPS, hostSteps } from "../steps/host";
import type { Run } from "../steps/run";
import type { Facts, HostFacts } from "../survey/facts";
import { renews } from "./certificates";
import { type Cost, costOf, describeCost, disruptionChain, driftOf, hasDrift, isDisruptive } from "./cost";
import { fresh, occasionalRun, recordedRun, SPENT, UNSURVEYED } from "./intent";
import { clusterOf, controlPlaneOrder, bootstrapNode, hostOf, isMember, liveNode, needsToJoin } from "./members";
import { controlPlaneRun } from "./roll";
import { describeVersions, upgradesControlPlane, versionChanges } from "./versions";

export interface HostPlan {
  readonly node: SiteNode;
  readonly runs: ByStep<Run> & { readonly ticket: Run; readonly stage?: Run };
  readonly stagedImages: readonly string[];
  /** The nodes whose restarts must be over before this one's begin. */
  readonly after: readonly string[];
  readonly drained: boolean;
  /** For the preview: what was found, and what it will cost. */
  readonly notices: readonly string[];
}

function hasLostItsNode(facts: Facts, host: HostFacts): boolean {
  return isMember(facts, host) && clusterOf(facts) !== undefined && !liveNode(facts, host.node.name);
}

export function memberCost(site: Site, facts: Facts, host: HostFacts | undefined): Cost | undefined {
  if (!host || !isMember(facts, host)) return undefined;
  const cost = costOf(host, Object.values(hostSteps(site, host.node)));
  return hasLostItsNode(facts, host) ? { ...cost, restarts: [...new Set([...cost.restarts, "kubelet"])] } : cost;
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
  const repairing = record && driftOf(host, "membership").length > 0;
  const membership = repairing ? fresh("mend", nonce, [joinId(record)]) : recordedRun(host, "membership", nonce);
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
  return {
    names: recordedRun(host, "names", nonce),
    os: recordedRun(host, "os", nonce),
    stage: occasionalRun(
      facts,
      `${node.name}-stage`,
      needsStage(site, facts, host, hasImages) ? fresh("stage", nonce) : undefined,
    ),
    ...(isControlPlane(node) && {
      "control-plane": controlPlaneRun(site, facts, host, nonce),
      backup: recordedRun(host, "backup", nonce),
    }),
    runtime: recordedRun(host, "runtime", nonce),
    kubelet: host && hasLostItsNode(facts, host) ? fresh("register", nonce) : recordedRun(host, "kubelet", nonce),
    ...(host ? membershipRuns(site, facts, host, nonce) : { ticket: SPENT, membership: UNSURVEYED }),
  };
}

function joinNotices(site: Site, facts: Facts, host: HostFacts): string[] {
  if (host.membership === "unfinished") return ["its kubeadm run did not finish, and will be started again"];
  if (bootstraps(site, facts, host) || !liveNode(facts, host.node.name)) return [];
  const etcd = isControlPlane(host.node) ? ", in place of its old etcd member" : "";
  return [`has been reinstalled or reset, and will join again${etcd}`];
}

function memberNotices(site: Site, facts: Facts, host: HostFacts): string[] {
  const node = liveNode(facts, host.node.name);
  return [
    ...Object.keys(hostSteps(site, host.node)).flatMap((step) =>
      host.records[step] ? [] : [`the record of its ${step} step is missing`],
    ),
    ...(hasLostItsNode(facts, host) ? ["its Node was deleted"] : []),
    ...(node && !node.ready ? ["its Node is not Ready"] : []),
    ...(isControlPlane(host.node) && !host.cluster ? ["its API server is not ready"] : []),
    ...describeVersions(site, host),
    ...(renews(site, facts, host) ? ["its certificates will be renewed, and its control plane restarted"] : []),
  ];
}

function noticesOf(site: Site, facts: Facts, host: HostFacts | undefined, cost: Cost | undefined): string[] {
  if (!host) return [];
  const steps = HOST_STEPS.filter((step) => step !== "membership" || !needsToJoin(host));
  return [
    ...steps.flatMap((step) => driftOf(host, step)),
    ...(cost ? [...memberNotices(site, facts, host), ...describeCost(cost)] : joinNotices(site, facts, host)),
  ];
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
  return [...planes, ...workers(site)].map((node) => ({
    node,
    runs: runsOf(site, facts, node, stagedImages.length > 0, nonce),
    stagedImages,
    after: chain[node.name] ?? [],
    drained: costs.get(node.name)?.drain ?? false,
    notices: noticesOf(site, facts, hostOf(facts, node.name), costs.get(node.name)),
  }));
}
