import { groupBy } from "../../../lib/collections";
import type { Snapshot } from "../observe/snapshot";
import { appProblems } from "./apps";
import { controlPlaneProblems } from "./control-plane";
import { gpuProblems } from "./gpu";
import { hostProblems } from "./hosts";
import { watchedLayers } from "./layers";
import { networkProblems } from "./network";
import { type Cause, firstCauses, type Problem } from "./problem";
import { workloadsProblems } from "./workloads";

export function diagnose(snapshot: Snapshot): Cause[] {
  const { site, cluster } = snapshot;
  return firstCauses([
    ...hostProblems(snapshot),
    ...controlPlaneProblems(snapshot),
    ...(cluster ? workloadsProblems(snapshot, cluster) : []),
    ...(cluster
      ? [...networkProblems(site, cluster), ...gpuProblems(snapshot, cluster), ...appProblems(snapshot, cluster)]
      : []),
  ]);
}

function everyProblem(causes: readonly Cause[]): Problem[] {
  return causes.flatMap((cause) => [cause, ...cause.consequences]);
}

export interface LayerState {
  readonly name: string;
  readonly state: "ok" | "failing" | "unknown";
}

export function layerStates({ site, cluster }: Snapshot, causes: readonly Cause[]): LayerState[] {
  const broken = everyProblem(causes).flatMap(({ subject, warning }) => (warning ? [] : [subject]));
  return watchedLayers(site).map(({ name, subjects }) => {
    if (!cluster) return { name, state: "unknown" };
    return { name, state: subjects.some((subject) => broken.includes(subject)) ? "failing" : "ok" };
  });
}

/** The same fault on several nodes is told once. */
export interface Told {
  readonly subject: string;
  readonly nodes: readonly string[];
  readonly found: string;
  readonly remedy: string;
  readonly warning: boolean;
  readonly consequences: readonly string[];
}

export function placed(nodes: readonly string[], found: string): string {
  return nodes.length > 0 ? `${nodes.join(", ")}: ${found}` : found;
}

export function tell(causes: readonly Cause[]): Told[] {
  const alike = groupBy(causes, ({ subject, found, warning }) => JSON.stringify([subject, found, warning]));
  return [...alike.values()].map((group) => {
    const [{ subject, found, remedy, warning = false }] = group;
    const following = [...new Set(group.flatMap(({ consequences }) => consequences))];
    const consequences = [...new Set(following.map((each) => placed(each.node ? [each.node] : [], each.found)))];
    return { subject, nodes: group.flatMap(({ node }) => node ?? []), found, remedy, warning, consequences };
  });
}
