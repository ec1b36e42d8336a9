import { HAMI_PLUGIN_LABEL, NVIDIA_PLUGIN_LABEL } from "../../config/placement";
import type { Site } from "../../config/site";
import { gpuNodes } from "../../config/topology";
import type { ClusterFacts, NodeFacts } from "../survey/facts";

type Mode = Site["gpu"]["mode"];

/** The device plugins that a node's labels let in. */
export function pluginsOf({ labels }: NodeFacts): Mode[] {
  return [
    ...(labels[HAMI_PLUGIN_LABEL.key] === HAMI_PLUGIN_LABEL.value ? (["hami"] as const) : []),
    ...(labels[NVIDIA_PLUGIN_LABEL.key] === NVIDIA_PLUGIN_LABEL.value ? (["whole"] as const) : []),
  ];
}

/** The GPU nodes whose labels do not hand them to the wanted plugin alone. */
export function mislabelledGpuNodes(site: Site, cluster: ClusterFacts): NodeFacts[] {
  const names = new Set(gpuNodes(site).map((node) => node.name));
  return cluster.nodes.filter((node) => names.has(node.name) && pluginsOf(node).join() !== site.gpu.mode);
}
