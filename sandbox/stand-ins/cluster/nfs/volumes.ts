import { posix } from "node:path";
import { KubeObject, Labels, Manifest, kind } from "../kube/objects";

export const DRIVER = "nfs.csi.k8s.io";
export const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";

/** Every host has it, so it stands for the server's `/`. */
const SHARED_FOLDER = "/srv/shared";

export interface StorageClass extends KubeObject {
  readonly provisioner: string;
  readonly reclaimPolicy: string;
  readonly parameters?: Labels;
}

export interface Claim extends KubeObject {
  readonly spec: {
    readonly storageClassName?: string;
    readonly volumeName?: string;
    readonly accessModes: readonly string[];
    readonly resources: { readonly requests: Labels };
  };
}

export interface Volume extends KubeObject {
  readonly spec: { readonly persistentVolumeReclaimPolicy: string; readonly hostPath?: { readonly path: string } };
  readonly status?: { readonly phase?: string };
}

export const STORAGE_CLASS = kind<StorageClass>("storage.k8s.io/v1", "StorageClass", "storageclasses");
export const CLAIM = kind<Claim>("v1", "PersistentVolumeClaim");
export const VOLUME = kind<Volume>("v1", "PersistentVolume");

/** The volume for a claim, and its folder. Throws for a class that the real driver refuses. */
export function volumeFor(claim: Claim, storageClass: StorageClass): { folder: string; volume: Manifest } {
  const { name, namespace = "", uid } = claim.metadata;
  const { server, share, subDir = `pvc-${uid}`, ...unknown } = storageClass.parameters ?? {};
  if (!server || !share) throw new Error("server and share are required parameters");
  if (Object.keys(unknown).length > 0) throw new Error(`invalid parameter ${Object.keys(unknown).join(", ")}`);
  const inShare = subDir
    .replaceAll("${pvc.metadata.namespace}", namespace)
    .replaceAll("${pvc.metadata.name}", name)
    .replaceAll("${pv.metadata.name}", `pvc-${uid}`);
  const folder = posix.join(SHARED_FOLDER, posix.resolve("/", share, inShare));
  const spec = {
    storageClassName: storageClass.metadata.name,
    persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
    accessModes: claim.spec.accessModes,
    capacity: claim.spec.resources.requests,
    claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", name, namespace, uid },
    hostPath: { path: folder, type: "Directory" },
  };
  return { folder, volume: { metadata: { name: `pvc-${uid}`, annotations: { [PROVISIONED_BY]: DRIVER } }, spec } };
}

export function isToBeDeleted({ metadata, spec, status }: Volume): boolean {
  const ours = metadata.annotations?.[PROVISIONED_BY] === DRIVER && !metadata.deletionTimestamp;
  return ours && status?.phase === "Released" && spec.persistentVolumeReclaimPolicy === "Delete";
}
