import { nameList } from "../../../config/name-list";
import { RELEASES } from "../../../config/namespaces";
import type { Site } from "../../../config/site";
import { mislabelledGpuNodes, pluginsOf } from "../../plan/gpu";
import { memberCost } from "../../plan/hosts";
import { clusterOf, presentHosts } from "../../plan/members";
import type { ClusterFacts, Facts, PodFacts } from "../../survey/facts";
import type { Finding } from "../finding";
import { refusal } from "./refusal";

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

function gpuPods(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const losing = new Set(nodesLosingTheirPlugin(site, facts, cluster));
  const pods = cluster.pods.filter((pod) => pod.usesGpu && losing.has(pod.node));
  if (pods.length === 0 || site.gpu.switchWithRunningPods) return [];
  return [
    refusal("cluster-gpu-pods", nodesOf(pods), {
      found: `this run stops the device plugin that gave these pods their GPUs: ${namesOf(pods)}`,
      why: "The next plugin would not know that those GPUs are taken, and the pods may not survive a restart.",
      remedy: "End the pods first, or set gpu.switchWithRunningPods to true.",
    }),
  ];
}

export function checkWorkloads(site: Site, facts: Facts): Finding[] {
  const cluster = clusterOf(facts);
  if (!cluster) return [];
  const evicted = evictedPods(site, facts, cluster);
  return [...unownedPods(evicted), ...gpuJobs(site, evicted), ...gpuPods(site, facts, cluster)];
}
