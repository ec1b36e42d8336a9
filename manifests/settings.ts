// Each layer's own settings, from the site. Each function gives undefined when its layer is off.
import { namespaceOf, sshServiceName } from "../config/apps/names";
import { type HostnameOwners, hostnameOwners, type SiteNames, siteNames } from "../config/apps/ownership";
import { fixedAddresses } from "../config/apps/workspace-problems";
import { INFRASTRUCTURE_NAMESPACES } from "../config/layers";
import { isReserved } from "../config/nodes/scheduling";
import { pluginRdmaNodes, tolerationsFor } from "../config/placement";
import type { Site, SiteNode } from "../config/site";
import {
  connectXNodes,
  gatewayHosts,
  isControlPlane,
  memberNodes,
  mixedGpus,
  staticHosts,
  usesHami,
} from "../config/topology";
import { valueAt } from "../lib/merge";
import { type CoreDnsSettings, wildcardCovers } from "./coredns";
import type { SharedGatewaySettings } from "./gateway";
import type { HamiAdmissionSettings } from "./hami-admission";
import { interfacePatterns, type L2PolicySettings, type LbPoolsSettings } from "./load-balancer";
import type { NicClusterPolicySettings, SecondaryNetworksSettings } from "./network-operator";
import type { RdmaPluginSettings } from "./rdma-plugin";

export function coreDnsSettings(site: Site): CoreDnsSettings | undefined {
  if (!site.coreDns.enabled) return undefined;
  const wildcardDomain = site.apps.cluster.gateway?.wildcardDns ? site.gateway?.domain : undefined;
  // Listing a name that the wildcard covers would restart CoreDNS for nothing.
  const isCovered = (name: string): boolean => wildcardDomain !== undefined && wildcardCovers(wildcardDomain, name);
  const gateway = gatewayHosts(site).map((entry) => ({
    ...entry,
    names: entry.names.filter((name) => !isCovered(name)),
  }));
  const hosts = [...staticHosts(site), ...gateway];
  return { dnsDomain: site.cluster.dnsDomain, hosts, dnsServers: site.network.dnsServers, wildcardDomain };
}

export function lbPoolsSettings({ loadBalancer, gateway, apps }: Site): LbPoolsSettings | undefined {
  const fixed = apps.workspaces.flatMap((workspace) =>
    fixedAddresses(workspace).map((address, ordinal) => ({
      address,
      namespace: namespaceOf(workspace),
      name: sshServiceName(workspace, ordinal),
    })),
  );
  return loadBalancer || gateway ? { general: loadBalancer, gatewayAddress: gateway?.address, fixed } : undefined;
}

/**
 * `observed` are the interfaces that hold the nodes' addresses, and `kept` the patterns for nodes that were not asked.
 * They count only where the site names no pattern.
 */
export function l2PolicySettings(
  { l2 }: Site,
  observed: readonly string[] = [],
  kept: readonly string[] = [],
): L2PolicySettings | undefined {
  if (!l2.enabled) return undefined;
  const added = interfacePatterns(observed).filter((pattern) => !kept.includes(pattern));
  const interfaces = l2.interfaces.length > 0 ? l2.interfaces : [...kept, ...added];
  return { nodeSelector: l2.nodeSelector, interfaces };
}

/** The operator takes one list for all nodes. */
function connectXInterfaces(nodes: readonly SiteNode[]): string[] {
  const lists = nodes.map((node) => node.rdma?.interfaces ?? []);
  return lists.some((names) => names.length === 0) ? [] : [...new Set(lists.flat())].sort();
}

export function nicClusterPolicySettings(site: Site): NicClusterPolicySettings | undefined {
  if (!site.networkOperator.enabled) return undefined;
  const attached = site.networkOperator.secondaryNetworks.flatMap((network) => network.nodes);
  const runsWorkloads = (node: SiteNode): boolean =>
    !isControlPlane(node) ||
    !isReserved(node, memberNodes(site)) ||
    Boolean(node.gpu ?? node.rdma) ||
    attached.includes(node.name);
  const { resourceName, maxPods, connectXDriver } = site.rdma;
  const nodes = connectXNodes(site);
  const driverVersion = connectXDriver.enabled ? connectXDriver.version : undefined;
  return {
    operatorVersion: site.versions.networkOperator,
    tolerations: tolerationsFor(memberNodes(site).filter(runsWorkloads)),
    ...(nodes.length > 0 && {
      connectX: { resourceName, maxPods, interfaces: connectXInterfaces(nodes), driverVersion },
    }),
  };
}

export function secondaryNetworksSettings({ networkOperator }: Site): SecondaryNetworksSettings | undefined {
  const { enabled, secondaryNetworks: networks } = networkOperator;
  return enabled && networks.length > 0 ? { networks } : undefined;
}

export function rdmaPluginSettings(site: Site): RdmaPluginSettings | undefined {
  const { resourceName, maxPods } = site.rdma;
  const nodes = pluginRdmaNodes(site).flatMap(({ name, rdma }) => (rdma ? [{ name, ...rdma }] : []));
  if (nodes.length === 0) return undefined;
  return { operatorVersion: site.versions.networkOperator, resourceName, maxPods, nodes };
}

export function hamiAdmissionSettings(site: Site): HamiAdmissionSettings | undefined {
  if (!usesHami(site)) return undefined;
  const own = valueAt(site.gpu.hami.values, ["scheduler", "admissionWebhook", "whitelistNamespaces"]);
  const { schedulerName } = site.gpu.hami.values;
  const mixed = mixedGpus(site);
  return {
    exemptNamespaces: Array.isArray(own) ? own.map(String) : INFRASTRUCTURE_NAMESPACES,
    ...(typeof schedulerName === "string" && { schedulerName }),
    ...(mixed && { mixed }),
  };
}

export function issuerAdmissionSettings(site: Site): SiteNames | undefined {
  return site.certManager.enabled ? siteNames(site) : undefined;
}

export function hostnameAdmissionSettings(site: Site): HostnameOwners | undefined {
  return hostnameOwners(site);
}

export function gatewaySettings(site: Site): SharedGatewaySettings | undefined {
  return site.gateway;
}
