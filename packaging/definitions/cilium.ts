// Cilium's module holds its templates too, which tell what the chart no longer reads.
import { join } from "node:path";
import type { Chart } from "../../config/upstream";
import { minorOf } from "../../config/versions";
import { valueAt } from "../../lib/merge";
import { chartIn, valuesIn } from "./charts";
import { captures, filesUnder, moduleFolder, read } from "./go";

function folderOf(version: string): string {
  return join(moduleFolder(`github.com/cilium/cilium@v${version}`), "install/kubernetes/cilium");
}

function templatesIn(folder: string): string {
  const files = filesUnder(folder, /^(templates|files)\/(?!validate|warnings|NOTES).*\.(yaml|tpl|bash|conf)$/);
  return files.map((file) => read(file)).join("\n");
}

function pathsIn(templates: string): string[] {
  return captures(templates, /\.Values\.([\w.]+)/g);
}

/** What validate.yaml refuses as removed. */
function refused(folder: string): [string, string][] {
  const checks = read(folder, "templates/validate.yaml").split(/\{\{- end \}\}/);
  return checks.flatMap((check) => {
    const since = /fail ".*removed in v(\d+\.\d+)/.exec(check)?.[1];
    const dug = captures(check, /dig ((?:"\w+" )+)""/g).map((keys) => captures(keys, /"(\w+)"/g).join("."));
    const paths = [...dug, ...pathsIn(check).filter((path) => path !== "AsMap")];
    return since ? paths.map((path): [string, string] => [path, since]) : [];
  });
}

/** Whether a chart may still make use of a value: by its path, or by its name under a parent that it passes on whole. */
function reader(folder: string): (path: string) => boolean {
  const [values, templates] = [valuesIn(folder), templatesIn(folder)];
  const paths = pathsIn(templates);
  const whole = captures(templates, /(?:toYaml|toJson|:=|with|range) \(?\$?\.Values\.([\w.]+)/g);
  return (path) =>
    valueAt(values, path.split(".")) !== undefined ||
    paths.some((each) => `${each}.`.startsWith(`${path}.`)) ||
    whole.some((each) => path.startsWith(`${each}.`)) ||
    (!path.endsWith(".enabled") && templates.includes(`"${path.split(".").at(-1)}"`));
}

/** `versions` begins with the oldest, and ends with ours. */
function dropped(versions: readonly string[]): [string, string][] {
  const charts = versions.map((version) => ({ version, reads: reader(folderOf(version)) }));
  const once = new Set(versions.flatMap((version) => pathsIn(templatesIn(folderOf(version)))));
  return [...once].flatMap((path): [string, string][] => {
    const without = charts[charts.findLastIndex(({ reads }) => reads(path)) + 1];
    return without ? [[path, minorOf(without.version)]] : [];
  });
}

function options(folder: string): Record<string, string> {
  const lines = read(folder, "templates/cilium-configmap.yaml").matchAll(/^ {2}([a-z][-a-z0-9]*): (.*)/gm);
  return Object.fromEntries([...lines].map(([, name = "", value = ""]) => [name, pathsIn(value)[0] ?? ""]));
}

export function ciliumChart(version: string, older: readonly string[]): Chart {
  const folder = folderOf(version);
  const all = new Map([...dropped([...older, version]), ...refused(folder)]);
  const topmost = [...all].filter(([path]) => ![...all.keys()].some((other) => path.startsWith(`${other}.`)));
  const removed = Object.fromEntries(topmost.sort());
  return { ...chartIn(folder, version), removed, options: options(folder) };
}
