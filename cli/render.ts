import { lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { chartValues } from "../charts-values";
import { type ChartKey, LAYERS } from "../config/layers";
import type { Site } from "../config/site";
import { hostFiles } from "../hosts/files";
import { sha256 } from "../lib/digest";
import { replaceFile } from "../lib/write-file";
import { layerManifests } from "../manifests";

/** Lists what was written, in the format of sha256sum, so that the next run can tell our files from the user's. */
const RECORD = ".gpuplane-render";
const RECORD_LINE = /^([0-9a-f]{64}) {2}(?!(?:.*\/)?\.\.(?:\/|$))([^/].*)$/;

function stat(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}

/** `a` and `a/b` for `a/b/c`. */
function parentsOf(path: string): string[] {
  return dirname(path) === "." ? [] : [...parentsOf(dirname(path)), dirname(path)];
}

function readRecord(folder: string): Map<string, string> {
  const file = join(folder, RECORD);
  const found = stat(file);
  if (!found) return new Map();
  const lines = found.isFile() ? readFileSync(file, "utf8").split(/\r?\n/).filter(Boolean) : [""];
  return new Map(
    lines.map((line) => {
      const [, digest, path] = RECORD_LINE.exec(line) ?? [];
      if (!digest || !path) throw new Error(`${file} is not as render wrote it. Choose an empty folder.`);
      return [path, digest];
    }),
  );
}

/** What stands in the way of replacing `path`: a link, a file in a folder's place, or content that is not ours. */
function obstacle(folder: string, path: string, ours: readonly (string | undefined)[]): string | undefined {
  const parent = parentsOf(path).find((each) => stat(join(folder, each))?.isDirectory() === false);
  if (parent) return parent;
  const found = stat(join(folder, path));
  return !found || (found.isFile() && ours.includes(sha256(readFileSync(join(folder, path))))) ? undefined : path;
}

function removeWithEmptyParents(folder: string, path: string): void {
  rmSync(join(folder, path), { force: true });
  for (const parent of parentsOf(path).reverse()) {
    if (stat(join(folder, parent)) && readdirSync(join(folder, parent)).length === 0) rmdirSync(join(folder, parent));
  }
}

/** Makes `folder` hold `files` and nothing stale from an earlier run. It changes nothing if that would lose a user's file. */
export function writeFolder(folder: string, files: ReadonlyMap<string, string>): void {
  mkdirSync(folder, { recursive: true });
  const before = readRecord(folder);
  const after = new Map([...files].map(([path, content]) => [path, sha256(content)]));
  const paths = [...new Set([...before.keys(), ...after.keys()])];
  const obstacles = new Set(paths.flatMap((path) => obstacle(folder, path, [before.get(path), after.get(path)]) ?? []));
  if (obstacles.size > 0) {
    const list = [...obstacles].map((path) => `  ${join(folder, path)}`).join("\n");
    throw new Error(
      `Nothing was written, because render did not write these, or they were edited since:\n${list}\nMove them away, or choose another folder.`,
    );
  }

  for (const path of paths.filter((each) => !files.has(each))) removeWithEmptyParents(folder, path);
  for (const [path, content] of files) replaceFile(join(folder, path), content);
  replaceFile(join(folder, RECORD), [...after].map(([path, digest]) => `${digest}  ${path}\n`).join(""));
}

/** Helm and kubectl read YAML 1.1, in which an unquoted `on` is a boolean. */
export function toYaml(value: unknown): string {
  return stringify(value, { version: "1.1", aliasDuplicateObjects: false, sortMapEntries: true, lineWidth: 0 });
}

/** What would be applied, by its path in the output folder. */
export function renderedFiles(site: Site): Map<string, string> {
  return new Map([
    ...site.nodes.flatMap((node) =>
      hostFiles(site, node).map(
        ({ path, content }) => [`hosts/${node.name}/${path.replace(/^\//, "")}`, content] as const,
      ),
    ),
    ...Object.entries(chartValues(site)).map(
      ([chart, values]) => [`values/${LAYERS[chart as ChartKey].name}.yaml`, toYaml(values)] as const,
    ),
    ...Object.entries(layerManifests(site)).map(
      ([layer, objects]) => [`manifests/${layer}.yaml`, objects.map(toYaml).join("---\n")] as const,
    ),
  ]);
}
