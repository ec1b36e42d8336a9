// Who holds which GPUs, against which quota, and what waits.
import type { Site } from "../../config/site";
import { columns } from "../../lib/columns";
import { quantity } from "../../lib/quantity";
import { BOUNDS_NAME, QUOTA_RESOURCES } from "../../manifests/teams/bounds";
import { lastLines } from "../diagnosis/access/hosts";
import { gpusHeld } from "../diagnosis/causes/gpu";
import type { ClusterState } from "../diagnosis/observe/cluster";
import { hasEnded, holds, named, nameOf, type Pod, podTrouble, type Resource } from "../diagnosis/observe/objects";

type Measure = keyof typeof QUOTA_RESOURCES;

/** In cards, MiB, cores and bytes. `limit` is the cluster's, which is not the stack file's until `up` has run. */
export type TeamUse = { readonly name: string } & Readonly<Record<Measure, { used?: number; limit?: number }>>;

export interface GpuHolder {
  readonly pod: string;
  readonly node: string;
  readonly gpus: number;
  /** Only HAMi says which cards. */
  readonly slices: readonly { readonly card: string; readonly memoryMiB: number }[];
}

export interface Sharing {
  readonly teams: readonly TeamUse[];
  readonly gpuHolders: readonly GpuHolder[];
  readonly waiting: readonly { readonly name: string; readonly why: string }[];
}

/** HAMi writes `UUID,TYPE,MIB,CORES:` for each card, and a semicolon after each container. */
function slicesOf({ metadata }: Pod): GpuHolder["slices"] {
  const written = metadata.annotations?.["hami.io/vgpu-devices-allocated"] ?? "";
  return [...written.matchAll(/([^,:;]+),[^,]*,(\d+),/g)].map(([, card = "", mib]) => ({
    card,
    memoryMiB: Number(mib),
  }));
}

function teamUse(name: string, cluster: ClusterState, pods: readonly Pod[]): TeamUse {
  const { hard = {}, used = {} } = named(cluster.quotas, `${name}/${BOUNDS_NAME}`)?.status ?? {};
  const measure = (key: Measure, least?: number): TeamUse[Measure] => {
    const [limit, counted] = [hard[QUOTA_RESOURCES[key]], used[QUOTA_RESOURCES[key]]];
    return limit === undefined
      ? { used: least }
      : { used: Math.max(quantity(counted), least ?? 0), limit: quantity(limit) };
  };
  const own = pods.filter(({ metadata }) => metadata.namespace === name);
  const memory = own.flatMap(slicesOf).reduce((sum, { memoryMiB }) => sum + memoryMiB, 0);
  return {
    name,
    gpus: measure("gpus", gpusHeld(own)),
    gpuMemoryMiB: measure("gpuMemoryMiB", memory || undefined),
    cpu: measure("cpu"),
    memory: measure("memory"),
  };
}

/** A pod that admission refuses is never made. Only its controller's events tell, and they outlast the cause. */
function refusedPods(
  { workloads, jobs, warnings }: ClusterState,
  isTeams: (each: Resource) => boolean,
): Sharing["waiting"] {
  const lacking = [
    ...workloads.filter(({ spec, status }) => (status?.replicas ?? 0) < (spec?.replicas ?? 0)),
    ...jobs.filter(
      (job) => !job.spec?.suspend && !holds(job, "Failed") && (job.status?.active ?? 0) < (job.spec?.parallelism ?? 1),
    ),
  ];
  const refusals = warnings
    .filter(({ reason }) => reason === "FailedCreate")
    .sort((a, b) => (a.lastTimestamp ?? "").localeCompare(b.lastTimestamp ?? ""));
  return lacking.filter(isTeams).flatMap((controller) => {
    const last = refusals.findLast(({ involvedObject: { kind, namespace, name = "" } }) => {
      const owner = kind === "ReplicaSet" ? name.replace(/-[^-]*$/, "") : name;
      return `${namespace}/${owner}` === nameOf(controller);
    });
    const why = last && `gets no pod: ${lastLines(last.message?.replace(/^.*? is forbidden: /, "") ?? "")}`;
    return why ? [{ name: `${controller.kind} ${nameOf(controller)}`, why }] : [];
  });
}

/** Nothing, for a site without teams. */
export function sharing({ apps }: Site, cluster: ClusterState | undefined): Partial<Sharing> {
  if (!cluster || apps.teams.length === 0) return {};
  const names = new Set<string | undefined>(apps.teams.map(({ name }) => name));
  const isTeams = ({ metadata }: Resource): boolean => names.has(metadata.namespace);
  const pods = cluster.pods.filter((pod) => !hasEnded(pod));
  const pending = pods.filter((pod) => pod.status?.phase === "Pending" && (isTeams(pod) || gpusHeld([pod]) > 0));
  return {
    teams: apps.teams.map(({ name }) => teamUse(name, cluster, pods)),
    gpuHolders: pods.flatMap((pod) => {
      const [node, gpus] = [pod.spec?.nodeName, gpusHeld([pod])];
      return node && gpus > 0 ? [{ pod: nameOf(pod), node, gpus, slices: slicesOf(pod) }] : [];
    }),
    waiting: [
      ...pending.map((pod) => ({ name: `Pod ${nameOf(pod)}`, why: podTrouble(pod, cluster.warnings).text })),
      ...refusedPods(cluster, isTeams),
    ],
  };
}

const MOST_ROWS = 12;

function use({ used, limit }: TeamUse[Measure], unit: string = "", size: number = 1): string {
  const amount = (value: number): number => Math.round((value / size) * 100) / 100;
  return used === undefined ? "-" : `${amount(used)}${limit === undefined ? "" : ` of ${amount(limit)}`}${unit}`;
}

function holding({ gpus, slices }: GpuHolder): string {
  const shares = slices.map(({ card, memoryMiB }) => `${memoryMiB} MiB of ${card.slice(0, 12)}`);
  return shares.join(", ") || `${gpus} ${gpus === 1 ? "GPU" : "GPUs"}`;
}

export function sharingBlocks({ teams = [], gpuHolders = [], waiting = [] }: Partial<Sharing>, all: boolean): string[] {
  const table = (head: string[], rows: string[][]): string => {
    const shown = all ? rows : rows.slice(0, MOST_ROWS);
    const more = shown.length < rows.length ? `\n--all lists ${rows.length - shown.length} more.` : "";
    return rows.length > 0 ? columns([head, ...shown]) + more : "";
  };
  return [
    table(
      ["TEAM", "GPUS", "GPU MEMORY", "CPU", "MEMORY"],
      teams.map((team) => [
        team.name,
        use(team.gpus),
        use(team.gpuMemoryMiB, " MiB"),
        use(team.cpu),
        use(team.memory, " GiB", 2 ** 30),
      ]),
    ),
    table(
      ["POD", "NODE", "HOLDS"],
      gpuHolders.map((each) => [each.pod, each.node, holding(each)]),
    ),
    table(
      ["WAITING", "WHY"],
      waiting.map(({ name, why }) => [name, why]),
    ),
  ];
}
