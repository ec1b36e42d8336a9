// What both the charts' values and the rules on their overrides go by.
import { isMapping, parseJson, valueAt } from "../lib/merge";

/** With these an address moves 3 to 7 seconds after its node fails. */
export const L2_LEASE = { leaseDuration: "5s", leaseRenewDeadline: "2s", leaseRetryPeriod: "500ms" } as const;

/** A switch in a site's values, by its dotted path. Undefined where the site leaves it to us. */
export function switchAt(values: unknown, path: string): boolean | undefined {
  const value = valueAt(values, path.split("."));
  return value === undefined ? undefined : value === true || value === "true";
}

function textAt(values: unknown, path: string): string | undefined {
  const value = valueAt(values, path.split("."));
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Without our setting the chart makes a tunnel. */
export function routesNatively(ciliumValues: unknown): boolean {
  const mode = valueAt(ciliumValues, ["routingMode"]);
  return mode === undefined || mode === "native";
}

interface NvidiaSettings {
  readonly runtimeClassName: string;
  readonly nvidiaDriverRoot: string;
  readonly nvidiaHookPath: string;
}

/** Where HAMi's plugin finds what the GPU Operator installs, or what the host has in its place. */
export function nvidiaSettings(operatorValues: unknown): NvidiaSettings {
  const text = (path: string): string | undefined => textAt(operatorValues, path)?.replace(/(?<=.)\/$/, "");
  const driverFolder = text("hostPaths.driverInstallDir") ?? "/run/nvidia/driver";
  const ownToolkit = valueAt(operatorValues, ["toolkit", "enabled"]) === false;
  const toolkitFolder = ownToolkit ? "/usr/bin" : `${text("toolkit.installDir") ?? "/usr/local/nvidia"}/toolkit`;
  return {
    runtimeClassName: text("operator.runtimeClass") ?? "nvidia",
    nvidiaDriverRoot: switchAt(operatorValues, "driver.enabled") ? driverFolder : "/",
    nvidiaHookPath: `${toolkitFolder}/nvidia-ctk`,
  };
}

export const HAMI_NODE_LIST = ["devicePlugin", "nodeConfiguration", "config"] as const;

/** The entries of a site's own list of nodes for HAMi. Undefined where that is not such a list. */
export function ownHamiNodes(hamiValues: unknown): Record<string, unknown>[] | undefined {
  const text = valueAt(hamiValues, HAMI_NODE_LIST) ?? '{"nodeconfig": []}';
  const entries = typeof text === "string" && valueAt(parseJson(Buffer.from(text)), ["nodeconfig"]);
  return Array.isArray(entries) && entries.every(isMapping) ? entries : undefined;
}
