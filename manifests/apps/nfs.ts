import { posix } from "node:path";
import { NFS_DRIVER } from "../../config/apps/names";
import type { NfsSettings } from "../../config/apps/schema/charts";
import { ON_CONTROL_PLANES, type Toleration } from "../../config/placement";
import type { Overrides } from "../../config/site";
import { mergeChartValues } from "../../lib/merge";
import { keepingTolerations, storageClassHead, type StorageClassObject } from "./storage";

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
  return keepingTolerations(mergeChartValues(ours, values), values, ["controller"], controlPlaneTolerations);
}

/** Not the chart's own class: most of its fields are immutable, and Helm cannot replace an object. */
export function nfsStorageClass(nfs: NfsSettings): StorageClassObject {
  const { className, defaultClass, server, share, folder = ".", reclaimPolicy, mountOptions } = nfs;
  return {
    ...storageClassHead(className, defaultClass),
    provisioner: NFS_DRIVER,
    parameters: { server, share, subDir: posix.join(folder, FOLDERS[reclaimPolicy]) },
    reclaimPolicy,
    allowVolumeExpansion: true,
    mountOptions,
  };
}
