import { namespaceOf, objectName, type ReleaseName } from "../../../config/apps/names";
import type { WorkspaceSettings } from "../../../config/apps/schema/workspace";
import type { Site } from "../../../config/site";
import { groupBy } from "../../../lib/collections";
import { addonReleases } from "../../../mirror/inventory/app-releases";
import type { ClusterState } from "../observe/cluster";
import { hasEnded, holds, named, nameOf, type Pod, type Workload } from "../observe/objects";
import type { Snapshot } from "../observe/snapshot";
import type { Subject } from "./layers";
import { type Problem, REAPPLY, RUN_UP } from "./problem";
import { excusedNodes, podProblem } from "./workloads";

/** An add-on or a workspace of the stack file. */
export interface AppState {
  readonly kind: "add-on" | "workspace";
  readonly name: string;
  readonly state: "ok" | "stopped" | "failing" | "unknown";
}

interface JudgedApp extends Omit<AppState, "state"> {
  readonly stopped?: boolean;
  readonly problems: readonly Problem[];
}

type Judge = (workload: Workload, subject: Subject) => Problem[];

function workloadJudge(snapshot: Snapshot, cluster: ClusterState): Judge {
  const excused = excusedNodes(snapshot.site);
  const live = cluster.pods.filter((pod) => !hasEnded(pod) && !pod.metadata.deletionTimestamp);
  const byNamespace = groupBy(live, ({ metadata }) => metadata.namespace);
  return (workload, subject) => {
    const selector = Object.entries(workload.spec?.selector?.matchLabels ?? {});
    if (selector.length === 0) return [];
    const isOwn = ({ metadata }: Pod): boolean => selector.every(([key, value]) => metadata.labels?.[key] === value);
    const pods = byNamespace.get(workload.metadata.namespace ?? "")?.filter(isOwn) ?? [];
    if (pods.length === 0 && workload.spec?.replicas) {
      const found = `The ${workload.kind ?? "workload"} ${nameOf(workload)} has no pod`;
      const remedy = `Read \`kubectl -n ${workload.metadata.namespace ?? ""} get events\`.`;
      return [{ subject, found, remedy, alsoAfter: ["controllers", "hami-scheduler"] }];
    }
    // A DaemonSet's pod on a node that is known to be away is no loss. A workspace there is.
    const counts = (pod: Pod): boolean => workload.kind !== "DaemonSet" || !excused.includes(pod.spec?.nodeName ?? "");
    return pods
      .filter((pod) => !holds(pod, "Ready") && counts(pod))
      .map((pod) => podProblem(snapshot, cluster, pod, subject));
  };
}

function releaseProblems({ name, namespace }: ReleaseName, cluster: ClusterState, judge: Judge): Problem[] {
  const status = cluster.releases[`${namespace}/${name}`];
  const subject = "add-on";
  if (!status) return [{ subject, found: `The add-on ${name} is not installed`, remedy: REAPPLY, standsAlone: true }];
  const isOwn = ({ metadata: { annotations } }: Workload): boolean =>
    annotations?.["meta.helm.sh/release-name"] === name && annotations["meta.helm.sh/release-namespace"] === namespace;
  const problems = cluster.workloads.filter(isOwn).flatMap((workload) => judge(workload, subject));
  if (problems.length > 0 || status === "deployed") return problems;
  return [{ subject, found: `Helm's release of the add-on ${name} is ${status}`, remedy: RUN_UP }];
}

function judgeWorkspace(settings: WorkspaceSettings, workload: Workload | undefined, judge: Judge): JudgedApp {
  const { name } = settings;
  const subject = "workspace";
  const gone = { subject, found: `The workspace ${name} does not exist`, remedy: REAPPLY, standsAlone: true } as const;
  const problems = (workload ? judge(workload, subject) : [gone]).map((problem) => ({ ...problem, warning: true }));
  return { kind: "workspace", name, stopped: workload?.spec?.replicas === 0, problems };
}

function judgeApps(snapshot: Snapshot, cluster: ClusterState): JudgedApp[] {
  const { addons, workspaces } = snapshot.site.apps;
  const judge = workloadJudge(snapshot, cluster);
  const statefulSets = groupBy(
    cluster.workloads.filter(({ kind }) => kind === "StatefulSet"),
    nameOf,
  );
  return [
    ...addons.map((addon): JudgedApp => ({
      kind: "add-on",
      name: addon.name,
      problems: addonReleases(addon)
        .flatMap(({ release }) => releaseProblems(release, cluster, judge))
        .map((problem) => ({ ...problem, warning: !addon.wait })),
    })),
    ...workspaces.map((each) =>
      judgeWorkspace(each, statefulSets.get(`${namespaceOf(each)}/${objectName(each)}`)?.[0], judge),
    ),
  ];
}

function storageClassProblems({ apps: { nfs, local } }: Site, { storageClasses }: ClusterState): Problem[] {
  const classes = [["storage", nfs] as const, ["local-storage", local] as const];
  return classes.flatMap(([subject, settings]) => {
    if (!settings || named(storageClasses, settings.className)) return [];
    return {
      subject,
      found: `The StorageClass ${settings.className} does not exist`,
      remedy: REAPPLY,
      standsAlone: true,
    };
  });
}

export function appProblems(snapshot: Snapshot, cluster: ClusterState): Problem[] {
  return [
    ...storageClassProblems(snapshot.site, cluster),
    ...judgeApps(snapshot, cluster).flatMap(({ problems }) => problems),
  ];
}

export function appStates(snapshot: Snapshot): AppState[] {
  const { site, cluster } = snapshot;
  if (cluster) {
    return judgeApps(snapshot, cluster).map(({ kind, name, stopped, problems }) => ({
      kind,
      name,
      state: problems.length > 0 ? "failing" : stopped ? "stopped" : "ok",
    }));
  }
  return [
    ...site.apps.addons.map(({ name }) => ({ kind: "add-on", name, state: "unknown" }) as const),
    ...site.apps.workspaces.map(({ name }) => ({ kind: "workspace", name, state: "unknown" }) as const),
  ];
}
