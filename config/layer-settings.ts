import { type GpuMode, modesAmong } from "./gpu-modes";
import { byKey, CHART_KEYS, type ChartKey, isOn, LAYER_KEYS, type LayerKey } from "./layers";
import type { Draft, Stack } from "./schema";
import { isLeaving, MELLANOX } from "./topology";

export const NEEDS = {
  loadBalancer: ["cilium"],
  l2: ["cilium"],
  gateway: ["cilium", "gatewayApi", "certManager"],
} as const satisfies Partial<Record<LayerKey, readonly LayerKey[]>>;

/** A written `enabled` stands. One that is left out follows the site's hardware and the layers it needs. */
export function layersOn(stack: Draft): Record<LayerKey, boolean> {
  const nodes = (stack.nodes ?? []).filter((node) => !isLeaving(node));
  const vendors = nodes.flatMap((node) => (node?.rdma ? [node.rdma.vendor] : []));
  const base = byKey(LAYER_KEYS, (key) => stack[key]?.enabled ?? true);
  const follow = (layer: keyof typeof NEEDS, wanted: boolean): boolean =>
    stack[layer]?.enabled ?? (wanted && NEEDS[layer].every((needed) => base[needed]));

  const loadBalancer = follow("loadBalancer", stack.loadBalancer !== undefined);
  const gateway = follow("gateway", stack.gateway !== undefined);
  const l2 = follow("l2", loadBalancer || gateway);
  const gpu = stack.gpu?.enabled ?? nodes.some((node) => node?.gpu !== undefined);
  const servesConnectX = vendors.includes(MELLANOX) && stack.rdma?.enabled !== false;
  const hasNetworks = Boolean(stack.networkOperator?.secondaryNetworks?.length);
  const networkOperator = stack.networkOperator?.enabled ?? (gpu || servesConnectX || hasNetworks);
  const rdma = stack.rdma?.enabled ?? vendors.some((vendor) => networkOperator || vendor !== MELLANOX);
  return { ...base, loadBalancer, gateway, l2, gpu, networkOperator, rdma };
}

/** As `gpuModes` gives them for a site. */
export function gpuModesOn(stack: Draft): GpuMode[] {
  const members = (stack.nodes ?? []).filter((node) => !isLeaving(node));
  return modesAmong(members, stack.gpu?.mode);
}

export function chartsOn(stack: Draft): ChartKey[] {
  const [on, modes] = [layersOn(stack), gpuModesOn(stack)];
  return CHART_KEYS.filter((key) => isOn(key, on, modes));
}

type Frozen<T> = T extends object ? { readonly [Key in keyof T]: Frozen<T[Key]> } : T;
/** A section whose addresses are needed while it is on. */
type Addressed<Key extends LayerKey> = Frozen<Required<Omit<NonNullable<Stack[Key]>, "enabled">>>;

export type LoadBalancerSettings = Addressed<"loadBalancer">;
/** A program may write these by hand, and those of 0.1.0 have no `owners`. */
export type GatewaySettings = Omit<Addressed<"gateway">, "owners"> & Partial<Pick<Addressed<"gateway">, "owners">>;
export type SecondaryNetwork = Frozen<Stack["networkOperator"]["secondaryNetworks"][number]>;

interface ConnectXDriver {
  readonly enabled: boolean;
  /** Whether the stack file says `enabled` itself. */
  readonly chosen: boolean;
  readonly version: string;
}

/** Its build needs the distribution's repositories, which a site with a mirror is unlikely to reach. */
function connectXDriverOf({ rdma, mirror }: Stack): ConnectXDriver {
  const { enabled, version } = rdma.connectXDriver;
  return { enabled: enabled ?? !(mirror.url ?? mirror.bundleUrl), chosen: enabled !== undefined, version };
}

/** The sections as the schema describes them, with `enabled` decided. The two with addresses are absent while they are off. */
export type LayerSettings = Frozen<{
  [Key in Exclude<LayerKey, "loadBalancer" | "gateway">]: Stack[Key] & { enabled: boolean };
}> & {
  readonly rdma: { readonly connectXDriver: ConnectXDriver };
  readonly loadBalancer?: LoadBalancerSettings;
  readonly gateway?: GatewaySettings;
  readonly podSecurity: Frozen<Stack["podSecurity"]>;
};

export function resolveLayers(stack: Stack): LayerSettings {
  const on = layersOn(stack);
  const sections = LAYER_KEYS.flatMap((key): [string, object][] => {
    if (key === "rdma") return [[key, { ...stack.rdma, enabled: on.rdma, connectXDriver: connectXDriverOf(stack) }]];
    if (key !== "loadBalancer" && key !== "gateway") return [[key, { ...stack[key], enabled: on[key] }]];
    const settings = Object.entries(stack[key] ?? {}).filter(([name]) => name !== "enabled");
    // A rule has seen to their addresses.
    return on[key] ? [[key, Object.fromEntries(settings)]] : [];
  });
  return { ...Object.fromEntries(sections), podSecurity: stack.podSecurity } as LayerSettings;
}
