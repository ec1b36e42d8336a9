// What the stack leaves in the cluster, so that a later survey can tell it from anybody else's work.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { Settings } from "../config/changes/edits";
import type { ObjectPlan } from "../hosts/plan/objects";
import { digestOf } from "../hosts/steps/step";
import {
  APPLIED_LABEL,
  labelledKind,
  objectId,
  POD_LABEL,
  SETTINGS_FORMAT,
  SETTINGS_SECRET,
} from "../hosts/survey/objects";
import { sortKeys } from "../lib/collections";
import { isMapping } from "../lib/merge";
import { APPLY_ANNOTATIONS } from "./layers/base/layer";

/** What is known while the program runs, in one order. That leaves out every secret. */
function known(value: unknown): unknown {
  if (pulumi.Output.isInstance(value)) return null;
  if (Array.isArray(value)) return value.map(known);
  if (!isMapping(value)) return value;
  return sortKeys(Object.fromEntries(Object.entries(value).map(([key, each]) => [key, known(each)])));
}

const LABEL_PATH = `metadata.labels["${APPLIED_LABEL}"]`;

/** Labels each object under the component, and makes anew what the cluster has lost.  */
export function withAppliedLabels(plan: ObjectPlan): pulumi.ComponentResourceOptions {
  const label: pulumi.ResourceTransformation = ({ type, props, opts }) => {
    const kind = labelledKind(type);
    if (!kind) return undefined;
    const metadata = props.metadata as { name: string; namespace?: string; labels?: object };
    const id = objectId(kind, metadata);
    // Several resources may patch one namespace.
    const digest = kind === "Namespace" ? "0" : digestOf(known(props));
    const pod = plan.podDigests[id];
    const labels = {
      ...metadata.labels,
      [APPLIED_LABEL]: `${digest}.${plan.revisions[id] ?? "0"}`,
      ...(pod && { [POD_LABEL]: pod }),
    };
    const more: pulumi.CustomResourceOptions = plan.missing.includes(id)
      ? { replaceOnChanges: [LABEL_PATH], deleteBeforeReplace: true }
      : { ignoreChanges: !plan.surveyed || opts.ignoreChanges?.length ? [LABEL_PATH] : [] };
    const own = opts as pulumi.CustomResourceOptions;
    const merged = (key: "replaceOnChanges" | "ignoreChanges"): string[] => [...(own[key] ?? []), ...(more[key] ?? [])];
    return {
      props: { ...props, metadata: { ...metadata, labels } },
      opts: { ...own, ...more, replaceOnChanges: merged("replaceOnChanges"), ignoreChanges: merged("ignoreChanges") },
    };
  };
  return { transformations: [label] };
}

/** It comes after everything else, so it holds what the last finished run applied. Chart values may be confidential. */
export function settingsRecord(settings: Settings, opts: pulumi.CustomResourceOptions): pulumi.Resource {
  const text = JSON.stringify({ format: SETTINGS_FORMAT, settings });
  const metadata = { ...SETTINGS_SECRET, annotations: APPLY_ANNOTATIONS };
  return new k8s.core.v1.Secret(
    SETTINGS_SECRET.name,
    { metadata, data: { settings: Buffer.from(text).toString("base64") } },
    opts,
  );
}
