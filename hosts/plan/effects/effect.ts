import type { Part } from "../../../config/changes/costs";
import type { ClusterFacts, PodFacts } from "../../survey/facts";

/** One thing that a run does to what is running. */
export interface Effect {
  /** Ties it to the edits that have this among their costs. */
  readonly part: Part;
  readonly verb: "restarts" | "may restart" | "drains" | "evicts from" | "removes" | "stops" | "may cut off" | "takes";
  /** A service, a node, or a workload as `namespace/name`. */
  readonly what: string;
  /** Where the service runs, or the node that is meant. */
  readonly node?: string;
  /** The workspace or the add-on. */
  readonly item?: string;
  /** Those that end, or whose work may. */
  readonly pods: readonly PodFacts[];
}

export function podsOf({ pods }: ClusterFacts, workload: string): PodFacts[] {
  return pods.filter((pod) => pod.workload === workload && pod.node);
}

/** Nothing, where the workload has no pod. */
export function onWorkload(cluster: ClusterFacts, part: Part, verb: Effect["verb"], what: string): Effect[] {
  const pods = podsOf(cluster, what);
  return pods.length > 0 ? [{ part, verb, what, pods }] : [];
}

/** The workloads that have pods there. */
export function workloadsIn({ pods }: ClusterFacts, namespace: string): string[] {
  return [...new Set(pods.flatMap(({ workload }) => (workload?.startsWith(`${namespace}/`) ? [workload] : [])))];
}
