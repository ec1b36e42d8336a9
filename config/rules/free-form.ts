import { layersOn } from "../layers";
import { descend, valueAt } from "../merge";
import { type Path, problem, type Problem } from "../problems";
import type { Draft } from "../schema";
import { REGISTRIES } from "../site";

function freeForm(stack: Draft): [Path, unknown][] {
  const on = layersOn(stack);
  const sections: [Path, boolean][] = [
    [["cluster", "kubelet"], true],
    [["containerd", "config"], true],
    [["cilium", "values"], on.cilium],
    [["gpu", "operator", "values"], on.gpu],
    [["gpu", "hami", "values"], on.gpu && stack.gpu?.mode === "hami"],
    [["networkOperator", "values"], on.networkOperator],
    [["certManager", "values"], on.certManager],
  ];
  return sections.flatMap(([path, used]) => (used ? [...descend(valueAt(stack, path), path)] : []));
}

/** A serialiser quotes these, so a value may have tabs and line breaks. Nothing has a use for the other controls. */
export function* freeFormIsText(stack: Draft): Iterable<Problem> {
  for (const [path, value] of freeForm(stack)) {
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

export function* imagesAreMirrored(stack: Draft): Iterable<Problem> {
  const onSite = [
    stack.mirror?.url && new URL(stack.mirror.url).hostname,
    ...Object.keys(stack.network?.extraHosts ?? {}),
  ];
  for (const [path, value] of freeForm(stack)) {
    const registry = registryIn(path, value);
    if (!registry || REGISTRIES.some((each) => each === registry) || onSite.includes(registry.split(":")[0])) continue;
    const remedy = `Use an image on ${REGISTRIES.join(", ")}; or, for a registry on site, list its name in network.extraHosts.`;
    yield problem(path, value, `${registry} is not mirrored, so no node could pull from it. ${remedy}`);
  }
}
