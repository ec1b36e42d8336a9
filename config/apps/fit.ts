import { groupBy } from "../../lib/collections";
import { nameList } from "../../lib/lists";
import type { Path } from "../../lib/merge";
import { quantity } from "../../lib/quantity";
import { GPU_MODE_LABEL, type GpuMode, modeForPod, modeLabels } from "../gpu-modes";
import { type ClusterProfile, GPU_MODEL_LABEL, type NodeProfile } from "./profile";
import type { WorkspaceSettings } from "./schema/workspace";

export function isSlice({ gpu }: WorkspaceSettings): boolean {
  return (gpu?.memoryMiB ?? gpu?.memoryPercent ?? gpu?.coresPercent) !== undefined;
}

export function selectorOf({ nodeSelector, gpu }: WorkspaceSettings): Record<string, string> {
  return { ...nodeSelector, ...(gpu?.model && { [GPU_MODEL_LABEL]: gpu.model }) };
}

export interface Obstacle {
  /** The workspace's key that asks for too much. */
  readonly path: Path;
  readonly reason: string;
}

function gpuObstacle({ gpu: wanted }: WorkspaceSettings, { gpu }: NodeProfile): Obstacle | undefined {
  if (!wanted) return undefined;
  if (!gpu) return { path: ["gpu"], reason: "has no GPU" };
  if (wanted.count > (gpu.cards ?? Infinity)) return { path: ["gpu", "count"], reason: `has ${gpu.cards} cards` };
  if ((wanted.memoryMiB ?? 0) > (gpu.memoryMiB ?? Infinity))
    return { path: ["gpu", "memoryMiB"], reason: `has ${gpu.model} cards of at most ${gpu.memoryMiB} MiB` };
  return undefined;
}

function sizeObstacle({ cpu, cpuRequest, memory }: WorkspaceSettings, node: NodeProfile): Obstacle | undefined {
  if ((cpuRequest ?? cpu) > (node.cpus ?? Infinity))
    return { path: [cpuRequest ? "cpuRequest" : "cpu"], reason: `has ${node.cpus} cores for pods` };
  if (node.memoryBytes && quantity(memory) > node.memoryBytes)
    return { path: ["memory"], reason: `has ${Math.floor(node.memoryBytes / 2 ** 20)}Mi of memory for pods` };
  return undefined;
}

/** In a mixed cluster, the mode of the nodes that admission sends its pods to, or `open` if it would refuse them. */
export function modeOfWorkspace(workspace: WorkspaceSettings, { nodes }: ClusterProfile): GpuMode | "open" | undefined {
  const labels = workspace.gpu && modeLabels(nodes);
  // HAMi's webhook gives a whole card all of the cores, so admission cannot tell that from one.
  const { memoryMiB, memoryPercent, coresPercent = 100 } = workspace.gpu ?? {};
  const shares = (memoryMiB ?? memoryPercent) !== undefined || coresPercent < 100;
  return labels && (modeForPod(labels, selectorOf(workspace), shares) ?? "open");
}

function modeObstacle(workspace: WorkspaceSettings, node: NodeProfile, mode: Known["mode"]): Obstacle | undefined {
  if (!workspace.gpu || node.labels[GPU_MODE_LABEL] !== "whole") return undefined;
  if (isSlice(workspace)) return { path: ["gpu"], reason: "gives out only whole cards" };
  const reason = `takes only pods that select nodes in the mode whole, as ${GPU_MODE_LABEL}=whole does`;
  return mode === "hami" ? { path: ["nodeSelector"], reason } : undefined;
}

interface Known {
  /** A label that the stack gives no node may come from feature discovery or an add-on. */
  readonly labels: ReadonlySet<string>;
  readonly mode: ReturnType<typeof modeOfWorkspace>;
}

function knownOf(workspace: WorkspaceSettings, cluster: ClusterProfile): Known {
  const labels = new Set([GPU_MODE_LABEL, ...cluster.nodes.flatMap((node) => Object.keys(node.labels))]);
  return { labels, mode: modeOfWorkspace(workspace, cluster) };
}

/** Why the node could not hold one replica even if it ran nothing else. */
function obstacle(workspace: WorkspaceSettings, node: NodeProfile, known: Known): Obstacle | undefined {
  const label = Object.entries(selectorOf(workspace)).find(
    ([key, value]) => known.labels.has(key) && node.labels[key] !== value,
  );
  const taint = node.taints.find((key) => !workspace.tolerate.includes(key));
  if (label) {
    const path = Object.hasOwn(workspace.nodeSelector, label[0]) ? ["nodeSelector"] : ["gpu", "model"];
    return { path, reason: `lacks the label ${label.join("=")}` };
  }
  if (workspace.rdma && !node.rdma) return { path: ["rdma"], reason: "has no RDMA NIC" };
  const tainted = taint === undefined ? undefined : { path: ["tolerate"], reason: `has the taint ${taint}` };
  return (
    modeObstacle(workspace, node, known.mode) ??
    gpuObstacle(workspace, node) ??
    tainted ??
    sizeObstacle(workspace, node)
  );
}

export function nodesThatHold(workspace: WorkspaceSettings, cluster: ClusterProfile): NodeProfile[] {
  const known = knownOf(workspace, cluster);
  return cluster.nodes.filter((node) => !obstacle(workspace, node, known));
}

/** What stops each node, when all are stopped. The path is that of the node that came closest. */
export function misfit(workspace: WorkspaceSettings, cluster: ClusterProfile): Obstacle | undefined {
  if (cluster.nodes.length === 0 || nodesThatHold(workspace, cluster).length > 0) return undefined;
  const known = knownOf(workspace, cluster);
  const stopped = cluster.nodes.flatMap((node) => {
    const found = obstacle(workspace, node, known);
    return found ? [{ node, ...found }] : [];
  });
  const reasons = [...groupBy(stopped, ({ reason }) => reason)].map(([reason, alike]) => {
    const names = alike.map(({ node }) => node.name);
    return `${names.length > 1 ? "each of " : ""}${nameList(names)} ${reason}`;
  });
  const order = [
    "nodeSelector",
    "model",
    "rdma",
    "gpu",
    "tolerate",
    "count",
    "memoryMiB",
    "cpu",
    "cpuRequest",
    "memory",
  ];
  const closeness = ({ path }: Obstacle): number => order.indexOf(String(path.at(-1)));
  const closest = stopped.reduce((best, each) => (closeness(each) > closeness(best) ? each : best));
  return { path: closest.path, reason: nameList(reasons, "; ") };
}
