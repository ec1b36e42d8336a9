// From what runs to a stack file that the parser takes, and a list of what is not in it.
import { parseSite } from "../../../config/parse";
import { ConfigError, formatPath, type Problem } from "../../../config/problems";
import { namesSecret, SECRET_TEXT } from "../../../config/secret-names";
import type { Site } from "../../../config/site";
import type { ClusterSetup, HostSetup } from "../../../hosts/adoption/setup";
import { descend, isMapping, mergeOverrides, type Path, valueAt } from "../../../lib/merge";
import { gatewayAddressOf, gpuOf, layerSections, unmanaged } from "./layers";
import { machineSections, nodesOf, type Sections } from "./machines";
import { overridesOf } from "./overrides";

export interface Description {
  readonly config: Sections;
  /** What stays in the cluster as it is, unmanaged. */
  readonly unmanaged: readonly string[];
  /** Settings that the cluster has and that a stack file may not. */
  readonly leftOut: readonly string[];
}

/** Without one of these the file would describe another cluster. */
const ESSENTIAL =
  /^(cluster\.(apiAddress|podCidr|serviceCidr|dnsDomain)|network\.subnet|nodes(\[\d+\](\.(name|address|role))?)?|versions\.\w+|\w+)$/;

/** A list of variables names its secrets in `name`, and one of arguments before the `=`. In a list, `key` is a label's. */
function holdsSecret(path: Path, setting: unknown): boolean {
  return [...descend(setting)].some(([inner, value]) => {
    if (typeof value !== "string" || value === "") return false;
    const variable = inner.at(-1) === "value" ? valueAt(setting, [...inner.slice(0, -1), "name"]) : undefined;
    const argument = /^([-\w.]+)=/.exec(value)?.[1];
    const names = [...path, ...inner.filter((key) => key !== "key"), variable, argument];
    return SECRET_TEXT.test(value) || names.some((name) => typeof name === "string" && namesSecret(name));
  });
}

function withoutEmpty(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(withoutEmpty) : undefined;
  if (!isMapping(value)) return value;
  const entries = Object.entries(value)
    .map(([key, each]) => [key, withoutEmpty(each)] as const)
    .filter(([, each]) => each !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function setAt(config: Sections, [key, ...rest]: Path, value: unknown): void {
  if (key === undefined || key === "__proto__") return;
  if (rest.length === 0) config[key] = value;
  else setAt((config[key] ??= {}) as Sections, rest, value);
}

/** With the mappings that it leaves empty. */
function removeAt(config: Sections, path: Path): void {
  const parent = valueAt(config, path.slice(0, -1)) as object;
  Reflect.deleteProperty(parent, path.at(-1) ?? "");
  if (path.length > 1 && Object.keys(parent).length === 0) removeAt(config, path.slice(0, -1));
}

/** The setting that a problem is about, if the file has it and can do without. A list's item goes with its list. */
function dispensable(config: Sections, { path }: Problem): Path | undefined {
  const end = path.findIndex((key, depth) => typeof key === "number" && depth > 1);
  const setting = end < 0 ? path : path.slice(0, end);
  return valueAt(config, setting) === undefined || ESSENTIAL.test(formatPath(setting)) ? undefined : setting;
}

/** Takes out of `config` what the parser refuses, and says so in `leftOut`. */
function accepted(config: Sections, leftOut: string[]): Site {
  for (;;) {
    try {
      return parseSite(config);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      const problem = error.problems.find((each) => dispensable(config, each));
      const path = problem && dispensable(config, problem);
      if (!path) throw new ConfigError(error.problems, "Nothing was written. A stack file for this cluster");
      removeAt(config, path);
      leftOut.push(`${formatPath(path)}: ${problem.message}`);
    }
  }
}

/** `withFlags` lays the user's own flags over it. */
export function describeCluster(
  host: HostSetup,
  cluster: ClusterSetup,
  withFlags: (config: Sections) => void,
): Description {
  const nodes = nodesOf(cluster, (node) => gpuOf(cluster, node));
  const sections = mergeOverrides(
    { ...machineSections(host, cluster, gatewayAddressOf(cluster)), nodes },
    layerSections(cluster),
  );
  const config = withoutEmpty(sections) as Sections;
  const leftOut = ["crictl", "cniPlugins"]
    .filter((key) => !host.versions[key])
    .map((key) => `versions.${key}: the host does not tell it, so this is gpuplane's default.`);
  withFlags(config);
  for (const [path, value] of overridesOf(accepted(config, leftOut), host, cluster)) {
    if (valueAt(config, path) !== undefined) continue;
    if (holdsSecret(path, value))
      leftOut.push(`${formatPath(path)}: it looks like a secret, and the file is plain text.`);
    else setAt(config, path, value);
  }
  accepted(config, leftOut);
  return { config, unmanaged: unmanaged(cluster), leftOut };
}
