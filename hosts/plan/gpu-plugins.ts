import { GPU_MODE_LABEL, type GpuMode } from "../../config/gpu-modes";
import { HAMI_PLUGIN_LABEL, NVIDIA_PLUGIN_LABEL } from "../../config/placement";
import type { Site } from "../../config/site";
import { gpuModeOf, gpuModes, gpuNodes, usesHami } from "../../config/topology";
import type { ClusterFacts, NodeFacts } from "../survey/facts";

/**
 * The device plugins that a node's labels let in. NVIDIA's label alone says nothing: the GPU Operator erases ours from a
 * node on which NFD has yet to find a GPU, and then sets it to true, whether or not its plugin is on.
 */
function pluginsOf({ labels }: NodeFacts, { hasNvidiaPlugin }: ClusterFacts): GpuMode[] {
  return [
    ...(labels[HAMI_PLUGIN_LABEL.key] === HAMI_PLUGIN_LABEL.value ? (["hami"] as const) : []),
    ...(hasNvidiaPlugin && labels[NVIDIA_PLUGIN_LABEL.key] === NVIDIA_PLUGIN_LABEL.value ? (["whole"] as const) : []),
  ];
}

export interface Mislabelled {
  readonly node: NodeFacts;
  readonly wanted: GpuMode;
  /** Those that may run there now. */
  readonly plugins: readonly GpuMode[];
}

/** The GPU nodes whose labels do not hand them to the wanted plugin alone, or do not tell their mode. */
export function mislabelledGpuNodes(site: Site, cluster: ClusterFacts): Mislabelled[] {
  const modes = new Map(gpuNodes(site).map((node) => [node.name, gpuModeOf(site, node)]));
  const isMixed = gpuModes(site).length > 1;
  return cluster.nodes.flatMap((node) => {
    const [wanted, told, letIn] = [modes.get(node.name), node.labels[GPU_MODE_LABEL], pluginsOf(node, cluster)];
    if (!wanted || (letIn.join() === wanted && told === (isMixed ? wanted : undefined))) return [];
    // A mixed cluster's policy keeps NVIDIA's plugin off such a node, whatever the operator has made of its label.
    return [{ node, wanted, plugins: told === "hami" ? letIn.filter((mode) => mode === "hami") : letIn }];
  });
}

/** Those of them that get another plugin. */
export function switchingGpuNodes(site: Site, cluster: ClusterFacts): Mislabelled[] {
  return mislabelledGpuNodes(site, cluster).filter(({ wanted, plugins }) => plugins.join() !== wanted);
}

export function describePluginChanges(site: Site, cluster: ClusterFacts): string[] {
  const keepsHami = usesHami(site);
  return switchingGpuNodes(site, cluster).map(({ node, wanted, plugins }) => {
    const restart =
      keepsHami && wanted === "whole" && plugins.includes("hami") ? ", and HAMi's scheduler will restart" : "";
    return `${node.name}: its GPUs will go to the plugin of mode ${wanted}${restart}`;
  });
}
