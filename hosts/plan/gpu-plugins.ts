import { HAMI_PLUGIN_LABEL, NVIDIA_PLUGIN_LABEL } from "../../config/placement";
import type { Site } from "../../config/site";
import { gpuNodes } from "../../config/topology";
import type { ClusterFacts, NodeFacts } from "../survey/facts";

type Mode = Site["gpu"]["mode"];

/**
 * The device plugins that a node's labels let in. NVIDIA's label alone says nothing: the GPU Operator erases ours from a
 * node on which NFD has yet to find a GPU, and then sets it to true, whether or not its plugin is on.
 */
export function pluginsOf({ labels }: NodeFacts, { hasNvidiaPlugin }: ClusterFacts): Mode[] {
  return [
    ...(labels[HAMI_PLUGIN_LABEL.key] === HAMI_PLUGIN_LABEL.value ? (["hami"] as const) : []),
    ...(hasNvidiaPlugin && labels[NVIDIA_PLUGIN_LABEL.key] === NVIDIA_PLUGIN_LABEL.value ? (["whole"] as const) : []),
  ];
}

/** The GPU nodes whose labels do not hand them to the wanted plugin alone. */
export function mislabelledGpuNodes(site: Site, cluster: ClusterFacts): NodeFacts[] {
  const names = new Set(gpuNodes(site).map((node) => node.name));
  return cluster.nodes.filter((node) => names.has(node.name) && pluginsOf(node, cluster).join() !== site.gpu.mode);
}

export function describePluginChanges(site: Site, cluster: ClusterFacts): string[] {
  return mislabelledGpuNodes(site, cluster).map(
    ({ name }) => `${name}: its GPUs will go to the plugin of mode ${site.gpu.mode}`,
  );
}
