// What the layers' decisions need to know of the cluster.
import { z } from "zod";
import { NFS_DRIVER } from "../../config/apps/names";
import { CA_ISSUER, MANAGED_BY } from "../../config/issuer";
import { quantity } from "../../lib/quantity";
import { taintText } from "../node-labels";
import { GPU_LIMIT } from "../steps/cluster";
import type { ClusterFacts, NodeFacts } from "./facts";
import type { Report } from "./report";

/** What both the cluster and the stack's state tell. */
export interface Shared {
  /** The deployed charts' versions, by `namespace/release`. */
  readonly chartVersions?: Readonly<Partial<Record<string, string>>>;
  /** Helm's descriptions of the same releases. */
  readonly descriptions?: Readonly<Partial<Record<string, string>>>;
  /** The fingerprints in the trust bundle; the root that signs comes first. */
  readonly trustedRoots?: readonly string[];
}

export interface LayerFacts extends Shared {
  readonly gatewayApiVersion?: string;
  /** Whether the DaemonSet of NVIDIA's device plugin exists. */
  readonly hasNvidiaPlugin: boolean;
  /** The Secrets that our issuer has filled, as `namespace/name`, with the PEM of the root that each chains to. */
  readonly issued?: readonly { readonly secret: string; readonly root: string }[];
  /** The NFS volumes whose deletion would take the folder `<namespace>/<claim>`. */
  readonly volumesDeletedByName?: readonly string[];
}

export function fingerprints(annotation: string | undefined): string[] | undefined {
  return annotation ? annotation.split(",") : undefined;
}

/** csi-driver-nfs names a volume `server#share#folder#uuid#onDelete`. */
function volumesDeletedByName(table: string): string[] {
  return table.split("\n").flatMap((line) => {
    const [name = "", policy, driver, claim, handle = ""] = line.split("|");
    return policy === "Delete" && driver === NFS_DRIVER && handle.split("#")[2] === claim ? [name] : [];
  });
}

export function parseLayerFacts(report: Report): LayerFacts {
  const secrets = report
    .answer("issued")
    .split("\n")
    .map((line) => line.split("|"));
  return {
    chartVersions: Object.fromEntries(report.rows("chart").map(([release = "", version]) => [release, version])),
    descriptions: Object.fromEntries(report.rows("chart").map(([release = "", , text]) => [release, text])),
    gatewayApiVersion: report.answer("gatewayApi") || undefined,
    hasNvidiaPlugin: report.answer("nvidiaPlugin") !== "",
    volumesDeletedByName: volumesDeletedByName(report.answer("volumes")),
    trustedRoots: fingerprints(report.answer("roots")),
    issued: secrets
      .filter(([, issuer]) => issuer === CA_ISSUER)
      .map(([secret = "", , root = ""]) => ({ secret, root: Buffer.from(root, "base64").toString() })),
  };
}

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

export function parseApiVersion(report: Report): string {
  return version.parse(JSON.parse(report.answer("version"))).gitVersion;
}

/** Undefined unless every question was answered. */
export function parseCluster(report: Report): ClusterFacts | undefined {
  if (report.value("cluster") !== "complete") return undefined;
  const [secretName, manager, root = ""] = report.answer("caSecret").split("|");
  const [issuerName, issuerSecret] = report.answer("issuer").split("|");
  return {
    version: parseApiVersion(report),
    nodes: parseNodes(report.answer("nodes")),
    etcd: table(report.values("etcd").join("\n"), " ").map(([id = "", address = "", kind, health]) => ({
      id,
      address,
      learner: kind === "learner",
      healthy: health === "healthy",
    })),
    vipHolder: report.answer("vipHolder") || undefined,
    pods: table(report.answer("pods"), "|").map(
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
    helm: table(report.answer("helm"), " ").map(([namespace = "", name = "", , status = ""]) => ({
      namespace,
      name,
      status,
    })),
    crds: report.values("crd"),
    ...parseLayerFacts(report),
    corefile: report.answer("coredns"),
    caSecret: secretName
      ? { ours: manager === MANAGED_BY.value, root: Buffer.from(root, "base64").toString() }
      : undefined,
    issuerSecret: issuerName ? issuerSecret : undefined,
  };
}
