// Pod Security forbids a pod to name a host's folder, so each export and folder is a volume with a claim of its own.
import { namespaceOf, READ_ONLY_CLAIM, WORKSPACE_LABEL } from "../../config/apps/names";
import type { WorkspaceSettings } from "../../config/apps/schema/workspace";
import { sha256 } from "../../lib/digest";
import type { KubernetesObject } from "../object";

type Mount = WorkspaceSettings["mounts"][number];

/** A volume's source cannot be edited, so another source has another name. */
export function claimOf(workspace: WorkspaceSettings, { claim, nfs, hostPath, readOnly }: Mount): string {
  const digest = sha256(JSON.stringify([namespaceOf(workspace), nfs, hostPath])).slice(0, 10);
  return claim ?? `${readOnly ? READ_ONLY_CLAIM : "gpuplane-rw-"}${workspace.name}-${digest}`;
}

export interface MountObjects {
  readonly volume: KubernetesObject;
  readonly claim: KubernetesObject;
}

function objectsOf(workspace: WorkspaceSettings, name: string, { nfs, hostPath }: Mount): MountObjects {
  const [namespace, labels] = [namespaceOf(workspace), { [WORKSPACE_LABEL]: workspace.name }];
  const [server, path] = nfs?.split(":") ?? [];
  const source = nfs ? { nfs: { server, path } } : { hostPath: { path: hostPath, type: "Directory" } };
  // The API demands a size, and nothing reads it.
  const [common, size] = [{ accessModes: ["ReadWriteMany"] }, { storage: "1Gi" }];
  return {
    volume: {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name, labels },
      spec: {
        ...common,
        ...source,
        capacity: size,
        persistentVolumeReclaimPolicy: "Retain",
        claimRef: { namespace, name },
      },
    },
    claim: {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name, namespace, labels },
      spec: { ...common, resources: { requests: size }, storageClassName: "", volumeName: name },
    },
  };
}

export function mountObjects(workspace: WorkspaceSettings): MountObjects[] {
  const own = new Map(
    workspace.mounts.flatMap((mount) => (mount.claim ? [] : [[claimOf(workspace, mount), mount] as const])),
  );
  return [...own].map(([name, mount]) => objectsOf(workspace, name, mount));
}
