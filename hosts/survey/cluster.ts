// What the layers' decisions need to know of the cluster.
import { z } from "zod";
import { NFS_DRIVER } from "../../config/apps/names";
import { CA_ISSUER, MANAGED_BY } from "../../config/issuer";
import { GATEWAY } from "../../manifests/gateway";
import { taintText } from "../node-labels";

import type { ClusterFacts, NodeFacts } from "./facts";
import { parseObjectFacts } from "./objects";
import { parsePods } from "./pods";
import { type Report, words } from "./report";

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
  /** The claims of NFS volumes, as `namespace/name`. */
  readonly nfsClaims?: readonly string[];
  /** The routes and ListenerSets of the shared Gateway, and the Certificates of our issuer, with the names of each. */
  readonly routes?: readonly Named[];
  readonly certificates?: readonly Named[];
}

export interface Named {
  readonly namespace: string;
  readonly name: string;
  readonly names: readonly string[];
}

export function fingerprints(annotation: string | undefined): string[] | undefined {
  return annotation ? annotation.split(",") : undefined;
}

/** Of rows of namespace|name|parents or issuer|names, those that refer to `target`. */
function referringTo(target: string, text: string): Named[] {
  return table(text, "|").flatMap(([namespace = "", name = "", references = "", names = ""]) =>
    words(references).includes(target) ? [{ namespace, name, names: words(names) }] : [],
  );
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
    nfsClaims: table(report.answer("volumes"), "|").flatMap(([driver, claim = ""]) =>
      driver === NFS_DRIVER ? [claim] : [],
    ),
    routes: referringTo(GATEWAY.name, report.answer("gatewayRoutes")),
    certificates: referringTo(CA_ISSUER, report.answer("certificates")),
    trustedRoots: fingerprints(report.answer("roots")),
    issued: secrets
      .filter(([, issuer]) => issuer === CA_ISSUER)
      .map(([secret = "", , root = ""]) => ({ secret, root: Buffer.from(root, "base64").toString() })),
  };
}

const version = z.object({ gitVersion: z.string() });

const texts = z.record(z.string(), z.string()).default({});

const nodeList = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ name: z.string(), labels: texts, annotations: texts }),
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
    ourLabels: words(metadata.annotations["gpuplane.io/labels"] ?? ""),
    ourTaints: words(metadata.annotations["gpuplane.io/taints"] ?? ""),
    cordonedToLeave: "gpuplane.io/leaving" in metadata.annotations,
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
    pods: parsePods(report.answer("pods")),
    helm: table(report.answer("helm"), " ").map(([namespace = "", name = "", , status = ""]) => ({
      namespace,
      name,
      status,
    })),
    crds: report.values("crd"),
    ...parseLayerFacts(report),
    ...parseObjectFacts(report),
    corefile: report.answer("coredns"),
    caSecret: secretName
      ? { ours: manager === MANAGED_BY.value, root: Buffer.from(root, "base64").toString() }
      : undefined,
    issuerSecret: issuerName ? issuerSecret : undefined,
  };
}
