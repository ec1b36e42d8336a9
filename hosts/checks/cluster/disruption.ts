// What no run disturbs: pods without the stack file's leave, and a cluster that has a node under maintenance.
import { covers, type Permission, permissionsGiven } from "../../../config/changes/permissions";
import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { nameList } from "../../../lib/lists";
import { isUnderMaintenance, openMaintenance } from "../../maintenance/open";
import type { Effect } from "../../plan/effects";
import { describeEffects } from "../../plan/summary";
import type { Facts, PodFacts } from "../../survey/facts";
import { refusal, warning } from "./catalog";

interface Protected {
  readonly key: "endSessions" | "drainGpuJobs" | "drainBarePods";
  /** What the permission must name for this pod. Nothing, where it is not of this kind. */
  readonly owner: (pod: PodFacts) => string | undefined;
  readonly pods: string;
  readonly why: string;
}

const PROTECTED: readonly Protected[] = [
  {
    key: "endSessions",
    owner: (pod) => pod.workspace,
    pods: "running workspaces",
    why: "Their sessions would end, and files outside their volumes would be lost.",
  },
  {
    key: "drainGpuJobs",
    owner: (pod) => (pod.usesGpu && !pod.workspace ? pod.node : undefined),
    pods: "pods that hold GPUs",
    why: "A job would lose all its work since its last checkpoint.",
  },
  {
    key: "drainBarePods",
    owner: (pod) => (pod.hasController ? undefined : pod.node),
    pods: "pods without a controller",
    why: "Nothing would start them again.",
  },
];

export function checkDisruption(site: Site, effects: readonly Effect[]): Finding[] {
  // Fewer replicas are asked for in so many words.
  const stopped = new Set(effects.flatMap(({ verb, pods }) => (verb === "stops" ? pods : [])));
  return PROTECTED.flatMap(({ key, owner, pods: kind, why }) => {
    const permission: Permission = site.cluster[key];
    const isGuarded = (pod: PodFacts): boolean => {
      const name = owner(pod);
      return Boolean(name) && !covers(permission, name ?? "") && !stopped.has(pod);
    };
    const causes = effects.filter(({ pods }) => pods.some(isGuarded));
    const pods = [...new Set(causes.flatMap((effect) => effect.pods.filter(isGuarded)))];
    if (pods.length === 0) return [];
    const names = [...new Set(pods.flatMap((pod) => owner(pod) ?? []))].sort();
    const how = nameList(describeEffects(causes.map((effect) => ({ ...effect, pods: [] }))), "; ");
    const hold = causes.some(({ part }) => part === "drain")
      ? " To upgrade the rest of the cluster meanwhile, give those nodes `hold: true`."
      : "";
    return [
      refusal("cluster-drain", [...new Set(pods.map(({ node }) => node))], {
        found: `this run ${how}, and so disrupts ${kind}: ${nameList(pods.map(({ name }) => name))}`,
        why,
        remedy: `Let them finish, or for this one run set cluster.${key} to [${nameList(names)}].${hold}`,
      }),
    ];
  });
}

export function checkPermissions(site: Site): Finding[] {
  const given = permissionsGiven(site);
  if (given.length === 0) return [];
  return [
    warning("cluster-drain", [], {
      found: `the stack file lets runs end people's work: ${given.join(", ")}`,
      why: "That holds for every later edit and repair too.",
      remedy: "Take it out once the run that needs it is done.",
    }),
  ];
}

/** A node that leaves takes its maintenance with it. */
export function checkMaintenance({ hosts }: Facts): Finding[] {
  return hosts
    .filter(({ node, owed }) => node.state === "present" && isUnderMaintenance(owed))
    .map(({ node }) => openMaintenance(node.name));
}
