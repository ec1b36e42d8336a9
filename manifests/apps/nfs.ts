import { posix } from "node:path";
import { NFS_DRIVER } from "../../config/apps/names";
import type { NfsSettings } from "../../config/apps/schema/charts";
import { ON_CONTROL_PLANES, type Toleration } from "../../config/placement";
import type { Overrides } from "../../config/site";
import { mergeChartValues, mergeOverrides, valueAt } from "../../lib/merge";
import type { KubernetesObject } from "../object";

export interface StorageClassObject extends KubernetesObject {
  readonly provisioner: string;
  readonly parameters: Readonly<Record<string, string>>;
  readonly reclaimPolicy: string;
  readonly allowVolumeExpansion: boolean;
  readonly mountOptions: string[];
}

/**
 * The driver deletes a volume's folder some time after its claim has gone, by when a new claim may have that name.
 * So only a folder that is never deleted goes by name alone. No claim's name has an underscore.
 */
const FOLDERS = {
  Retain: "${pvc.metadata.namespace}/${pvc.metadata.name}",
  Delete: "${pvc.metadata.namespace}/${pvc.metadata.name}_${pv.metadata.name}",
};

export function nfsValues({ values }: NfsSettings, controlPlaneTolerations: readonly Toleration[]): Overrides {
  const ours = {
    controller: {
      // Without the snapshot CRDs, which nothing installs, this sidecar only logs errors.
      enableSnapshotter: false,
      // Keeps it running while the GPU machines are drained.
      nodeSelector: ON_CONTROL_PLANES,
      tolerations: controlPlaneTolerations,
    },
  };
  const merged = mergeChartValues(ours, values);
  // A list replaces ours, which would leave the controller no node.
  const own = valueAt(values, ["controller", "tolerations"]);
  if (!Array.isArray(own)) return merged;
  return mergeOverrides(merged, { controller: { tolerations: [...controlPlaneTolerations, ...(own as unknown[])] } });
}

/** Not the chart's own class: most of its fields are immutable, and Helm cannot replace an object. */
export function nfsStorageClass(nfs: NfsSettings): StorageClassObject {
  const { className, defaultClass, server, share, folder = ".", reclaimPolicy, mountOptions } = nfs;
  return {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name: className, annotations: { "storageclass.kubernetes.io/is-default-class": String(defaultClass) } },
    provisioner: NFS_DRIVER,
    parameters: { server, share, subDir: posix.join(folder, FOLDERS[reclaimPolicy]) },
    reclaimPolicy,
    allowVolumeExpansion: true,
    mountOptions,
  };
}
