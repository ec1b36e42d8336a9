// Pulumi compares an object with its state alone. These compare the state with the cluster.
import { objectName } from "../../config/apps/names";
import type { WorkspaceSettings } from "../../config/apps/schema/workspace";
import type { Site } from "../../config/site";
import { workspaceObjects } from "../../manifests/apps/workspace";
import { keepsIpcLock } from "../../manifests/apps/workspace-pod";
import { digestOf } from "../steps/step";
import type { Facts } from "../survey/facts";
import { APPLIED_LABEL, objectId } from "../survey/objects";
import { clusterOf } from "./members";

export interface ObjectPlan {
  /** By `objectId`. A new one has the object applied, though the stack has not changed it. */
  readonly revisions: Readonly<Partial<Record<string, string>>>;
  /** The provider cannot update these. */
  readonly missing: readonly string[];
  /** Without the cluster's word, no label may show as a change. */
  readonly surveyed: boolean;
  /** For each workspace's StatefulSet. */
  readonly podDigests: Readonly<Partial<Record<string, string>>>;
  readonly drift: readonly string[];
}

export function divergence(facts: Facts, id: string): "missing" | "altered" | undefined {
  const [objects, known] = [clusterOf(facts)?.objects, facts.stack?.objects?.[id]];
  if (!objects || !known) return undefined;
  if (!objects.has(id)) return "missing";
  return objects.get(id)?.[APPLIED_LABEL] === known.applied ? undefined : "altered";
}

/** The StatefulSet that this run applies. */
export function statefulSetOf(
  site: Site,
  facts: Facts,
  workspace: WorkspaceSettings,
): { id: string; template: unknown; digest: string } {
  const { cluster } = site.apps;
  const ipcLock = keepsIpcLock(workspace, cluster.rdmaResource, facts.stack?.workspacePods?.[objectName(workspace)]);
  const { kind, metadata, spec } = workspaceObjects(workspace, cluster, ipcLock).statefulSet;
  const { password, passwordGeneration } = workspace.ssh;
  return {
    id: objectId(kind, metadata),
    template: spec?.template,
    digest: digestOf([spec?.template, password && passwordGeneration]),
  };
}

export function planObjects(site: Site, facts: Facts, nonce: string): ObjectPlan {
  const known = Object.entries(facts.stack?.objects ?? {}).map(([id, object]) => ({
    id,
    revision: object?.applied?.split(".")[1],
    found: divergence(facts, id),
  }));
  const sets = site.apps.workspaces.map((workspace) => statefulSetOf(site, facts, workspace));
  return {
    revisions: Object.fromEntries(known.map(({ id, revision, found }) => [id, found ? nonce : revision])),
    missing: known.flatMap(({ id, found }) => (found === "missing" ? [id] : [])),
    surveyed: clusterOf(facts) !== undefined || !facts.stack?.hadCluster,
    podDigests: Object.fromEntries(sets.map(({ id, digest }) => [id, digest])),
    drift: known.flatMap(({ id, found }) =>
      found
        ? [`${id.replace(" /", " ")} ${found === "missing" ? "is missing" : "is not as this stack applied it"}`]
        : [],
    ),
  };
}
