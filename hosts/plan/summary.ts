// What a preview says ahead of the resources: the user's edits, the drift, and all that the run will disturb.
import { costOfEdit } from "../../config/changes/costs";
import { describeEdit, type Edit, editsBetween } from "../../config/changes/edits";
import type { Site } from "../../config/site";
import { groupBy } from "../../lib/collections";
import { nameList } from "../../lib/lists";
import { differencesOf } from "../adoption/differences";
import { printable } from "../checks/format";
import type { Facts } from "../survey/facts";
import type { Effect } from "./effects";
import type { Plan } from "./index";
import { clusterOf } from "./members";

/** A group's edit is one for each member. */
const MOST_EDITS = 60;

/** Since the last run that finished. */
export function editsOf(site: Site, facts: Facts): Edit[] {
  const applied = clusterOf(facts)?.appliedSettings;
  return applied ? editsBetween(applied, site.settings) : [];
}

function describeAlike(effects: readonly [Effect, ...Effect[]]): string {
  const [{ verb, what, node }] = effects;
  const nodes = nameList([...new Set(effects.flatMap((effect) => effect.node ?? []))]);
  const pods = effects.flatMap((effect) => effect.pods);
  const subject = node === undefined ? what : what === node ? nodes : `${what} on ${nodes}`;
  if (pods.length === 0) return `${verb} ${subject}`;
  // A workload's pods go by its name, and those that somebody would miss by their own.
  const isPrecious = (pod: (typeof pods)[number]): boolean =>
    pod.usesGpu || !pod.hasController || Boolean(pod.workspace);
  if (pods.every((pod) => pod.workload === what && !isPrecious(pod)))
    return `${verb} ${what} on ${nameList([...new Set(pods.map((pod) => pod.node))].sort())}`;
  const names = pods.toSorted((a, b) => Number(isPrecious(b)) - Number(isPrecious(a))).map(({ name }) => name);
  return `${verb} ${subject}, which ${verb.startsWith("may") ? "concerns" : "ends"} ${nameList(names, ", ", 20)}`;
}

export function describeEffects(effects: readonly Effect[]): string[] {
  const alike = groupBy(effects, ({ verb, what, node }) => `${verb} ${what === node ? "" : what}`);
  return [...alike.values()].map(describeAlike);
}

/** Those that the table of costs lays at this edit's door. */
export function effectsOfEdit(edit: Edit, effects: readonly Effect[]): Effect[] {
  const { parts } = costOfEdit(edit.path);
  const [list] = edit.path;
  return effects.filter(
    ({ part, node, item }) =>
      parts.includes(part) &&
      (list !== "nodes" || node === undefined || node === edit.item || part === "containerd") &&
      (item === undefined || list === "rdma" || item === edit.item),
  );
}

function editLine(edit: Edit, effects: readonly Effect[]): string {
  const { kind, note } = costOfEdit(edit.path);
  const done = describeEffects(effectsOfEdit(edit, effects));
  const isAddition = edit.from === undefined && kind === "loses data";
  return [
    describeEdit(edit),
    ...(done.length > 0 ? done : ["restarts nothing"]),
    ...(note && !isAddition ? [note] : []),
  ].join("; ");
}

/** Empty where there is nothing to say. */
export function summary(site: Site, facts: Facts, plan: Plan, effects: readonly Effect[]): string {
  const edits = editsOf(site, facts);
  const cluster = clusterOf(facts);
  const sections: Record<string, readonly string[]> = {
    "Edits to the stack file": [
      ...(cluster && !cluster.appliedSettings && !facts.setup
        ? ["not known: no run has finished here that recorded its settings"]
        : []),
      ...edits.slice(0, MOST_EDITS).map((edit) => editLine(edit, effects)),
      ...(edits.length > MOST_EDITS ? [`and ${edits.length - MOST_EDITS} more`] : []),
    ],
    "The cluster is taken over, and differs from the stack file (now -> after)": differencesOf(site, facts),
    "Drift, which this run repairs": plan.drift,
    Planned: plan.notices,
    "In all, this run": [
      ...describeEffects(effects),
      ...(effects.some(({ what }) => what === "kube-apiserver")
        ? ["may restart any controller that loses its lease while an API server is away"]
        : []),
    ],
  };
  const blocks = Object.entries(sections).flatMap(([title, lines]) =>
    lines.length > 0 ? [[`${title}:`, ...lines].join("\n  ")] : [],
  );
  return printable(blocks.join("\n"));
}
