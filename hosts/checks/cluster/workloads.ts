import { namespaceOf, objectName } from "../../../config/apps/names";
import { covers } from "../../../config/changes/permissions";
import { GPU_MODE_LABEL, type GpuMode } from "../../../config/gpu-modes";
import { LAYER_KEYS, layersOf, RELEASES } from "../../../config/layers";
import { HAMI_SCHEDULER } from "../../../config/placement";
import type { Site } from "../../../config/site";
import { gpuModeOf, gpuModes, gpuNodes, usesHami } from "../../../config/topology";
import { groupBy } from "../../../lib/collections";
import type { Finding } from "../../../lib/finding";
import { nameList } from "../../../lib/lists";
import { valueAt } from "../../../lib/merge";
import { allocatable, kubeletConfiguration } from "../../files/kubelet";
import { onPodNetwork } from "../../plan/effects/releases";
import { memberCost } from "../../plan/hosts";
import { switchingGpuNodes } from "../../plan/gpu-plugins";
import { clusterOf, presentHosts } from "../../plan/members";
import type { ClusterFacts, Facts, HostFacts, PodFacts } from "../../survey/facts";
import { refusal } from "./catalog";

function nodesOf(pods: readonly PodFacts[]): string[] {
  return [...new Set(pods.map((pod) => pod.node))];
}

function namesOf(pods: readonly PodFacts[]): string {
  return nameList(pods.map((pod) => pod.name));
}

function nodesLosingTheirPlugin(site: Site, facts: Facts, cluster: ClusterFacts): string[] {
  if (!site.gpu.enabled) {
    return facts.stack?.releases.includes(RELEASES.gpuOperator.name) ? cluster.nodes.map((node) => node.name) : [];
  }
  return switchingGpuNodes(site, cluster)
    .filter(({ wanted, plugins }) => plugins.some((mode) => mode !== wanted))
    .map(({ node }) => node.name);
}

/** Without those of the workspaces that this run stops. */
function lastingPods({ apps }: Site, { pods }: ClusterFacts): PodFacts[] {
  const stopped = apps.workspaces.filter(({ replicas }) => replicas === 0);
  const sets = new Set(stopped.map((each) => `${namespaceOf(each)}/${objectName(each)}`));
  return pods.filter(({ name }) => !sets.has(name.replace(/-\d+$/, "")));
}

function gpuPods(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const losing = new Set(nodesLosingTheirPlugin(site, facts, cluster));
  const pods = lastingPods(site, cluster).filter(
    (pod) => pod.usesGpu && losing.has(pod.node) && !covers(site.gpu.switchWithRunningPods, pod.node),
  );
  if (pods.length === 0) return [];
  return [
    refusal("cluster-gpu-pods", nodesOf(pods), {
      found: `this run stops the device plugin that gave these pods their GPUs: ${namesOf(pods)}`,
      why: "The next plugin would not know that those GPUs are taken, and the pods may not survive a restart.",
      remedy: `End the pods first, give their workspace \`replicas: 0\`, or for this one run set gpu.switchWithRunningPods to [${nameList(nodesOf(pods))}].`,
    }),
  ];
}

const REQUEUE = "Suspend their Jobs, scale their workloads to 0 or delete them, and start them again after this run.";

function queuedForHami(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const pods = lastingPods(site, cluster).filter((pod) => !pod.node && pod.scheduler === HAMI_SCHEDULER);
  if (pods.length === 0 || usesHami(site) || !facts.stack?.releases.includes(RELEASES.hami.name)) return [];
  return [
    refusal("cluster-gpu-pods", [], {
      found: `this run removes HAMi, and these pods wait for its scheduler: ${namesOf(pods)}`,
      why: "A pod's scheduler cannot be changed, so they would be Pending for ever.",
      remedy: REQUEUE,
    }),
  ];
}

/** Into, within or out of a mixed cluster: the pods whose scheduler no longer suits the nodes that they wait for. */
function queuedForOtherMode(site: Site, _: Facts, cluster: ClusterFacts): Finding[] {
  const [isMixed, wasMixed] = [gpuModes(site).length > 1, cluster.nodes.some(({ labels }) => GPU_MODE_LABEL in labels)];
  if (!usesHami(site) || !(isMixed || wasMixed)) return [];
  const live = new Map(cluster.nodes.map(({ name, labels }) => [name, labels]));
  const written = new Map(site.apps.cluster.nodes.map(({ name, labels }) => [name, labels]));
  const switching = new Set(switchingGpuNodes(site, cluster).map(({ node }) => node.name));
  const nodes = gpuNodes(site).map((node) => {
    const mode = gpuModeOf(site, node);
    const labels: Record<string, string> = {
      ...live.get(node.name),
      ...written.get(node.name),
      [GPU_MODE_LABEL]: mode,
    };
    return { name: node.name, mode, labels, isNew: switching.has(node.name) || !live.has(node.name) };
  });
  const stranded = lastingPods(site, cluster).flatMap((pod) => {
    if (pod.node || !pod.usesGpu) return [];
    const selector = Object.entries(pod.nodeSelector ?? {});
    const selected = nodes.filter(({ labels }) => selector.every(([key, value]) => labels[key] === value));
    const suited: GpuMode = pod.scheduler === HAMI_SCHEDULER ? "hami" : "whole";
    // HAMi's scheduler passes over the other nodes. The default one does not.
    if (suited === "hami" && selected.some(({ mode }) => mode === "hami")) return [];
    const wrong = selected.filter(({ mode, isNew }) => isNew && mode !== suited);
    return wrong.length > 0 ? [{ pod, nodes: wrong.map(({ name }) => name) }] : [];
  });
  if (stranded.length === 0) return [];
  return [
    refusal("cluster-gpu-pods", [...new Set(stranded.flatMap((each) => each.nodes))], {
      found: `these pods wait for the scheduler of one GPU mode, and select nodes that this run gives the other: ${namesOf(stranded.map(({ pod }) => pod))}`,
      why: "A pod's scheduler cannot be changed, so they would be Pending for ever, or fail on a node of HAMi's.",
      remedy: REQUEUE,
    }),
  ];
}

function losingTheirNetwork(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const goes = !site.cilium.enabled && facts.stack?.releases.includes(RELEASES.cilium.name);
  const pods = goes && !site.cilium.removeWithRunningPods ? onPodNetwork(cluster) : [];
  if (pods.length === 0) return [];
  const on = layersOf(site);
  const layers = LAYER_KEYS.filter(
    (key) => !on[key] && (key === "cilium" || valueAt(cluster.appliedSettings, [key, "enabled"])),
  );
  return [
    refusal("cluster-drain", [], {
      found: `this run removes the layers ${layers.join(", ")}, and these pods use Cilium's network: ${namesOf(pods)}`,
      why: "No pod could reach another or a Service, and no new one would start.",
      remedy:
        "Put cilium.enabled back. If another network is to follow, set cilium.removeWithRunningPods for this one run.",
    }),
  ];
}

/** What the pods on a node take, and what its kubelet will offer. */
function bookings(
  site: Site,
  { node, machine }: HostFacts,
  pods: readonly PodFacts[],
): [what: string, taken: number, offered: number][] {
  const sum = (field: "memoryBytes" | "cpus"): number => pods.reduce((all, pod) => all + (pod[field] ?? 0), 0);
  return [
    ["GiB of memory", sum("memoryBytes") / 2 ** 30, allocatable(site, node, "memory", machine.memoryBytes) / 2 ** 30],
    ["CPUs", sum("cpus"), allocatable(site, node, "cpu", machine.cpus)],
    ["places", pods.length, Number(kubeletConfiguration(site, node).maxPods) || 110],
  ];
}

function overbookedNodes(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const byNode = groupBy(cluster.pods, (pod) => pod.node);
  return presentHosts(facts).flatMap((host) => {
    const cost = memberCost(site, facts, host);
    if (!cost?.restarts.includes("kubelet") || cost.drain) return [];
    const round = (amount: number): number => Math.round(amount * 10) / 10;
    return bookings(site, host, byNode.get(host.node.name) ?? [])
      .filter(([, taken, offered]) => taken > 0 && taken > offered)
      .map(([what, taken, offered]) =>
        refusal("cluster-drain", [host.node.name], {
          found: `this run restarts kubelet with ${round(offered)} ${what} for pods, and those on the node take ${round(taken)}`,
          why: "kubelet would end those that no longer fit.",
          remedy:
            "Let some finish, or change maxPods, systemReserved, kubeReserved or evictionHard in cluster.kubelet or the node's kubelet.",
        }),
      );
  });
}

export function checkWorkloads(site: Site, facts: Facts): Finding[] {
  const cluster = clusterOf(facts);
  if (!cluster) return [];
  return [gpuPods, queuedForHami, queuedForOtherMode, losingTheirNetwork, overbookedNodes].flatMap((check) =>
    check(site, facts, cluster),
  );
}
