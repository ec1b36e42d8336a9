import type { SiteNode } from "../../config/site";
import { memberNodes } from "../../config/topology";
import { groupBy } from "../../lib/collections";
import { few } from "../../lib/lists";
import { diagnose, type LayerState, layerStates, tell, type Told } from "../diagnosis/causes";
import { type AppState, appStates } from "../diagnosis/causes/apps";
import { GPU_RESOURCE, gpusHeld, offered, rdmaNodes, sharesCards } from "../diagnosis/causes/gpu";
import { WATCHED } from "../diagnosis/causes/layers";
import { type ClusterState, isInfrastructure } from "../diagnosis/observe/cluster";
import { holds, named, nameOf, type Pod } from "../diagnosis/observe/objects";
import { type EtcdMember, etcdMembers, type Snapshot, vipCarriers, vipHolder } from "../diagnosis/observe/snapshot";
import { type Sharing, sharing } from "./teams";

export interface GpuUse {
  /** Absent until feature discovery has labelled the node. */
  readonly cards?: number;
  readonly unit: "cards" | "slices";
  readonly offered: number;
  readonly used: number;
}

export interface NodeSummary {
  readonly name: string;
  readonly role: string;
  readonly state: string;
  readonly kubelet?: string;
  readonly runtime?: string;
  readonly gpu?: GpuUse;
}

/** What `status --json` prints. Times are ISO 8601. */
export interface Summary extends Partial<Sharing> {
  readonly ok: boolean;
  readonly cluster: string;
  readonly version?: string;
  readonly nodes: readonly NodeSummary[];
  readonly vip: { readonly address: string; readonly holder?: string };
  readonly etcd: readonly EtcdMember[];
  readonly firstExpiry?: { readonly name: string; readonly at: string };
  readonly lastBackup?: { readonly node: string; readonly at: string };
  readonly layers: readonly (LayerState & { readonly version?: string })[];
  readonly apps: readonly AppState[];
  readonly notes: readonly string[];
  readonly causes: readonly Told[];
}

function gpuUse({ site }: Snapshot, cluster: ClusterState, node: string, pods: readonly Pod[]): GpuUse {
  return {
    cards: Number(named(cluster.nodes, node)?.metadata.labels?.["nvidia.com/gpu.count"]) || undefined,
    unit: sharesCards(site, node) ? "slices" : "cards",
    offered: offered(cluster, node, GPU_RESOURCE),
    used: gpusHeld(pods),
  };
}

function nodeSummary(snapshot: Snapshot, { name, role, state, gpu }: SiteNode, pods: readonly Pod[]): NodeSummary {
  const { cluster, unreached } = snapshot;
  const object = named(cluster?.nodes, name);
  const readiness = object ? (holds(object, "Ready") ? "Ready" : "NotReady") : cluster ? "not joined" : "unknown";
  const marks = [
    state === "offline" ? "offline" : readiness,
    object?.spec?.unschedulable && "cordoned",
    unreached.some(({ node }) => node.name === name) && "no SSH",
  ];
  return {
    name,
    role,
    state: marks.filter(Boolean).join(", "),
    kubelet: object?.status?.nodeInfo?.kubeletVersion,
    runtime: object?.status?.nodeInfo?.containerRuntimeVersion?.replace("://", " "),
    gpu: gpu && cluster ? gpuUse(snapshot, cluster, name, pods) : undefined,
  };
}

function firstExpiry({ hosts, cluster }: Snapshot): Summary["firstExpiry"] {
  const [first] = [
    ...hosts.flatMap(({ node, certificates }) =>
      certificates.map(({ name, expires }) => ({ name: `${name} on ${node.name}`, expires })),
    ),
    ...(cluster?.certificates ?? []).filter(isInfrastructure).map((each) => ({
      name: `${nameOf(each)}, which renews itself`,
      expires: Date.parse(each.status?.notAfter ?? ""),
    })),
  ]
    .filter(({ expires }) => Number.isFinite(expires))
    .sort((a, b) => a.expires - b.expires);
  return first && { name: first.name, at: new Date(first.expires).toISOString() };
}

function lastBackup({ hosts }: Snapshot): Summary["lastBackup"] {
  const [last] = hosts
    .flatMap(({ node, controlPlane }) => (controlPlane?.lastBackup ? [{ node, time: controlPlane.lastBackup }] : []))
    .sort((a, b) => b.time - a.time);
  return last && { node: last.node.name, at: new Date(last.time).toISOString() };
}

/** The tag of the image that runs, which is not the stack file's during an upgrade. */
function runningVersion(cluster: ClusterState | undefined, layer: string): string | undefined {
  const workload = WATCHED.find(({ name }) => name === layer)?.workloads[0];
  const image = named(cluster?.workloads, workload ?? "")?.spec?.template?.spec.containers.at(-1)?.image;
  return /:([^:/@]+)(?:@|$)/.exec(image ?? "")?.[1];
}

function notes({ site }: Snapshot): string[] {
  const withGpus = site.nodes.filter((node) => node.gpu);
  const withRdma = new Set(rdmaNodes(site));
  const without = withGpus.filter((node) => !withRdma.has(node)).map(({ name }) => name);
  if (withGpus.length < 2 || without.length === 0) return [];
  return [`No RDMA on ${few(without)}: NCCL between nodes falls back to TCP, so keep each training job on one node.`];
}

export function summarize(snapshot: Snapshot): Summary {
  const { site, cluster } = snapshot;
  const causes = diagnose(snapshot);
  const pods = groupBy(cluster?.pods ?? [], ({ spec }) => spec?.nodeName);
  return {
    ok: causes.every(({ warning }) => warning),
    cluster: site.cluster.name,
    version: cluster?.version,
    nodes: memberNodes(site).map((node) => nodeSummary(snapshot, node, pods.get(node.name) ?? [])),
    vip: { address: site.cluster.apiAddress, holder: cluster ? vipHolder(snapshot) : vipCarriers(snapshot)[0] },
    etcd: etcdMembers(snapshot),
    firstExpiry: firstExpiry(snapshot),
    lastBackup: lastBackup(snapshot),
    layers: layerStates(snapshot, causes).map((layer) => ({ ...layer, version: runningVersion(cluster, layer.name) })),
    apps: appStates(snapshot),
    ...sharing(site, cluster),
    notes: notes(snapshot),
    causes: tell(causes),
  };
}
