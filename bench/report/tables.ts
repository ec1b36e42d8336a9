import Table from "cli-table3";
import type { Step } from "../observe/steps";
import { figure, type Result } from "./results";

function table(head: string[], rows: readonly string[][]): string {
  const drawn = new Table({ head, style: { head: [], border: [], compact: true } });
  drawn.push(...rows);
  return drawn.toString();
}

export function resultTable(results: readonly Result[]): string {
  const rows = results.map(({ name, unit, median, runs, ratio, target = "", met }) => [
    name,
    figure(median, unit),
    runs.map((run) => figure(run, "")).join("  "),
    ratio ? `${ratio.value.toFixed(2)} ${ratio.of}` : "",
    target,
    met === undefined ? "" : met ? "met" : "MISSED",
  ]);
  const notes = results.flatMap(({ name, notes: own }) => own.map((note) => `${name}: ${note}`));
  return [table(["Measure", "Median", "Runs", "Ratio", "Target", ""], rows), ...notes].join("\n");
}

/** Components do no work of their own. */
export function timeline(steps: readonly Step[]): string {
  const rows = steps
    .filter(({ type }) => !type.startsWith("gpuplane:"))
    .map(({ name, type, op, start, end }) => [
      start.toFixed(1),
      end?.toFixed(1) ?? "",
      end === undefined ? "" : (end - start).toFixed(1),
      op,
      name,
      type.slice(type.lastIndexOf(":") + 1),
    ]);
  return table(["Start", "End", "Took", "Operation", "Resource", "Type"], rows);
}
