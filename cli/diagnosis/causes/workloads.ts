import type { Site } from "../../../config/site";
import { type ClusterState, livePlatformPods } from "../observe/cluster";
import { holds, named, nameOf, type Pod, podTrouble } from "../observe/objects";
import { isReady, type Snapshot } from "../observe/snapshot";
import { type Subject, subjectOf, watchedLayers } from "./layers";
import { type Problem, REAPPLY } from "./problem";
import { knownRemedy } from "./remedies";

export function podProblem({ site }: Snapshot, cluster: ClusterState, pod: Pod, subject: Subject): Problem {
  const name = nameOf(pod);
  const { kind, text } = podTrouble(pod, cluster.warnings);
  const log = cluster.logs[name];
  const found = `The pod ${name} ${text}${log ? `; its log ends: ${log}` : ""}`;
  const needs: Subject[] = [
    ...(kind === "image" ? ["mirror" as const] : []),
    ...(/resolv\.conf/.test(text) ? ["resolver" as const] : []),
    ...(/MountVolume.*secret/.test(text) ? ["certificate" as const] : []),
    ...(/PersistentVolumeClaim|nfs/.test(text) ? (["storage", "local-storage"] as const) : []),
    ...(/Insufficient nvidia/.test(text) ? ["gpu-capacity" as const] : []),
    ...(kind === "unscheduled" ? ["controllers" as const] : ["vip" as const]),
  ];
  return {
    subject,
    node: pod.spec?.nodeName,
    found,
    remedy: knownRemedy(found) ?? `Read \`kubectl -n ${name.replace("/", " describe pod ")}\`, and its log.`,
    alsoAfter: needs,
    through: kind === "unscheduled" ? site.nodes.map((node) => node.name) : undefined,
    warning: subject === "pod",
  };
}

function workloadProblems({ site }: Snapshot, cluster: ClusterState): Problem[] {
  const pods = livePlatformPods(cluster).map(nameOf);
  const wanted = watchedLayers(site).flatMap(({ workloads }) => workloads);
  return wanted.flatMap((name): Problem[] => {
    const subject = subjectOf(name);
    const workload = named(cluster.workloads, name);
    if (!workload) {
      const remedy =
        "Run `pulumi up`. If that changes nothing, `helm rollback` to the release's current revision puts it back.";
      return [{ subject, found: `The workload ${name} does not exist`, remedy, standsAlone: true }];
    }
    if (workload.spec?.replicas === 0) {
      const remedy = `Run \`kubectl -n ${name.replace("/", " scale deployment ")} --replicas=1\`, or more.`;
      return [{ subject, found: `The Deployment ${name} is scaled to 0`, remedy, standsAlone: true }];
    }
    if (workload.kind !== "Deployment" || pods.some((pod) => pod.startsWith(`${name}-`))) return [];
    const remedy = `Read \`kubectl -n ${name.replace("/", " describe replicaset ")}\`.`;
    return [{ subject, found: `The Deployment ${name} has no pod`, remedy, alsoAfter: ["controllers"] }];
  });
}

/** The nodes on which a pod of this subject is. */
export function nodesWith(cluster: ClusterState, subject: Subject): Set<string | undefined> {
  const pods = livePlatformPods(cluster).filter((pod) => subjectOf(nameOf(pod)) === subject);
  return new Set(pods.map((pod) => pod.spec?.nodeName));
}

export function excusedNodes({ offlineNodes, leavingNodes }: Site): string[] {
  return [...offlineNodes, ...leavingNodes].map(({ name }) => name);
}

function missingAgents(snapshot: Snapshot, cluster: ClusterState): Problem[] {
  if (!snapshot.site.cilium.enabled || !named(cluster.workloads, "kube-system/cilium")) return [];
  const served = nodesWith(cluster, "cilium");
  return snapshot.site.nodes
    .filter(({ name }) => !served.has(name) && isReady(snapshot, name))
    .map(({ name }) => ({ subject: "cilium", node: name, found: "No Cilium agent runs here", remedy: REAPPLY }));
}

export function workloadsProblems(snapshot: Snapshot, cluster: ClusterState): Problem[] {
  const excused = excusedNodes(snapshot.site);
  return [
    ...workloadProblems(snapshot, cluster),
    ...missingAgents(snapshot, cluster),
    ...livePlatformPods(cluster)
      .filter((pod) => !holds(pod, "Ready") && !excused.includes(pod.spec?.nodeName ?? ""))
      .map((pod) => podProblem(snapshot, cluster, pod, subjectOf(nameOf(pod)))),
  ];
}
