import { INFRASTRUCTURE_NAMESPACES } from "../../../config/layers";
import type { SiteNode } from "../../../config/site";
import { type Answer, type Ask, complaint, kube, lastLines } from "../access/hosts";
import * as k from "./objects";
import { podTrouble } from "./objects";

const MOST_LOGS = 16;

export const CUSTOM_KINDS = {
  pools: "ciliumloadbalancerippools.cilium.io",
  l2Policies: "ciliuml2announcementpolicies.cilium.io",
  gatewayClasses: "gatewayclasses.gateway.networking.k8s.io",
  gateways: "gateways.gateway.networking.k8s.io",
  httpRoutes: "httproutes.gateway.networking.k8s.io",
  grpcRoutes: "grpcroutes.gateway.networking.k8s.io",
  issuers: "clusterissuers.cert-manager.io",
  certificates: "certificates.cert-manager.io",
  gpuPolicies: "clusterpolicies.nvidia.com",
  nicPolicies: "nicclusterpolicies.mellanox.com",
} as const;

/** A custom kind is undefined while the cluster lacks its CRD. */
export interface ClusterState {
  readonly version: string;
  /** The control plane's clock, in milliseconds, before it was asked. */
  readonly now: number;
  readonly nodes: readonly k.KubeNode[];
  readonly pods: readonly k.Pod[];
  readonly workloads: readonly k.Workload[];
  readonly jobs: readonly k.Job[];
  readonly quotas: readonly k.Quota[];
  readonly storageClasses: readonly k.Resource[];
  /** The status of each Helm release's last revision, by `namespace/name`. */
  readonly releases: k.Texts;
  readonly services: readonly k.Service[];
  readonly leases: readonly k.Lease[];
  readonly warnings: readonly k.KubeEvent[];
  readonly corefile: string;
  /** The last lines of our own pods that are in trouble, by `namespace/name`. */
  readonly logs: k.Texts;
  readonly pools?: readonly k.Resource<{ readonly disabled?: boolean }>[];
  readonly l2Policies?: readonly k.Resource[];
  readonly gatewayClasses?: readonly k.Resource[];
  readonly gateways?: readonly k.Gateway[];
  readonly httpRoutes?: readonly k.Route[];
  readonly grpcRoutes?: readonly k.Route[];
  readonly issuers?: readonly k.Resource[];
  readonly certificates?: readonly k.Certificate[];
  readonly gpuPolicies?: readonly k.Policy[];
  readonly nicPolicies?: readonly k.Policy[];
}

const everywhere = (kinds: string, ...flags: string[]): string =>
  kube("get", kinds, "--all-namespaces", "--output=json", ...flags);

const QUESTIONS = {
  version: kube("get", "--raw=/version"),
  now: "date +%s",
  nodes: everywhere("nodes"),
  pods: everywhere("pods", "--field-selector=status.phase!=Succeeded"),
  workloads: everywhere("deployments.apps,daemonsets.apps,statefulsets.apps"),
  jobs: everywhere("jobs.batch", "--field-selector=status.successful=0"),
  quotas: everywhere("resourcequotas"),
  storageClasses: everywhere("storageclasses"),
  // As a table, which the API server makes without the Secrets' data.
  releases: kube(
    "get",
    "secrets",
    "-A",
    "--selector=owner=helm",
    "--label-columns=name,version,status",
    "--no-headers",
  ),
  services: everywhere("services"),
  leases: kube("get", "leases", "--namespace=kube-system", "--output=json"),
  warnings: everywhere("events", "--field-selector=type=Warning"),
  corefile: kube("get", "configmap/coredns", "-n", "kube-system", "--ignore-not-found", "-ojsonpath={.data.Corefile}"),
  ...Object.fromEntries(Object.entries(CUSTOM_KINDS).map(([name, kind]) => [name, everywhere(kind)])),
};

function lacksKind({ err }: Answer): boolean {
  return /doesn't have a resource type|could not find the requested resource/.test(err);
}

export function parseReleases(table: string): k.Texts {
  const rows = [...table.matchAll(/^(\S+) .* (\S+) +(\d+) +(\S+) *$/gm)].sort((a, b) => Number(a[3]) - Number(b[3]));
  return Object.fromEntries(rows.map(([, namespace = "", name = "", , status]) => [`${namespace}/${name}`, status]));
}

/** Gives the reason instead if some question failed, since that must not pass for an empty answer. */
export function parseClusterState(answers: Readonly<Record<string, Answer>>): ClusterState | string {
  const failed = Object.entries(answers).find(([name, each]) => !each.ok && !(name in CUSTOM_KINDS && lacksKind(each)));
  if (failed) return `reading the ${failed[0]} failed: ${lastLines(failed[1].err)}`;
  const out = (name: string): string => answers[name]?.out ?? "";
  const custom = Object.keys(CUSTOM_KINDS).filter((name) => answers[name]?.ok);
  return {
    version: (JSON.parse(out("version")) as { gitVersion: string }).gitVersion,
    now: Number(out("now")) * 1000,
    nodes: k.itemsOf(out("nodes")),
    pods: k.itemsOf(out("pods")),
    workloads: k.itemsOf(out("workloads")),
    jobs: k.itemsOf(out("jobs")),
    quotas: k.itemsOf(out("quotas")),
    storageClasses: k.itemsOf(out("storageClasses")),
    releases: parseReleases(out("releases")),
    services: k.itemsOf(out("services")),
    leases: k.itemsOf(out("leases")),
    warnings: k.itemsOf(out("warnings")),
    corefile: out("corefile"),
    logs: {},
    ...Object.fromEntries(custom.map((name) => [name, k.itemsOf(out(name))])),
  };
}

export function isInfrastructure({ metadata }: k.Resource): boolean {
  return INFRASTRUCTURE_NAMESPACES.some((namespace) => namespace === metadata.namespace);
}

/** Static pods are left out: their hosts know better. */
export function livePlatformPods(cluster: ClusterState): k.Pod[] {
  return cluster.pods.filter(
    (pod) =>
      isInfrastructure(pod) &&
      !k.hasEnded(pod) &&
      !pod.metadata.deletionTimestamp &&
      !pod.metadata.annotations?.["kubernetes.io/config.mirror"],
  );
}

async function readLogs(ask: Ask, adminNode: SiteNode, cluster: ClusterState): Promise<k.Texts> {
  const ready = new Set(cluster.nodes.filter((node) => k.holds(node, "Ready")).map(k.nameOf));
  const questions = livePlatformPods(cluster)
    .filter((pod) => !k.holds(pod, "Ready") && ready.has(pod.spec?.nodeName ?? ""))
    .flatMap((pod): [string, string][] => {
      const { container } = podTrouble(pod, cluster.warnings);
      const { name, namespace = "" } = pod.metadata;
      return container ? [[k.nameOf(pod), kube("logs", name, "-n", namespace, "-c", container, "--tail=5")]] : [];
    });
  if (questions.length === 0) return {};
  const { answers = {} } = await ask(adminNode, Object.fromEntries(questions.slice(0, MOST_LOGS)), { seconds: 10 });
  return Object.fromEntries(Object.entries(answers).map(([name, each]) => [name, each.ok ? complaint(each) : ""]));
}

export async function observeCluster(ask: Ask, adminNode: SiteNode): Promise<ClusterState | string> {
  const reply = await ask(adminNode, QUESTIONS, { seconds: 60 });
  if (reply.unreached) return reply.unreached.found;
  const cluster = parseClusterState(reply.answers);
  return typeof cluster === "string" ? cluster : { ...cluster, logs: await readLogs(ask, adminNode, cluster) };
}
