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
  return pods.map((pod) => pod.name).join(", ");
}

function unownedPods(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const drained = [
    ...presentHosts(facts)
      .filter((host) => memberCost(site, facts, host)?.drain)
      .map((host) => host.node),
    ...site.leavingNodes,
  ].map((node) => node.name);
  const pods = cluster.pods.filter((pod) => !pod.hasController && drained.includes(pod.node));
  if (pods.length === 0) return [];
  return [
    refusal("cluster-drain", nodesOf(pods), {
      found: `this run drains nodes that hold pods without a controller: ${namesOf(pods)}`,
      why: "Nothing would start them again.",
      remedy: "Let them finish or delete them, then run again.",
    }),
  ];
}

function nodesLosingTheirPlugin(site: Site, facts: Facts, cluster: ClusterFacts): string[] {
  if (!site.gpu.enabled) {
    return facts.stack?.releases.includes(RELEASES.gpuOperator.name) ? cluster.nodes.map((node) => node.name) : [];
  }
  return mislabelledGpuNodes(site, cluster)
    .filter((node) => pluginsOf(node).some((mode) => mode !== site.gpu.mode))
    .map((node) => node.name);
}

function gpuPods(site: Site, facts: Facts, cluster: ClusterFacts): Finding[] {
  const losing = nodesLosingTheirPlugin(site, facts, cluster);
  const pods = cluster.pods.filter((pod) => pod.usesGpu && losing.includes(pod.node));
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
  return cluster ? [...unownedPods(site, facts, cluster), ...gpuPods(site, facts, cluster)] : [];
}
