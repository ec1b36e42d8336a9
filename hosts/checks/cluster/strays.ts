import { WORKSPACE_LABEL } from "../../../config/apps/names";
import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { layerManifests } from "../../../manifests";
import { releaseId, wantedReleases } from "../../plan/effects/releases";
import { clusterOf } from "../../plan/members";
import type { ClusterFacts, Facts } from "../../survey/facts";
import { APPLIED_LABEL, OBJECT_RESOURCES, objectId } from "../../survey/objects";
import type { StackMemory } from "../../survey/state";
import { refusal } from "./catalog";

/** These stay on purpose when their owner goes, or do nothing by themselves. */
const KEPT = /^(Namespace|PersistentVolume(Claim)?|Secret|ResourceQuota|LimitRange|CiliumNetworkPolicy) /;

interface Stray {
  readonly name: string;
  readonly removal: string;
}

function strayObjects(site: Site, cluster: ClusterFacts, stack: StackMemory): Stray[] {
  const ours = [...(cluster.objects ?? [])].filter(
    ([id, labels]) => labels[APPLIED_LABEL] && !KEPT.test(id) && !stack.objects?.[id],
  );
  if (ours.length === 0) return [];
  const wanted = new Set(
    Object.values(layerManifests(site))
      .flat()
      .map(({ kind, metadata }) => objectId(kind, metadata)),
  );
  return ours
    .filter(([id]) => !wanted.has(id))
    .map(([id, labels]) => {
      const [kind = "", namespace, name] = id.split(/[ /]/);
      const workspace = labels[WORKSPACE_LABEL];
      const selected = `statefulsets,services,configmaps,serviceaccounts --selector ${WORKSPACE_LABEL}=${workspace}`;
      return {
        name: workspace
          ? `the workspace ${workspace}, which somebody may still log in to`
          : `the ${id.replace(" /", " ")}`,
        removal: `kubectl delete ${workspace ? selected : `${OBJECT_RESOURCES[kind]}/${name}`}${namespace && ` --namespace ${namespace}`}`,
      };
    });
}

function strayReleases(site: Site, cluster: ClusterFacts, stack: StackMemory): Stray[] {
  const known = [...wantedReleases(site).map(releaseId), ...Object.keys(stack.chartVersions ?? {})];
  return Object.entries(cluster.descriptions ?? {})
    .filter(([id, description]) => description?.startsWith("gpuplane ") && !known.includes(id))
    .map(([id]) => ({
      name: `the Helm release ${id}`,
      removal: id.replace(/(.*)\/(.*)/, "helm uninstall $2 --namespace $1"),
    }));
}

/** Never deleted unasked: with an old state and its stack file, they are somebody's newer work. */
export function checkStrays(site: Site, facts: Facts): Finding[] {
  const [cluster, { stack }] = [clusterOf(facts), facts];
  if (!cluster || !stack) return [];
  return [...strayObjects(site, cluster, stack), ...strayReleases(site, cluster, stack)].map(({ name, removal }) =>
    refusal("stray-objects", [], {
      found: `the cluster has ${name}; gpuplane made it, but neither the stack file nor the state has it`,
      why: "No run would remove it. A restore brings back what was removed since the backup, and an old state lacks what was added since.",
      remedy: `Put it back into the stack file, or run \`${removal}\`. From a copy of your own, take the label ${APPLIED_LABEL}.`,
    }),
  );
}
