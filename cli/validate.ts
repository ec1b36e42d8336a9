import { LAYER_KEYS, type LayerKey, layersOf } from "../config/layers";
import { nodesWithClosedGpus } from "../config/nodes/scheduling";
import type { Site } from "../config/site";
import { controlPlanes, gpuModes, gpuNodes, mixedGpus, workers } from "../config/topology";
import { nameList } from "../lib/lists";

function count(items: readonly unknown[], noun: string): string {
  return `${items.length} ${noun}${items.length === 1 ? "" : "s"}`;
}

function names(nodes: Site["nodes"]): string {
  return nameList(nodes.map((node) => node.name));
}

/** Says which layers are on, since many follow from other keys. */
export function summary(site: Site): string {
  const on = layersOf(site);
  const label = (key: LayerKey): string => (key === "gpu" ? `gpu (${gpuModes(site).join(" and ")})` : key);
  const byMode = Object.entries(mixedGpus(site)?.nodes ?? {});
  const lists = {
    "Layers on": LAYER_KEYS.filter((key) => on[key])
      .map(label)
      .join(", "),
    "Layers off": LAYER_KEYS.filter((key) => !on[key]).join(", "),
    "GPU modes": byMode.map(([mode, all]) => `${mode} on ${nameList(all)}`).join("; "),
    Offline: names(site.offlineNodes),
    Held: names(site.nodes.filter((node) => node.hold)),
    "GPUs closed to ordinary pods, for want of `schedulable: true`": names(nodesWithClosedGpus(site)),
    Leaving: names(site.leavingNodes),
  };
  const nodes = `${count(controlPlanes(site), "control plane")} and ${count(workers(site), "worker")}`;
  return [
    `The stack file is valid. Cluster ${site.cluster.name}: Kubernetes ${site.versions.kubernetes} on ${nodes}, ${gpuNodes(site).length} with GPUs.`,
    ...Object.entries(lists).flatMap(([title, items]) => (items ? [`${title}: ${items}`] : [])),
  ].join("\n");
}
