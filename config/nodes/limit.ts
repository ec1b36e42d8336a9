import { type Path, valueAt } from "../../lib/merge";
import { problem, type Problem } from "../problems";

export const MOST_NODES = 1000;

function lengthAt(root: unknown, path: Path): number {
  const list = valueAt(root, path);
  return Array.isArray(list) ? list.length : 0;
}

function sizeOfGroup(group: unknown, index: number): [Path, number] {
  const count = valueAt(group, ["run", "count"]);
  return typeof count === "number"
    ? [["nodeGroups", index, "run", "count"], Math.max(count - lengthAt(group, ["run", "skip"]), 0)]
    : [["nodeGroups", index, "members"], lengthAt(group, ["members"])];
}

/** Counts what is written without expanding or parsing it, and blames the largest part. */
export function tooManyNodes(raw: Record<string, unknown>): Problem | undefined {
  const groups: unknown[] = Array.isArray(raw.nodeGroups) ? raw.nodeGroups : [];
  const parts: [Path, number][] = [[["nodes"], lengthAt(raw, ["nodes"])], ...groups.map(sizeOfGroup)];
  const total = parts.reduce((sum, [, size]) => sum + size, 0);
  if (total <= MOST_NODES) return undefined;
  const [path, size] = parts.reduce((largest, each) => (each[1] > largest[1] ? each : largest));
  const found = size === total ? `this makes ${total} nodes` : `this makes ${size} of ${total} nodes`;
  const why = "Pulumi's time and memory grow with the square of that number.";
  const remedy = "Delete the entries of nodes that have left, or split the site into clusters with a stack each.";
  return problem(path, undefined, `${found}, and a stack holds at most ${MOST_NODES}. ${why} ${remedy}`);
}
