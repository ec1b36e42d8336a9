import { groupBy } from "../../../config/group-by";
import { few } from "../lists";
import type { GpuUse, NodeSummary } from "./summary";

const MOST_UNFOLDED = 8;

function gpuText(uses: readonly GpuUse[]): string {
  const [first] = uses;
  if (!first) return "";
  const sum = (field: "cards" | "used" | "offered"): number => uses.reduce((all, each) => all + (each[field] ?? 0), 0);
  const use = `${sum("used")} of ${sum("offered")} ${first.unit} in use`;
  return first.unit === "slices" && sum("cards") ? `${sum("cards")} cards, ${use}` : use;
}

function row(nodes: readonly [NodeSummary, ...NodeSummary[]]): string[] {
  const [{ role, state, kubelet = "-", runtime = "-" }] = nodes;
  const name = state === "Ready" && nodes.length > 1 ? `${nodes.length} nodes` : few(nodes.map((node) => node.name));
  return [name, role, state, kubelet, runtime, gpuText(nodes.flatMap(({ gpu }) => gpu ?? []))];
}

/** On a large cluster, workers with the same state and versions share a row. */
export function nodeRows(nodes: readonly NodeSummary[], all: boolean): string[][] {
  const folds = !all && nodes.length > MOST_UNFOLDED;
  const likeness = ({ name, role, state, kubelet, runtime }: NodeSummary): string =>
    folds && role === "worker" ? JSON.stringify([state, kubelet, runtime]) : name;
  return [["NODE", "ROLE", "STATE", "KUBELET", "RUNTIME", "GPUS"], ...[...groupBy(nodes, likeness).values()].map(row)];
}
