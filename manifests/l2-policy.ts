import type { KubernetesObject } from "./object";

export interface L2PolicySettings {
  /** Empty for every node. */
  readonly nodeSelector: Readonly<Record<string, string>>;
  /** Regular expressions. */
  readonly interfaces: readonly string[];
}

/** Patterns that match exactly these interfaces: `bond0.40` must not match `bond0140`, nor `eno1` match `eno10`. */
export function interfacePatterns(names: readonly string[]): string[] {
  return [...new Set(names)].sort().map((name) => `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`);
}

export function l2Policy({ nodeSelector, interfaces }: L2PolicySettings): KubernetesObject {
  return {
    apiVersion: "cilium.io/v2alpha1",
    kind: "CiliumL2AnnouncementPolicy",
    metadata: { name: "lan-announcements" },
    spec: {
      // Not externalIPs: whoever can create a Service could then claim any address on the network.
      loadBalancerIPs: true,
      interfaces,
      ...(Object.keys(nodeSelector).length > 0 && { nodeSelector: { matchLabels: nodeSelector } }),
    },
  };
}

/** In Cilium's namespace. Its holder answers ARP for the Service, and nothing else shows that anybody does. */
export function announcementLease(service: { readonly namespace?: string; readonly name: string }): string {
  return `cilium-l2announce-${service.namespace}-${service.name}`;
}
