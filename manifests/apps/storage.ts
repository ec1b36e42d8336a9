// What NFS and local storage have in common.
import type { Toleration } from "../../config/placement";
import type { Overrides } from "../../config/site";
import { mergeOverrides, valueAt } from "../../lib/merge";
import type { KubernetesObject } from "../object";

export interface StorageClassObject extends KubernetesObject {
  readonly provisioner: string;
  readonly parameters: Readonly<Record<string, string>>;
  readonly reclaimPolicy: string;
  readonly allowVolumeExpansion: boolean;
  readonly mountOptions?: string[];
  readonly volumeBindingMode?: string;
}

export function storageClassHead(
  name: string,
  isDefault: boolean,
  more: Readonly<Record<string, string>> = {},
): KubernetesObject {
  const annotations = { "storageclass.kubernetes.io/is-default-class": String(isDefault), ...more };
  return { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata: { name, annotations } };
}

/** The site's list would replace ours, and leave the controller no node. `parent` is where the chart has it. */
export function keepingTolerations(
  merged: Overrides,
  own: Overrides,
  parent: readonly string[],
  ours: readonly Toleration[],
): Overrides {
  const theirs = valueAt(own, [...parent, "tolerations"]);
  if (!Array.isArray(theirs)) return merged;
  const both = { tolerations: [...ours, ...(theirs as unknown[])] };
  return mergeOverrides(
    merged,
    parent.reduceRight<Overrides>((inner, key) => ({ [key]: inner }), both),
  );
}
