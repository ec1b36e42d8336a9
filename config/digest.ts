import { createHash } from "node:crypto";
import { isMapping } from "./merge";

function sortKeys(_key: string, value: unknown): unknown {
  return isMapping(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** On a pod template, this restarts the pods when `config` changes. The order of its keys does not count. */
export function configDigestAnnotation(config: unknown): Record<string, string> {
  const text = JSON.stringify(config ?? null, sortKeys);
  return { "gpuplane.io/config-digest": createHash("sha256").update(text).digest("hex") };
}
