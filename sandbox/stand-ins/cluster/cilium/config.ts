import { readFileSync } from "node:fs";

/** A key of the ConfigMap `cilium-config`. As in Cilium, callers read it only at start. */
export function setting(key: string): string {
  return readFileSync(`/etc/cilium/${key}`, "utf8").trim();
}

export function enabled(key: string): boolean {
  return setting(key) === "true";
}
