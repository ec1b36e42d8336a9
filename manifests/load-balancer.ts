import type { LoadBalancerSettings } from "../config/site";
import { toAddress, toNumber } from "../lib/ipv4";
import { GATEWAY_SERVICE } from "./gateway";
import type { KubernetesObject } from "./object";

export const [LAN_POOL, GATEWAY_POOL, L2_POLICY] = ["lan-pool", "gateway-pool", "lan-announcements"] as const;

interface Reservation {
  readonly address: string;
  readonly namespace: string;
  /** The Service's. */
  readonly name: string;
}

export interface LbPoolsSettings {
  /** For any Service of type LoadBalancer. */
  readonly general?: LoadBalancerSettings;
  /** Kept for the shared Gateway, so that no other Service can take it first. */
  readonly gatewayAddress?: string;
  /** Addresses within `general` that are kept for one Service each, for the same reason. */
  readonly fixed?: readonly Reservation[];
}

// Cilium's own labels on a Gateway's Service would also match a Gateway of the same name in a team's namespace.
const [NAMESPACE, NAME] = ["io.kubernetes.service.namespace", "io.kubernetes.service.name"];

function pool(name: string, spec: KubernetesObject["spec"]): KubernetesObject {
  return { apiVersion: "cilium.io/v2", kind: "CiliumLoadBalancerIPPool", metadata: { name }, spec };
}

/** Pools must not overlap. */
function blocksAround(range: LoadBalancerSettings, fixed: readonly Reservation[]): object[] {
  const holes = fixed.map(({ address }) => toNumber(address)).sort((a, b) => a - b);
  return [toNumber(range.start) - 1, ...holes].flatMap((before, index) => {
    const after = holes[index] ?? toNumber(range.stop) + 1;
    return after - before > 1 ? [{ start: toAddress(before + 1), stop: toAddress(after - 1) }] : [];
  });
}

/** It stays when it is empty: Pulumi deletes last, and until then it would overlap the general pool. */
function fixedPool(fixed: readonly Reservation[]): KubernetesObject {
  const among = (key: string, values: string[]): object => ({ key, operator: "In", values: [...new Set(values)] });
  const matchExpressions = [
    among(
      NAMESPACE,
      fixed.map(({ namespace }) => namespace),
    ),
    among(
      NAME,
      fixed.map(({ name }) => name),
    ),
  ];
  return pool("fixed-pool", {
    blocks: fixed.map(({ address }) => ({ start: address, stop: address })),
    ...(fixed.length > 0 && { serviceSelector: { matchExpressions } }),
  });
}

export function lbPools({ general, gatewayAddress, fixed }: LbPoolsSettings): KubernetesObject[] {
  const reserved = {
    blocks: [{ start: gatewayAddress, stop: gatewayAddress }],
    serviceSelector: { matchLabels: { [NAMESPACE]: GATEWAY_SERVICE.namespace, [NAME]: GATEWAY_SERVICE.name } },
  };
  return [
    ...(general ? [pool(LAN_POOL, { blocks: blocksAround(general, fixed ?? []) })] : []),
    ...(general && fixed ? [fixedPool(fixed)] : []),
    ...(gatewayAddress ? [pool(GATEWAY_POOL, reserved)] : []),
  ];
}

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
    metadata: { name: L2_POLICY },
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
