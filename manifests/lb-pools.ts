import type { LoadBalancerSettings } from "../config/site";
import { GATEWAY } from "./gateway";
import type { KubernetesObject } from "./object";

export interface LbPoolsSettings {
  /** For any Service of type LoadBalancer. */
  readonly general?: LoadBalancerSettings;
  /** Kept for the shared Gateway, so that no other Service can take it first. */
  readonly gatewayAddress?: string;
}

// Cilium's labels on a Gateway's Service would also match a Gateway of the same name in a team's namespace.
const GATEWAY_SERVICE = {
  "io.kubernetes.service.namespace": GATEWAY.namespace,
  "io.kubernetes.service.name": `cilium-gateway-${GATEWAY.name}`,
};

function pool(name: string, spec: KubernetesObject["spec"]): KubernetesObject {
  return { apiVersion: "cilium.io/v2", kind: "CiliumLoadBalancerIPPool", metadata: { name }, spec };
}

export function lbPools({ general, gatewayAddress }: LbPoolsSettings): KubernetesObject[] {
  const reserved = {
    blocks: [{ start: gatewayAddress, stop: gatewayAddress }],
    serviceSelector: { matchLabels: GATEWAY_SERVICE },
  };
  return [
    ...(general ? [pool("lan-pool", { blocks: [{ start: general.start, stop: general.stop }] })] : []),
    ...(gatewayAddress ? [pool("gateway-pool", reserved)] : []),
  ];
}
