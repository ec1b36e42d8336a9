import { namespaceOf, objectName } from "../../../config/apps/names";
import { RELEASES } from "../../../config/layers";
import { HAMI_SCHEDULER } from "../../../config/placement";
import type { Site } from "../../../config/site";
import { usesHami } from "../../../config/topology";
import { groupBy } from "../../../lib/collections";
import type { Finding } from "../../../lib/finding";
import { nameList } from "../../../lib/lists";
import { allocatable } from "../../files/kubelet";
import { memberCost } from "../../plan/hosts";
import { mislabelledGpuNodes, pluginsOf } from "../../plan/layers";
import { clusterOf, presentHosts } from "../../plan/members";
import type { ClusterFacts, Facts, PodFacts } from "../../survey/facts";
import { refusal } from "./catalog";

function nodesOf(pods: readonly PodFacts[]): string[] {
  return [...new Set(pods.map((pod) => pod.node))];
}

function namesOf(pods: readonly PodFacts[]): string {
  return nameList(pods.map((pod) => pod.name));
}

function evictedPods(site: Site, facts: Facts, cluster: ClusterFacts): PodFacts[] {
  const drained = new Set(
    [
      ...presentHosts(facts).flatMap((host) => (memberCost(site, facts, host)?.drain ? [host.node] : [])),
      ...site.leavingNodes.filter((node) => node.state === "absent"),
    ].map((node) => node.name),
  );
  return cluster.pods.filter((pod) => drained.has(pod.node) && !pod.staysOnNode);
}

function unownedPods(evicted: readonly PodFacts[]): Finding[] {
  const pods = evicted.filter((pod) => !pod.hasController);
  if (pods.length === 0) return [];
  return [
    refusal("cluster-drain", nodesOf(pods), {
      found: `this run drains nodes that hold pods without a controller: ${namesOf(pods)}`,
      why: "Nothing would start them again.",
      remedy: "Let them finish or delete them, then run again.",
    }),
  ];
}

function gpuJobs(site: Site, evicted: readonly PodFacts[]): Finding[] {
  const pods = evicted.filter((pod) => pod.usesGpu);
  if (pods.length === 0 || site.cluster.drainGpuJobs) return [];
  return [
    refusal("cluster-drain", nodesOf(pods), {
      found: `this run drains nodes on which pods hold GPUs: ${namesOf(pods)}`,
      why: "A job would lose all its work since its last checkpoint.",
      remedy:
        "Let them finish, or set cluster.drainGpuJobs to true. To upgrade the rest of the cluster meanwhile, give those nodes `hold: true`.",
    }),
  ];
}

function nodesLosingTheirPlugin(site: Site, facts: Facts, cluster: ClusterFacts): string[] {
  if (!site.gpu.enabled) {
    return facts.stack?.releases.includes(RELEASES.gpuOperator.name) ? cluster.nodes.map((node) => node.name) : [];
  }
  return mislabelledGpuNodes(site, cluster)
    .filter((node) => pluginsOf(node, cluster).some((mode) => mode !== site.gpu.mode))
    .map((node) => node.name);
}

/** Without those of the workspaces that this run stops. */
function lastingPods({ apps }: Site, { pods }: ClusterFacts): PodFacts[] {
  const stopped = apps.workspaces.filter(({ replicas }) => replicas === 0);
  const sets = new Set(stopped.map((each) => `${namespaceOf(each)}/${objectName(each)}`));
  return pods.filter(({ name }) => !sets.has(name.replace(/-\d+$/, "")));
}

function gpuPods(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const losing = new Set(nodesLosingTheirPlugin(site, facts, cluster));
  const pods = lastingPods(site, cluster).filter((pod) => pod.usesGpu && losing.has(pod.node));
  if (pods.length === 0 || site.gpu.switchWithRunningPods) return [];
  return [
    refusal("cluster-gpu-pods", nodesOf(pods), {
      found: `this run stops the device plugin that gave these pods their GPUs: ${namesOf(pods)}`,
      why: "The next plugin would not know that those GPUs are taken, and the pods may not survive a restart.",
      remedy: "End the pods first, give their workspace `replicas: 0`, or set gpu.switchWithRunningPods to true.",
    }),
  ];
}

function queuedForHami(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const pods = lastingPods(site, cluster).filter((pod) => !pod.node && pod.scheduler === HAMI_SCHEDULER);
  if (pods.length === 0 || usesHami(site) || !facts.stack?.releases.includes(RELEASES.hami.name)) return [];
  return [
    refusal("cluster-gpu-pods", [], {
      found: `this run removes HAMi, and these pods wait for its scheduler: ${namesOf(pods)}`,
      why: "A pod's scheduler cannot be changed, so they would be Pending for ever.",
      remedy: "Suspend their Jobs, scale their workloads to 0 or delete them, and start them again after this run.",
    }),
  ];
}

function overbookedNodes(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const byNode = groupBy(cluster.pods, (pod) => pod.node);
  return presentHosts(facts).flatMap((host) => {
    const { node, machine } = host;
    const requested = (byNode.get(node.name) ?? []).reduce((sum, pod) => sum + (pod.memoryBytes ?? 0), 0);
    const offered = allocatable(site, node, "memory", machine.memoryBytes);
    if (requested === 0 || requested <= offered) return [];
    const cost = memberCost(site, facts, host);
    if (!cost?.restarts.includes("kubelet") || cost.drain) return [];
    const [needed, left] = [requested, offered].map((bytes) => (bytes / 2 ** 30).toFixed(1));
    return [
      refusal("cluster-drain", [node.name], {
        found: `this run restarts kubelet with ${left} GiB of memory for pods, and those on the node request ${needed} GiB`,
        why: "kubelet would end those that no longer fit.",
        remedy: "Let some finish, or lower systemReserved, kubeReserved or evictionHard in cluster.kubelet.",
      }),
    ];
  });
}

export function checkWorkloads(site: Site, facts: Facts): Finding[] {
  const cluster = clusterOf(facts);
  if (!cluster) return [];
  const evicted = evictedPods(site, facts, cluster);
  return [
    ...unownedPods(evicted),
    ...gpuJobs(site, evicted),
    ...[gpuPods, queuedForHami, overbookedNodes].flatMap((check) => check(site, facts, cluster)),
  ];
}
