import { createHash } from "node:crypto";
import { sortKeys } from "./collections";
import { isMapping } from "./merge";

export function sha256(content: Buffer | string): string {
  return createHash("sha256").update(content).digest("hex");
}

/** On a pod template, this restarts the pods when `config` changes. The order of its keys does not count. */
export function configDigestAnnotation(config: unknown): Record<string, string> {
  const text = JSON.stringify(config ?? null, (_, value: unknown) => (isMapping(value) ? sortKeys(value) : value));
  return { "gpuplane.io/config-digest": createHash("sha256").update(text).digest("hex") };
}
