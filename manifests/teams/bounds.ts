import { WORKSPACE_LABEL } from "../../config/apps/names";
import type { TeamSettings } from "../../config/apps/schema/team";
import { canonical, millicores, quantity } from "../../lib/quantity";
import type { KubernetesObject } from "../object";

export const BOUNDS_NAME = "gpuplane";
const MIB = 2 ** 20;

export const QUOTA_RESOURCES = {
  gpus: "requests.nvidia.com/gpu",
  gpuMemoryMiB: "requests.nvidia.com/gpumem",
  cpu: "requests.cpu",
  memory: "limits.memory",
} as const;

/** Only HAMi's scheduler reads this one. It also counts what the API cannot: shares in percent, and whole cards. */
const HAMI_MEMORY = "limits.nvidia.com/gpumem";

function hardLimits({ gpus, gpuMemoryMiB, cpu, memory }: TeamSettings["quota"]): Record<string, string> {
  const limits = {
    [QUOTA_RESOURCES.gpus]: gpus,
    [QUOTA_RESOURCES.gpuMemoryMiB]: gpuMemoryMiB,
    [HAMI_MEMORY]: gpuMemoryMiB,
    [QUOTA_RESOURCES.cpu]: cpu && millicores(cpu),
    [QUOTA_RESOURCES.memory]: memory,
  };
  return Object.fromEntries(
    Object.entries(limits).flatMap(([name, limit]) => (limit === undefined ? [] : [[name, canonical(String(limit))]])),
  );
}

/** A quota refuses any container that leaves out what it counts. Eight plain ones fit into the smallest. */
function defaults({ cpu = Infinity, memory }: TeamSettings["quota"]): object {
  const mebibytes = (most: number): string =>
    canonical(`${memory ? Math.min(most, Math.ceil(quantity(memory) / MIB / 8)) : most}Mi`);
  return {
    type: "Container",
    defaultRequest: { cpu: millicores(Math.min(0.1, Math.max(cpu / 8, 0.001))), memory: mebibytes(256) },
    ...(memory && { default: { memory: mebibytes(4096) } }),
  };
}

/** Cilium's own kind, because a NetworkPolicy cannot name the Gateway, or the world without the pods. */
function isolation(metadata: KubernetesObject["metadata"]): KubernetesObject {
  const logins = {
    endpointSelector: { matchExpressions: [{ key: WORKSPACE_LABEL, operator: "Exists" }] },
    // The node that announces the address passes a connection on under its own.
    ingress: [{ fromEntities: ["world", "remote-node"], toPorts: [{ ports: [{ port: "22", protocol: "TCP" }] }] }],
  };
  const inside = { endpointSelector: {}, ingress: [{ fromEndpoints: [{}] }, { fromEntities: ["ingress"] }] };
  return { apiVersion: "cilium.io/v2", kind: "CiliumNetworkPolicy", metadata, specs: [inside, logins] };
}

/** What holds for the team's pods, whoever makes them. */
export function teamBounds({ name: namespace, quota }: TeamSettings): KubernetesObject[] {
  const metadata = { name: BOUNDS_NAME, namespace };
  return [
    { apiVersion: "v1", kind: "ResourceQuota", metadata, spec: { hard: hardLimits(quota) } },
    { apiVersion: "v1", kind: "LimitRange", metadata, spec: { limits: [defaults(quota)] } },
    isolation(metadata),
  ];
}
