// Which nodes have which GPU mode, and where a pod goes in a cluster that has both.
import { groupBy } from "../lib/collections";

export type GpuMode = "whole" | "hami";
type Labels = Readonly<Record<string, string>>;

/** On the GPU nodes of a mixed cluster, and on no others. */
export const GPU_MODE_LABEL = "gpuplane.io/gpu-mode";
export const HOSTNAME_LABEL = "kubernetes.io/hostname";
/** Tools write these into any pod, and choose no node by them. */
export const NEUTRAL_LABELS = ["kubernetes.io/os", "kubernetes.io/arch"];

/** The modes of the members' cards, `hami` first. Without any cards, the cluster's own. */
export function modesAmong(
  members: readonly ({ readonly gpu?: { readonly mode?: GpuMode } } | undefined)[],
  byDefault: GpuMode | undefined,
): GpuMode[] {
  const modes = members.flatMap((node) => (node?.gpu ? [node.gpu.mode ?? byDefault] : []));
  return (["hami", "whole"] as const).filter((mode) => (modes.length > 0 ? modes.includes(mode) : mode === byDefault));
}

/** For each mode and label, the values that GPU nodes of that mode have, and none of the other. */
export type ModeLabels = Readonly<Record<GpuMode, Readonly<Record<string, readonly string[]>>>>;

/** Undefined unless the cluster is mixed. */
export function modeLabels(nodes: readonly { readonly labels: Labels }[]): ModeLabels | undefined {
  if (!nodes.some(({ labels }) => GPU_MODE_LABEL in labels)) return undefined;
  const pairsOf = (mode: GpuMode): Map<string, [string, string]> =>
    new Map(
      nodes
        .filter(({ labels }) => labels[GPU_MODE_LABEL] === mode)
        .flatMap(({ labels }) => Object.entries(labels))
        .map((pair) => [pair.join("="), pair]),
    );
  const pairs = { hami: pairsOf("hami"), whole: pairsOf("whole") };
  const only = (mode: GpuMode, other: GpuMode): Record<string, string[]> => {
    const own = [...pairs[mode]].flatMap(([text, pair]) => (pairs[other].has(text) ? [] : [pair]));
    return Object.fromEntries([...groupBy(own, ([key]) => key)].map(([key, all]) => [key, all.map((pair) => pair[1])]));
  };
  return { hami: only("hami", "whole"), whole: only("whole", "hami") };
}

/**
 * Where a GPU pod goes; undefined if its selector leaves that open, for which it is refused.
 * manifests/mixed-gpus.ts says the same to the API server.
 */
export function modeForPod(labels: ModeLabels, nodeSelector: Labels, isSlice: boolean): GpuMode | undefined {
  const wanted = Object.entries(nodeSelector).filter(([key]) => !NEUTRAL_LABELS.includes(key));
  const confinedTo = (mode: GpuMode): boolean =>
    wanted.some(([key, value]) => Object.hasOwn(labels[mode], key) && labels[mode][key]?.includes(value));
  if (confinedTo("whole")) return "whole";
  return isSlice || wanted.length === 0 || confinedTo("hami") ? "hami" : undefined;
}

/** A cluster with GPU nodes in both modes. */
export interface MixedGpus {
  /** Offline nodes too. */
  readonly nodes: Readonly<Record<GpuMode, readonly string[]>>;
  readonly labels: ModeLabels;
}
