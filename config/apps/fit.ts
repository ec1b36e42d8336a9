import { groupBy } from "../../lib/collections";
import { nameList } from "../../lib/lists";
import type { Path } from "../../lib/merge";
import { quantity } from "../../lib/quantity";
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

/** A label that the stack gives no node may come from feature discovery or an add-on. */
function knownLabels({ nodes }: ClusterProfile): Set<string> {
  return new Set(nodes.flatMap(({ labels }) => Object.keys(labels)));
}

/** Why the node could not hold one replica even if it ran nothing else. */
function obstacle(workspace: WorkspaceSettings, node: NodeProfile, known: ReadonlySet<string>): Obstacle | undefined {
  const label = Object.entries(selectorOf(workspace)).find(
    ([key, value]) => known.has(key) && node.labels[key] !== value,
  );
  const taint = node.taints.find((key) => !workspace.tolerate.includes(key));
  if (label) {
    const path = Object.hasOwn(workspace.nodeSelector, label[0]) ? ["nodeSelector"] : ["gpu", "model"];
    return { path, reason: `lacks the label ${label.join("=")}` };
  }
  if (workspace.rdma && !node.rdma) return { path: ["rdma"], reason: "has no RDMA NIC" };
  const tainted = taint === undefined ? undefined : { path: ["tolerate"], reason: `has the taint ${taint}` };
  return gpuObstacle(workspace, node) ?? tainted ?? sizeObstacle(workspace, node);
}

export function nodesThatHold(workspace: WorkspaceSettings, cluster: ClusterProfile): NodeProfile[] {
  const known = knownLabels(cluster);
  return cluster.nodes.filter((node) => !obstacle(workspace, node, known));
}

/** What stops each node, when all are stopped. The path is that of the node that came closest. */
export function misfit(workspace: WorkspaceSettings, cluster: ClusterProfile): Obstacle | undefined {
  if (cluster.nodes.length === 0 || nodesThatHold(workspace, cluster).length > 0) return undefined;
  const known = knownLabels(cluster);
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
