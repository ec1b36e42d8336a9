import { z } from "zod";
import { byName, sortKeys } from "../../lib/collections";
import { parseJson } from "../../lib/merge";
import { GPU_MODE_LABEL, HOSTNAME_LABEL } from "../gpu-modes";
import { gpuModesOn, layersOn } from "../layer-settings";
import { isReserved } from "../nodes/scheduling";
import { CONTROL_PLANE_ROLE } from "../placement";
import { type DraftNode, entries, presentNodes } from "../rules/rule";
import type { Draft } from "../schema";
import * as is from "../schema/formats";

export const GPU_MODEL_LABEL = "gpuplane.io/gpu-model";

/** The most MiB that any card of a model has, for when no host can be asked. */
const CARD_MEMORY: Readonly<Record<string, number>> = {
  a100: 81_920,
  b200: 196_608,
  b300: 294_912,
  h100: 98_304,
  h200: 144_384,
  l4: 24_576,
  l40: 49_152,
  l40s: 49_152,
};

const count = is.integer(1, Number.MAX_SAFE_INTEGER).optional();

const node = z.object({
  name: is.nodeName,
  address: is.address.optional(),
  labels: is.labels,
  /** The keys of those that keep pods off. */
  taints: is.list(is.qualifiedName).default([]),
  cpus: z.number().optional(),
  memoryBytes: count,
  gpu: z.object({ model: z.string(), cards: count, memoryMiB: count }).optional(),
  rdma: is.flag.default(false),
});

/** Unknown keys are let through: a newer cluster's stack may have written it. */
export const clusterProfile = z.object({
  /** `hami` in a mixed cluster too, whose nodes' labels tell their modes. */
  gpuMode: is.oneOf("none", "whole", "hami"),
  /** Empty where they are not known, and then nothing is judged by them. */
  nodes: is.list(node).default([]),
  loadBalancer: z.object({ start: is.address, stop: is.address }).optional(),
  /** For a workspace that names none. */
  storageClass: is.hostname.optional(),
  localClass: is.hostname.optional(),
  rdmaResource: is.qualifiedName.optional(),
  gateway: z
    .object({
      domain: is.hostname,
      /** The whole names that pods resolve and the certificate covers. */
      hostnames: is.list(is.hostname).default([]),
      /** Pods resolve any `NAME.<domain>`. */
      wildcardDns: is.flag.default(false),
    })
    .optional(),
});

/** What a workspace or a route is judged against. The stack exports it for teams' own stacks. */
export type ClusterProfile = z.output<typeof clusterProfile>;
export type NodeProfile = ClusterProfile["nodes"][number];

const PACKED = "data:application/json;base64,";

/** One line. After a failed run Pulumi prints every output below the error, and spreads out a mapping or a text of JSON. */
export function packProfile(profile: ClusterProfile): string {
  return PACKED + Buffer.from(JSON.stringify(profile)).toString("base64");
}

/** The state of 0.1.0 holds the mapping itself. */
export function unpackProfile(given: unknown): unknown {
  if (typeof given !== "string" || !given.startsWith(PACKED)) return given;
  return parseJson(Buffer.from(given.slice(PACKED.length), "base64")) ?? given;
}

export function oversubscribesGpuMemory(hamiValues: unknown): boolean {
  return /memoryScaling/i.test(JSON.stringify(hamiValues ?? {}));
}

function nodeProfiles(stack: Draft): NodeProfile[] {
  const nodes = presentNodes(stack).sort(byName);
  const isMixed = layersOn(stack).gpu && gpuModesOn(stack).length > 1;
  const cardMemory = (model: string): number | undefined =>
    oversubscribesGpuMemory(stack.gpu?.hami?.values) ? undefined : CARD_MEMORY[model.toLowerCase()];

  return nodes.map(({ name = "", address, role, gpu, rdma, labels, taints, schedulable }: DraftNode) => ({
    name,
    address,
    labels: {
      [HOSTNAME_LABEL]: name,
      [role === "worker" ? "node-role.kubernetes.io/worker" : CONTROL_PLANE_ROLE]: "",
      ...(gpu?.model && { [GPU_MODEL_LABEL]: gpu.model }),
      ...sortKeys({ ...(labels as Record<string, string>) }),
      ...(gpu && isMixed && { [GPU_MODE_LABEL]: gpu.mode ?? stack.gpu?.mode }),
    },
    taints: [
      ...(isReserved({ role, schedulable }, nodes) ? [CONTROL_PLANE_ROLE] : []),
      ...entries(taints).flatMap(([, { key, effect }]) => (key && effect !== "PreferNoSchedule" ? [key] : [])),
    ],
    ...(gpu?.model && { gpu: { model: gpu.model, memoryMiB: cardMemory(gpu.model) } }),
    rdma: rdma !== undefined,
  }));
}

export function profileOf(stack: Draft): ClusterProfile {
  const on = layersOn(stack);
  const { start, stop } = stack.loadBalancer ?? {};
  const domain = stack.gateway?.domain;
  const local = stack.storage?.local;
  const storage = stack.storage?.nfs ?? local;
  return {
    gpuMode: on.gpu ? (gpuModesOn(stack)[0] ?? "whole") : "none",
    nodes: nodeProfiles(stack),
    ...(on.loadBalancer && start && stop && { loadBalancer: { start, stop } }),
    ...(storage && { storageClass: storage.className }),
    ...(local && { localClass: local.className }),
    ...(on.rdma && { rdmaResource: `rdma/${stack.rdma?.resourceName}` }),
    ...(on.gateway &&
      domain && {
        gateway: {
          domain,
          hostnames: entries(stack.gateway?.hostnames).map(([, name]) => name),
          wildcardDns: on.coreDns && stack.network?.dnsServers?.length === 0,
        },
      }),
  };
}
