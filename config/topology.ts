import { byName } from "../lib/collections";
import { appHostnames } from "./apps";
import { type GpuMode, type MixedGpus, modeLabels, modesAmong } from "./gpu-modes";
import { mirrorHostEntries, registryHostEntries } from "./mirror";
import type { Site, SiteNode } from "./site";

export const API_PORT = 6443;
export const MELLANOX = "15b3";

export function isControlPlane(node: SiteNode): boolean {
  return node.role === "control-plane";
}

export function isLeaving(node: Partial<Pick<SiteNode, "state">> | undefined): boolean {
  return node?.state === "absent" || node?.state === "lost";
}

/** Offline nodes too. What is rendered from these stays the same while a node is away. */
export function memberNodes(site: Site): SiteNode[] {
  return [...site.nodes, ...site.offlineNodes].sort(byName);
}

export function listedNodes(site: Site): SiteNode[] {
  return [...memberNodes(site), ...site.leavingNodes];
}

export function controlPlanes(site: Site): SiteNode[] {
  return site.nodes.filter(isControlPlane);
}

export function workers(site: Site): SiteNode[] {
  return site.nodes.filter((node) => !isControlPlane(node));
}

export function gpuNodes(site: Site): SiteNode[] {
  return site.nodes.filter((node) => node.gpu !== undefined);
}

/** The nodes whose RDMA NIC the Network Operator serves. */
export function connectXNodes(site: Site): SiteNode[] {
  return site.rdma.enabled ? memberNodes(site).filter((node) => node.rdma?.vendor === MELLANOX) : [];
}

export function gpuModeOf(site: Site, node: SiteNode): GpuMode {
  return node.gpu?.mode ?? site.gpu.mode;
}

/** One, or both in a mixed cluster. */
export function gpuModes(site: Site): GpuMode[] {
  return modesAmong([...site.nodes, ...site.offlineNodes], site.gpu.mode);
}

export function usesHami(site: Site): boolean {
  return site.gpu.enabled && gpuModes(site).includes("hami");
}

export function runsHami(site: Site, node: SiteNode): boolean {
  return site.gpu.enabled && node.gpu !== undefined && gpuModeOf(site, node) === "hami";
}

/** Undefined where the cluster has one mode. */
export function mixedGpus(site: Site): MixedGpus | undefined {
  const labels = modeLabels(site.apps.cluster.nodes);
  const namesIn = (mode: GpuMode): string[] =>
    memberNodes(site).flatMap((node) => (node.gpu && gpuModeOf(site, node) === mode ? [node.name] : []));
  return labels && { nodes: { hami: namesIn("hami"), whole: namesIn("whole") }, labels };
}

export function apiEndpoint(site: Site): string {
  return `https://${site.cluster.apiAddress}:${API_PORT}`;
}

export interface HostEntry {
  readonly address: string;
  readonly names: readonly string[];
}

/** The names that must resolve without DNS, on hosts and in pods. */
export function hostEntries(site: Site): Record<"services" | "nodes" | "extra", HostEntry[]> {
  return {
    services: [
      ...mirrorHostEntries(site.mirror),
      ...registryHostEntries(site.registries),
      { address: site.cluster.apiAddress, names: [site.cluster.apiName] },
    ],
    nodes: memberNodes(site).map((node) => ({ address: node.address, names: [node.name] })),
    extra: Object.entries(site.network.extraHosts).map(([name, address]) => ({ address, names: [name] })),
  };
}

export function staticHosts(site: Site): HostEntry[] {
  return Object.values(hostEntries(site)).flat();
}

/** The Gateway's names, for CoreDNS and for clients. A hosts file knows no wildcard, so each is listed. */
export function gatewayHosts(site: Site): HostEntry[] {
  const { gateway } = site;
  if (!gateway) return [];
  const names = new Set([gateway.domain, ...gateway.hostnames, ...appHostnames(site)]);
  return [{ address: gateway.address, names: [...names] }];
}

export function hostsFileLine(entry: HostEntry): string {
  return [entry.address, ...entry.names].join(" ");
}
