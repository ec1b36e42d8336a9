// What the stack's own objects restart: CoreDNS, the NIC's DaemonSets, workspaces and teams.
import { isDeepStrictEqual } from "node:util";
import { changedFields } from "../../../config/changes/edits";
import { NAMESPACES, RELEASES } from "../../../config/layers";
import type { Site } from "../../../config/site";
import { valueAt } from "../../../lib/merge";
import { needsSecret } from "../../../manifests/apps/workspace-pod";
import { NIC_CLUSTER_POLICY, nicClusterPolicy } from "../../../manifests/network-operator";
import { rdmaPlugin } from "../../../manifests/rdma-plugin";
import { nicClusterPolicySettings, rdmaPluginSettings } from "../../../manifests/settings";
import type { ClusterFacts, Facts } from "../../survey/facts";
import { objectId, POD_LABEL } from "../../survey/objects";
import { changesCorefile } from "../layers";
import { memberControlPlanes } from "../members";
import { divergence, statefulSetOf } from "../objects";
import { upgradesControlPlane } from "../versions";
import { type Effect, onWorkload, podsOf, workloadsIn } from "./effect";
import { harm, releaseId } from "./releases";

export const NIC_POLICY_ID = objectId("NicClusterPolicy", { name: NIC_CLUSTER_POLICY });

function inStack({ stack }: Facts, kind: string): string[] {
  return Object.entries(stack?.objects ?? {}).flatMap(([id, object]) => (object?.kind === kind ? [id] : []));
}

const workloadOf = (id: string): string => id.replace(/.* /, "");

function ofCoreDns(site: Site, facts: Facts, cluster: ClusterFacts): Effect[] {
  const upgrades = memberControlPlanes(facts).some((host) => upgradesControlPlane(site, host));
  const verb = changesCorefile(site, cluster) ? "restarts" : upgrades ? "may restart" : undefined;
  return verb ? onWorkload(cluster, "coreDns", verb, "kube-system/coredns") : [];
}

function ofRdmaPlugin(site: Site, facts: Facts, cluster: ClusterFacts): Effect[] {
  const settings = rdmaPluginSettings(site);
  const wanted = new Map(
    (settings ? rdmaPlugin(settings) : []).map((each) => [objectId(each.kind, each.metadata), each.spec]),
  );
  return inStack(facts, "DaemonSet").flatMap((id) => {
    const changes = changedFields(facts.stack?.objects?.[id]?.spec, wanted.get(id)).length > 0;
    const verb = !wanted.has(id) ? "removes" : changes ? "restarts" : divergence(facts, id) && "may restart";
    return verb ? onWorkload(cluster, "rdmaPlugin", verb, workloadOf(id)) : [];
  });
}

function ofNicPolicy(site: Site, facts: Facts, cluster: ClusterFacts): Effect[] {
  const [settings, old] = [nicClusterPolicySettings(site), facts.stack?.objects?.[NIC_POLICY_ID]?.spec];
  if (!settings || !old) return [];
  const now = nicClusterPolicy(settings).spec;
  const fields = changedFields(old, now).map(({ path }) => path[0]);
  if (fields.length === 0 && !divergence(facts, NIC_POLICY_ID)) return [];
  const own = cluster.releaseWorkloads?.[releaseId(RELEASES.networkOperator)] ?? [];
  const operands = workloadsIn(cluster, NAMESPACES.networkOperator).filter((each) => !own.includes(each));
  const hasDriver = [old, now].some((spec) => valueAt(spec, ["ofedDriver"]));
  const reloadsDriver = hasDriver && fields.some((field) => field === "ofedDriver" || field === "tolerations");
  const users = cluster.pods.filter((pod) => reloadsDriver && (pod.usesRdma || pod.hasSecondNetwork));
  return [
    ...operands.flatMap((each) => onWorkload(cluster, "nicClusterPolicy", "may restart", each)),
    ...harm("nicClusterPolicy", "takes", "the ConnectX driver from its pods", users),
  ];
}

function ofWorkspaces(site: Site, facts: Facts, cluster: ClusterFacts): Effect[] {
  const sets = site.apps.workspaces.map((workspace) => ({ workspace, ...statefulSetOf(site, facts, workspace) }));
  const effect = (id: string, verb: Effect["verb"], applies: (ordinal: number) => boolean): Effect[] => {
    const what = workloadOf(id);
    const pods = podsOf(cluster, what).filter(({ name }) => applies(Number(name.slice(what.length + 1))));
    return harm("workspace", verb, what, pods).map((each) => ({ ...each, item: what.replace(/.*\/ws-/, "") }));
  };
  const staying = sets.flatMap(({ workspace, id, template, digest }) => {
    const [known, live] = [facts.stack?.objects?.[id], cluster.objects?.get(id)?.[POD_LABEL]];
    // A StatefulSet of 0.1.0 has no such label.
    const differs = live
      ? live !== digest
      : !isDeepStrictEqual(valueAt(known?.spec, ["template", "spec"]), valueAt(template, ["spec"]));
    const getsNewSecret = needsSecret(workspace) && facts.stack !== undefined && !known;
    return [
      ...effect(id, "stops", (ordinal) => ordinal >= workspace.replicas),
      ...effect(
        id,
        "restarts",
        (ordinal) => ordinal < workspace.replicas && ((differs && Boolean(live ?? facts.stack)) || getsNewSecret),
      ),
    ];
  });
  const removed = inStack(facts, "StatefulSet").filter((id) => !sets.some((set) => set.id === id));
  return [...staying, ...removed.flatMap((id) => effect(id, "removes", () => true))];
}

/** The namespaces that this run deletes, with all that is in them. */
export function deletedTeams(site: Site, { stack }: Facts): string[] {
  return (stack?.deletableTeams ?? []).filter((name) => !site.apps.teams.some((team) => team.name === name));
}

function ofTeams(site: Site, facts: Facts, { pods }: ClusterFacts): Effect[] {
  return deletedTeams(site, facts).map((item) => ({
    part: "team",
    verb: "removes",
    what: `the namespace ${item} with its claims`,
    item,
    pods: pods.filter(({ name }) => name.startsWith(`${item}/`)),
  }));
}

export function objectEffects(site: Site, facts: Facts, cluster: ClusterFacts): Effect[] {
  return [ofCoreDns, ofRdmaPlugin, ofNicPolicy, ofWorkspaces, ofTeams].flatMap((effects) =>
    effects(site, facts, cluster),
  );
}
