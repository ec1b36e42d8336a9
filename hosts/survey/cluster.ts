import { z } from "zod";
import { quantity } from "../../config/quantity";
import { MANAGED_BY } from "../../config/issuer";
import { taintText } from "../node-marks";
import { GPU_LIMIT } from "../steps/drain";
import type { ClusterFacts, NodeFacts } from "./facts";
import { parseLayerFacts } from "./layers";
import type { Lines } from "./lines";

const version = z.object({ gitVersion: z.string() });

const nodeList = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ name: z.string(), labels: z.record(z.string(), z.string()).default({}) }),
      spec: z.object({
        taints: z.array(z.object({ key: z.string(), value: z.string().optional(), effect: z.string() })).default([]),
      }),
      status: z.object({
        conditions: z.array(z.object({ type: z.string(), status: z.string() })).default([]),
        nodeInfo: z.object({ kubeletVersion: z.string() }).optional(),
      }),
    }),
  ),
});

function parseNodes(json: string): NodeFacts[] {
  return nodeList.parse(JSON.parse(json)).items.map(({ metadata, spec, status }) => ({
    name: metadata.name,
    kubeletVersion: status.nodeInfo?.kubeletVersion ?? "",
    labels: metadata.labels,
    taints: spec.taints.map(taintText),
    ready: status.conditions.some((condition) => condition.type === "Ready" && condition.status === "True"),
  }));
}

function table(text: string, separator: string): string[][] {
  return text.split("\n").flatMap((line) => (line ? [line.split(separator)] : []));
}

export function parseApiVersion(lines: Lines): string {
  return version.parse(JSON.parse(lines.answer("version"))).gitVersion;
}

/** Undefined unless every question was answered. */
export function parseCluster(lines: Lines): ClusterFacts | undefined {
  if (lines.value("cluster") !== "complete") return undefined;
  const [secretName, manager, root = ""] = lines.answer("caSecret").split("|");
  const [issuerName, issuerSecret] = lines.answer("issuer").split("|");
  return {
    version: parseApiVersion(lines),
    nodes: parseNodes(lines.answer("nodes")),
    etcd: table(lines.values("etcd").join("\n"), " ").map(([id = "", address = "", kind, health]) => ({
      id,
      address,
      learner: kind === "learner",
      healthy: health === "healthy",
    })),
    vipHolder: lines.answer("vipHolder") || undefined,
    pods: table(lines.answer("pods"), "|").map(
      ([name = "", node = "", owner = "", limits = "", scheduler, memory = ""]) => ({
        name,
        node,
        hasController: Boolean(owner),
        usesGpu: new RegExp(GPU_LIMIT).test(limits),
        scheduler,
        memoryBytes: memory.split(" ").reduce((sum, request) => sum + quantity(request), 0),
        staysOnNode: ["DaemonSet", "Node"].includes(owner),
      }),
    ),
    helm: table(lines.answer("helm"), " ").map(([namespace = "", name = "", , status = ""]) => ({
      namespace,
      name,
      status,
    })),
    crds: lines.values("crd"),
    ...parseLayerFacts(lines),
    corefile: lines.answer("coredns"),
    caSecret: secretName
      ? { ours: manager === MANAGED_BY.value, root: Buffer.from(root, "base64").toString() }
      : undefined,
    issuerSecret: issuerName ? issuerSecret : undefined,
  };
}
