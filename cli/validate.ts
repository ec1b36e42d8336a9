import { nameList } from "../config/name-list";
import type { Site } from "../config/site";
import { controlPlanes, gpuNodes, workers } from "../config/topology";

function count(items: readonly unknown[], noun: string): string {
  return `${items.length} ${noun}${items.length === 1 ? "" : "s"}`;
}

function names(nodes: Site["nodes"]): string {
  return nameList(nodes.map((node) => node.name));
}

/** Says which layers are on, since many follow from other keys. */
export function summary(site: Site): string {
  const layers = Object.entries({
    coreDns: site.coreDns.enabled,
    gatewayApi: site.gatewayApi.enabled,
    cilium: site.cilium.enabled,
    loadBalancer: site.loadBalancer !== undefined,
    l2: site.l2.enabled,
    [site.gpu.enabled ? `gpu (${site.gpu.mode})` : "gpu"]: site.gpu.enabled,
    networkOperator: site.networkOperator.enabled,
    rdma: site.rdma.enabled,
    certManager: site.certManager.enabled,
    gateway: site.gateway !== undefined,
  });
  const lists = {
    "Layers on": layers
      .filter(([, on]) => on)
      .map(([name]) => name)
      .join(", "),
    "Layers off": layers
      .filter(([, on]) => !on)
      .map(([name]) => name)
      .join(", "),
    Offline: names(site.offlineNodes),
    Held: names(site.nodes.filter((node) => node.hold)),
    Leaving: names(site.leavingNodes),
  };
  const nodes = `${count(controlPlanes(site), "control plane")} and ${count(workers(site), "worker")}`;
  return [
    `The stack file is valid. Cluster ${site.cluster.name}: Kubernetes ${site.versions.kubernetes} on ${nodes}, ${gpuNodes(site).length} with GPUs.`,
    ...Object.entries(lists).flatMap(([title, items]) => (items ? [`${title}: ${items}`] : [])),
  ].join("\n");
}
