import { existsSync, readFileSync } from "node:fs";

/** A key of the ConfigMap `cilium-config`, or "" where the chart leaves it out. As in Cilium, callers read it only at start. */
export function setting(key: string): string {
  const file = `/etc/cilium/${key}`;
  return existsSync(file) ? readFileSync(file, "utf8").trim() : "";
}

export function enabled(key: string): boolean {
  return setting(key) === "true";
}
