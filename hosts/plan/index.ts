import type { Site, SiteNode } from "../../config/site";
import { type AdoptionPlan, planAdoption } from "../adoption/plan";
import type { Run } from "../steps/run";
import { digestOf } from "../steps/step";
import type { Facts } from "../survey/facts";
import { type AwayPlan, type DeparturePlan, planAway, planDepartures } from "./departures";
import { type HostPlan, joinId, planHosts } from "./hosts";
import { UNSURVEYED } from "./intent";
import { type LayerPlan, planLayers } from "./layers";
import { adminNodeOf, hostOf, memberControlPlanes } from "./members";
import { type ObjectPlan, planObjects } from "./objects";
import { kubeconfigRun, planRoll, type RollPlan } from "./roll";

export type { AwayPlan, DeparturePlan, HostPlan, LayerPlan };

export interface Plan {
  /** Control planes first, in the order in which they join. */
  readonly hosts: readonly HostPlan[];
  /** The control planes that are members already. */
  readonly memberControlPlanes: readonly string[];
  /** The nodes that this run drains and puts back. */
  readonly drained: readonly string[];
  readonly adoption: AdoptionPlan;
  readonly roll: RollPlan;
  readonly away: readonly AwayPlan[];
  readonly departures: readonly DeparturePlan[];
  /** The control plane that runs the cluster's steps. */
  readonly adminNode: SiteNode;
  readonly kubeconfig: Run;
  /** Changes whenever a node joins. */
  readonly joins: Run;
  readonly layers: LayerPlan;
  readonly objects: ObjectPlan;
  /** The interfaces that hold the nodes' addresses; absent unless every host answered. */
  readonly interfaces?: readonly string[];
  /** What differs from the stack file for another reason than an edit. */
  readonly drift: readonly string[];
  readonly notices: readonly string[];
}

export interface PlanInputs {
  /** What every member pulls before anything changes. */
  readonly stagedImages?: readonly string[];
  /** Twelve hexadecimal digits, new for each run. */
  readonly nonce: string;
}

export function makePlan(site: Site, facts: Facts, inputs: PlanInputs): Plan {
  const { stagedImages = [], nonce } = inputs;
  const hosts = planHosts(site, facts, stagedImages, nonce);
  const departures = planDepartures(site, facts, nonce);
  const adoption = planAdoption(site, facts, nonce);
  const roll = planRoll(site, facts, nonce);
  const layers = planLayers(site, facts, nonce);
  const objects = planObjects(site, facts, nonce);
  const adminNode = adminNodeOf(site, facts);
  const interfaces = site.nodes.flatMap((node) => hostOf(facts, node.name)?.machine.interfaceName ?? []);
  const allAnswered = site.nodes.every((node) => hostOf(facts, node.name));
  const joins = hosts.map(({ runs }) => joinId(runs.membership)).sort();
  return {
    hosts,
    memberControlPlanes: memberControlPlanes(facts).map((host) => host.node.name),
    drained: hosts.filter(({ drained }) => drained).map(({ node }) => node.name),
    adoption,
    roll,
    away: planAway(site, facts),
    departures,
    adminNode,
    kubeconfig: kubeconfigRun(site, facts, hostOf(facts, adminNode.name), nonce),
    // Tied to the joins rather than to this run, so that a wait which failed is tried again.
    joins: allAnswered ? { revision: digestOf(joins) } : UNSURVEYED,
    layers,
    interfaces: allAnswered ? interfaces : undefined,
    objects,
    drift: [
      ...hosts.flatMap(({ node, drift }) => drift.map((each) => `${node.name}: ${each}`)),
      ...layers.drift,
      ...objects.drift,
    ],
    notices: [
      ...adoption.notices,
      ...[...hosts, ...departures].flatMap(({ node, notices }) => notices.map((notice) => `${node.name}: ${notice}`)),
      ...site.offlineNodes.map(({ name }) => `${name}: is offline, and is left alone`),
      ...roll.notices,
      ...layers.notices,
    ],
  };
}
