// What Helm's upgrades and uninstalls do, judged by each chart as rendered with its old and its new values.
import { basename } from "node:path/posix";
import { isDeepStrictEqual } from "node:util";
import { LOCAL_RELEASE, MANIFESTS_SUFFIX, NFS_RELEASE } from "../../../config/apps/names";
import type { Part } from "../../../config/changes/costs";
import { changedFields } from "../../../config/changes/edits";
import { cutsPodNetwork, GPU_MANAGERS, GPU_OPERANDS, NVIDIA_TOOLKIT } from "../../../config/changes/fields";
import { chartsInUse, NAMESPACES, RELEASES } from "../../../config/layers";
import type { Site } from "../../../config/site";
import { valueAt } from "../../../lib/merge";
import type { KubernetesObject } from "../../../manifests/object";
import { appReleases } from "../../../mirror/inventory/app-releases";
import type { ReleaseName } from "../../steps/layers";
import type { ClusterFacts, Facts, PodFacts } from "../../survey/facts";
import { type Effect, onWorkload, workloadsIn } from "./effect";

export interface Rendering {
  readonly values: unknown;
  readonly objects: readonly KubernetesObject[];
}

/** A release that this run upgrades. */
export interface Upgrade {
  readonly release: ReleaseName;
  /** Absent where the release's last chart or values are not known. */
  readonly from?: Rendering;
  readonly to?: Rendering;
}

export function releaseId({ namespace, name }: ReleaseName): string {
  return `${namespace}/${name}`;
}

export function wantedReleases(site: Site): ReleaseName[] {
  return [...chartsInUse(site).map((chart) => RELEASES[chart]), ...appReleases(site).map(({ release }) => release)];
}

/** As `namespace/name`: those of the stack that the stack file no longer has. */
export function leavingReleases(site: Site, { stack }: Facts): string[] {
  const wanted = wantedReleases(site).map(releaseId);
  return Object.keys(stack?.chartVersions ?? {}).filter((id) => !wanted.includes(id));
}

function partOf(id: string): Part {
  const ours = Object.entries({ ...RELEASES, nfs: NFS_RELEASE, localStorage: LOCAL_RELEASE });
  return (ours.find(([, release]) => releaseId(release) === id)?.[0] as Part | undefined) ?? "addon";
}

function ofRelease(id: string, effects: readonly Effect[]): Effect[] {
  const item = basename(id, MANIFESTS_SUFFIX);
  return partOf(id) === "addon" ? effects.map((effect) => ({ ...effect, item })) : [...effects];
}

function specOf({ objects }: Rendering, namespace: string, workload: string): unknown {
  return objects.find(
    ({ kind, metadata }) =>
      /^(Deployment|DaemonSet|StatefulSet)$/.test(kind) &&
      `${metadata.namespace || namespace}/${metadata.name}` === workload,
  )?.spec;
}

function verbFor({ release, from, to }: Upgrade, workload: string): Effect["verb"] | undefined {
  const [old, now] = [from, to].map((side) => side && specOf(side, release.namespace, workload));
  if (!old) return "may restart";
  if (!now) return "removes";
  if (!isDeepStrictEqual(valueAt(old, ["template"]), valueAt(now, ["template"]))) return "restarts";
  return Number(valueAt(now, ["replicas"])) < Number(valueAt(old, ["replicas"])) ? "may restart" : undefined;
}

export function harm(part: Part, verb: Effect["verb"], what: string, pods: readonly PodFacts[]): Effect[] {
  return pods.length > 0 ? [{ part, verb, what, pods }] : [];
}

export function onPodNetwork({ pods }: ClusterFacts): PodFacts[] {
  return pods.filter((pod) => pod.node && !pod.hostNetwork);
}

function ofDatapath(cluster: ClusterFacts, upgrade: Upgrade): Effect[] {
  const { from, to } = upgrade;
  const cuts = from && to && changedFields(from.values, to.values).some(({ path }) => cutsPodNetwork(path));
  const agentsRestart = verbFor(upgrade, releaseId(RELEASES.cilium)) !== undefined;
  return cuts && agentsRestart ? harm("cilium", "may cut off", "the pod network", onPodNetwork(cluster)) : [];
}

/** The operator, not Helm, makes these from the ClusterPolicy. */
function ofOperands(site: Site, cluster: ClusterFacts, { release, from, to }: Upgrade): Effect[] {
  const [old, now] = [from, to].map((side) => side?.objects.find(({ kind }) => kind === "ClusterPolicy")?.spec);
  const fields = old && now ? changedFields(old, now).map(({ path }) => String(path[0])) : ["all"];
  const named = fields.flatMap((field) => (GPU_OPERANDS[field] ? [`${release.namespace}/${GPU_OPERANDS[field]}`] : []));
  const reachesAll = fields.length > named.length;
  const own = cluster.releaseWorkloads?.[releaseId(release)] ?? [];
  const effects = workloadsIn(cluster, release.namespace)
    .filter((each) => named.includes(each) || (reachesAll && !own.includes(each)))
    .flatMap((each) => onWorkload(cluster, "gpuOperator", named.includes(each) ? "restarts" : "may restart", each))
    .map((effect) => onCanary(site, effect));
  // The toolkit has containerd take its runtimes.
  const runtimes = effects
    .filter(({ what }) => what.endsWith(`/${NVIDIA_TOOLKIT}`))
    .flatMap(({ verb, pods }) =>
      pods.map(({ node }): Effect => ({ part: "containerd", verb, what: "containerd", node, pods: [] })),
    );
  const managesCards = GPU_MANAGERS.some((field) =>
    [old, now].some((spec) => valueAt(spec, [field, "enabled"]) === true),
  );
  const holders = reachesAll && managesCards ? cluster.pods.filter((pod) => pod.usesGpu && pod.node) : [];
  return [...effects, ...runtimes, ...harm("gpuOperator", "takes", "the GPUs from their pods", holders)];
}

function onCanary({ gpu: { canary } }: Site, effect: Effect): Effect {
  const pods = effect.pods.filter(({ node, staysOnNode }) => !canary || !staysOnNode || node === canary);
  return { ...effect, pods };
}

function ofUpgrade(site: Site, cluster: ClusterFacts, upgrade: Upgrade): Effect[] {
  const id = releaseId(upgrade.release);
  const part = partOf(id);
  const own = (cluster.releaseWorkloads?.[id] ?? []).flatMap((workload) => {
    const verb = verbFor(upgrade, workload);
    return verb ? onWorkload(cluster, part, verb, workload) : [];
  });
  if (part === "hami") return own.map((effect) => onCanary(site, effect));
  if (part === "cilium") return [...own, ...ofDatapath(cluster, upgrade)];
  return ofRelease(id, part === "gpuOperator" ? [...own, ...ofOperands(site, cluster, upgrade)] : own);
}

function ofRemoval(cluster: ClusterFacts, id: string): Effect[] {
  const part = partOf(id);
  const hasOperands = part === "gpuOperator" || part === "networkOperator";
  const workloads = hasOperands ? workloadsIn(cluster, NAMESPACES[part]) : (cluster.releaseWorkloads?.[id] ?? []);
  const users: Partial<Record<Part, Effect[]>> = {
    networkOperator: harm(
      part,
      "may cut off",
      "the secondary networks",
      cluster.pods.filter((pod) => pod.hasSecondNetwork),
    ),
    // Nothing could unmount their volumes, or mount them again.
    nfs: harm(
      part,
      "may cut off",
      "the NFS volumes",
      cluster.pods.filter(({ claims }) => claims?.some((claim) => cluster.nfsClaims?.includes(claim))),
    ),
  };
  return ofRelease(id, [
    ...workloads.flatMap((each) => onWorkload(cluster, part, "removes", each)),
    ...(users[part] ?? []),
  ]);
}

export function releaseEffects(
  site: Site,
  facts: Facts,
  cluster: ClusterFacts,
  upgrades: readonly Upgrade[],
): Effect[] {
  return [
    ...upgrades.flatMap((upgrade) => ofUpgrade(site, cluster, upgrade)),
    ...leavingReleases(site, facts).flatMap((id) => ofRemoval(cluster, id)),
  ];
}
