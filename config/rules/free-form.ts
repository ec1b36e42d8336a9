import { descend, type Path, valueAt } from "../../lib/merge";
import { chartsOn } from "../layer-settings";
import { CHARTS } from "../layers";
import { isDirectory, mirrorHost, REGISTRIES, registryHost } from "../mirror";
import { problem, type Problem } from "../problems";
import type { Draft } from "../schema";
import { entries } from "./rule";

function inEach(stack: Draft, list: string, key: string): Path[] {
  const items = valueAt(stack, [list]);
  return Array.isArray(items) ? items.map((_, index) => [list, index, key]) : [];
}

function freeForm(stack: Draft): [Path, unknown][] {
  const sections: Path[] = [
    ["cluster", "kubelet"],
    ...inEach(stack, "nodes", "kubelet"),
    ["containerd", "config"],
    ...chartsOn(stack).map((key) => [...CHARTS[key].settings, "values"]),
    ["storage", "nfs", "values"],
    ["storage", "local", "values"],
    ...inEach(stack, "addons", "values"),
  ];
  return sections.flatMap((path) => [...descend(valueAt(stack, path), path)]);
}

/** A serialiser quotes these, so a value may have tabs and line breaks. Nothing has a use for the other controls. */
export function* freeFormIsText(stack: Draft): Iterable<Problem> {
  const manifests = inEach(stack, "addons", "manifests").flatMap((path) => [...descend(valueAt(stack, path), path)]);
  for (const [path, value] of [...freeForm(stack), ...manifests]) {
    const inValue = typeof value === "string" && /(?![\t\n])\p{Cc}/u.test(value);
    if (inValue || /\p{Cc}/u.test(String(path.at(-1)))) {
      yield problem(path, undefined, "it holds a control character, which would end up in a config file. Remove that.");
    }
  }
}

/** The registry that a value names, going by its key and by the rule that a registry has a dot or a port. */
function registryIn(path: Path, value: unknown): string | undefined {
  if (typeof value !== "string") return undefined;
  const [parent = "", key = ""] = path.slice(-2).map(String);
  const isPrefix = /(registry|repository)$/i.test(key);
  if (!isPrefix && !/image$/i.test(key) && !/images?$/i.test(parent)) return undefined;
  if (value.includes("://") || (!isPrefix && !value.includes("/"))) return undefined;
  const [first = ""] = value.split("/");
  return /^\w.*[.:]|^localhost$/.test(first) ? first.toLowerCase() : undefined;
}

function namedImages(stack: Draft): [Path, unknown][] {
  const paths = [
    ["mirror", "extraImages"],
    ["verify", "images"],
    ...inEach(stack, "addons", "images"),
    ...inEach(stack, "workspaces", "image"),
  ];
  return paths.flatMap((path) => [...descend(valueAt(stack, path), path)]);
}

export function* imagesAreMirrored(stack: Draft): Iterable<Problem> {
  const { mirror, network } = stack;
  // In every other kind of mirror, any registry's images have a place.
  if (!mirrorHost(mirror) || mirror?.imageRepository || isDirectory(mirror?.bundleUrl)) return;
  const mirrored = [
    ...REGISTRIES,
    ...Object.keys(mirror?.otherRegistries ?? {}),
    ...entries(stack.registries).flatMap(([, { name }]) => name ?? []),
  ];
  const onSite = [mirrorHost(mirror), ...Object.keys(network?.extraHosts ?? {})];
  for (const [path, value] of [...freeForm(stack), ...namedImages(stack)]) {
    const registry = registryIn(path, value);
    if (!registry || mirrored.includes(registry) || onSite.includes(registryHost(registry))) continue;
    const remedy = `Use an image on ${mirrored.join(", ")}; or name its proxy in mirror.otherRegistries; or, for a registry on site, list it under registries.`;
    yield problem(path, value, `${registry} is not mirrored, so no node could pull from it. ${remedy}`);
  }
}
