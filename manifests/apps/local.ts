import { LOCAL_DRIVER } from "../../config/apps/names";
import type { LocalSettings } from "../../config/apps/schema/charts";
import { ON_CONTROL_PLANES, TOLERATE_ALL, type Toleration } from "../../config/placement";
import type { Overrides } from "../../config/site";
import { configDigestAnnotation } from "../../lib/digest";
import { mergeChartValues, mergeOverrides } from "../../lib/merge";
import { keepingTolerations, storageClassHead, type StorageClassObject } from "./storage";

/** Any user of a pod may write to its volume. The closed folder around it keeps the host's own users out. */
const SETUP = ["set -eu", 'chmod 700 "${VOL_DIR%/*}"', 'mkdir -m 0777 -p "$VOL_DIR"'].join("\n");

export function localValues({ path, version, values }: LocalSettings, tolerations: readonly Toleration[]): Overrides {
  const ours = {
    image: { repository: "docker.io/rancher/local-path-provisioner", tag: `v${version}` },
    helperImage: { repository: "docker.io/library/busybox", tag: "1.37.0" },
    storageClass: { create: false, provisionerName: LOCAL_DRIVER },
    nodePathMap: [{ node: "DEFAULT_PATH_FOR_NON_LISTED_NODES", paths: [path] }],
    configmap: { setup: SETUP, helperPod: { tolerations: TOLERATE_ALL } },
    // Keeps it running while the GPU machines are drained.
    nodeSelector: ON_CONTROL_PLANES,
    tolerations,
  };
  const merged = keepingTolerations(mergeChartValues(ours, values), values, [], tolerations);
  // It would go on making volumes in the old folder for a minute or two.
  return mergeOverrides(merged, { podAnnotations: configDigestAnnotation([merged.nodePathMap, merged.configmap]) });
}

export function localStorageClass({
  className,
  defaultClass = true,
  reclaimPolicy,
}: LocalSettings): StorageClassObject {
  return {
    // A hostPath volume would come back empty, and without a word, on a node whose disk is not mounted.
    ...storageClassHead(className, defaultClass, { defaultVolumeType: "local" }),
    provisioner: LOCAL_DRIVER,
    parameters: { pathPattern: "{{ .PVC.Namespace }}/{{ .PVC.Name }}/{{ .PVName }}" },
    reclaimPolicy,
    // Nothing enforces a size, but the API must let a claim's grow.
    allowVolumeExpansion: true,
    volumeBindingMode: "WaitForFirstConsumer",
  };
}
