import { closest } from "fastest-levenshtein";
import type { Site } from "../../config/site";
import { listedNodes } from "../../config/topology";
import type { Finding } from "../../lib/finding";
import { MIRROR_CHECKS } from "../../mirror/finding";
import { REACH_CHECKS } from "../ssh/failure";
import { APP_CHECKS } from "./cluster/apps";
import { CLUSTER_CHECKS } from "./cluster/catalog";
import { HOST_CHECKS } from "./host/catalog";

const WAIVER_CHECK = "waiver";

/** Every id that a finding can have, with what the check demands. */
export const CHECKS: Readonly<Record<string, string>> = {
  ...REACH_CHECKS,
  ...HOST_CHECKS,
  ...MIRROR_CHECKS,
  ...CLUSTER_CHECKS,
  ...APP_CHECKS,
  [WAIVER_CHECK]: "Each entry of `checks.waive` names a check that can be waived, and a node that exists",
};

/** Without an answer from a host there is nothing to go on with, and the cluster's checks guard its data. */
function canBeWaived(id: string): boolean {
  return !(id in REACH_CHECKS || id.startsWith("cluster-") || id === WAIVER_CHECK);
}

/** Turns each waived refusal into a warning, and adds a refusal for each waiver that is itself wrong. */
export function applyWaivers(site: Site, findings: readonly Finding[]): Finding[] {
  const { waive } = site.checks;
  const [waivers, names] = [new Set(waive), new Set(listedNodes(site).map(({ name }) => name))];
  return [...waive.flatMap((each) => checkWaiver(names, each)), ...findings.flatMap((each) => apply(waivers, each))];
}

function apply(waivers: ReadonlySet<string>, finding: Finding): Finding[] {
  const { id, nodes } = finding;
  if (!canBeWaived(id)) return [finding];
  const waived: Finding = { ...finding, severity: "warn", waived: true };
  if (waivers.has(id)) return [waived];
  const excused = nodes.filter((node) => waivers.has(`${id}:${node}`));
  if (excused.length === 0) return [finding];
  const rest = nodes.filter((node) => !waivers.has(`${id}:${node}`));
  return [...(rest.length > 0 ? [{ ...finding, nodes: rest }] : []), { ...waived, nodes: excused }];
}

function checkWaiver(names: ReadonlySet<string>, waiver: string): Finding[] {
  const [id = "", node] = waiver.split(":");
  const refusal = (problem: string, remedy: string): Finding[] => [
    {
      id: WAIVER_CHECK,
      severity: "refuse",
      nodes: [],
      found: `checks.waive has "${waiver}", but ${problem}.`,
      why: "The entry would waive nothing.",
      remedy,
    },
  ];
  if (!Object.hasOwn(CHECKS, id)) {
    return refusal("no check has that id", `Did you mean "${closest(id, Object.keys(CHECKS).filter(canBeWaived))}"?`);
  }
  if (!canBeWaived(id))
    return refusal("that check cannot be waived", "Remove the entry, and repair what the check finds.");
  if (node !== undefined && !names.has(node)) {
    return refusal("no node has that name", `Did you mean "${id}:${closest(node, [...names])}"?`);
  }
  return [];
}

export { formatFindings, isRefusal } from "./format";
export { checkHosts } from "./host";
export type { SurveyedHost } from "./host/catalog";
