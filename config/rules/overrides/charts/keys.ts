// A chart may read keys that its values.yaml lacks, so an unknown key passes. One that was plainly meant as another does not.
import { descend, isMapping, type Path, valueAt } from "../../../../lib/merge";
import { chartsOn } from "../../../layer-settings";
import { CHARTS } from "../../../layers";
import { problem, type Problem } from "../../../problems";
import type { Draft } from "../../../schema";
import { type Chart, type ChartName, definitions, type Fields, isFields, isList, type Shape } from "../../../upstream";
import { minorOf, within } from "../../../versions";
import { entries } from "../../rule";
import { isEmpty } from "../guard";
import { nested, respelt } from "../names";

function notNested(path: Path): Problem {
  const why = "this is how --set spells a value. In a file it is one key, which the chart would ignore.";
  return problem(path, undefined, `${why} Nest it: \`${nested(String(path.at(-1)))}\`.`);
}

function misspelt(path: Path, fields: Fields, chart: Chart, isTop: boolean): Problem | undefined {
  const [key, known] = [String(path.at(-1)), Object.keys(fields)];
  const [first = ""] = key.split(/[.[=]/);
  // A label or a resource has a slash, and a file's name an extension.
  const isName = /\/|\.(ya?ml|json|conf|ini|toml)$/.test(key);
  if (first !== key && (isTop || respelt(first, known) || (known.length > 0 && !isName))) return notNested(path);
  const option = isTop ? valueAt(chart.options, [key.replace(/^--/, "")]) : undefined;
  const meant = respelt(key, known);
  if (meant) return problem(path, undefined, `the chart would ignore this spelling. Write ${meant}.`);
  if (typeof option !== "string" || !key.includes("-")) return undefined;
  const remedy = option
    ? `Write \`${nested(option)}\`.`
    : "Use the chart's value for it, or move it under extraConfig.";
  return problem(path, undefined, `this is an option of the agent, and the chart would ignore it. ${remedy}`);
}

function wrongKind(value: unknown, shape: Shape, { hasSchema }: Chart): string | undefined {
  if (shape === "boolean") {
    const works =
      typeof value === "boolean" || (!hasSchema && (value === "true" || value === "" || typeof value === "number"));
    return works
      ? undefined
      : "the chart has a switch here, and takes any other value for on, or refuses it. Write true or false, without quotes.";
  }
  // A template skips what is empty, whatever its kind.
  if (typeof shape === "string" || value === "") return undefined;
  if (isList(shape)) return typeof value === "object" ? undefined : "the chart has a list here. Write one, as [a, b].";
  const known = Object.keys(shape);
  // Some charts write an empty list as {}.
  if (isMapping(value) || (known.length === 0 && Array.isArray(value))) return undefined;
  const example =
    known.includes("enabled") && typeof value === "boolean" ? `{enabled: ${value}}` : `{${known[0] ?? "key"}: …}`;
  return `the chart has a mapping here. Write one, as ${example}.`;
}

function* misread(own: unknown, fields: Fields, path: Path, chart: Chart, judgesKinds: boolean): Iterable<Problem> {
  for (const [key, value] of Object.entries(isMapping(own) ? own : {})) {
    const shape = Object.hasOwn(fields, key) ? fields[key] : undefined;
    const why = shape && judgesKinds && value !== null && wrongKind(value, shape, chart);
    if (shape === undefined) yield* [misspelt([...path, key], fields, chart, fields === chart.values) ?? []].flat();
    else if (why) yield problem([...path, key], value, why);
    else if (isFields(shape)) yield* misread(value, shape, [...path, key], chart, judgesKinds);
  }
}

function* removed(own: unknown, root: Path, { removed }: Chart, version: string): Iterable<Problem> {
  for (const [path, value] of descend(own)) {
    const since = valueAt(removed, [path.join(".")]);
    if (typeof since !== "string" || value === null || !within(version, `>=${since}`)) continue;
    const why = `the chart no longer has this value in ${since} and later. Remove it, and see its upgrade guide for what took its place.`;
    yield problem([...root, ...path], value, why);
  }
}

function* ofChart(stack: Draft, name: ChartName, root: Path, version: string | undefined): Iterable<Problem> {
  const own = valueAt(stack, root);
  if (isEmpty(own) || !version) return;
  const chart = definitions("charts")[name];
  yield* removed(own, root, chart, version);
  // A value's kind may differ in another release line.
  yield* misread(own, chart.values, root, chart, minorOf(version) === minorOf(chart.version));
}

export function* chartKeysAreRead(stack: Draft): Iterable<Problem> {
  for (const key of chartsOn(stack))
    yield* ofChart(stack, key, [...CHARTS[key].settings, "values"], stack.versions?.[key]);
  yield* ofChart(stack, "nfs", ["storage", "nfs", "values"], stack.storage?.nfs?.version);
  // An add-on's chart is unknown, and may well have a key such as grafana.ini, for a mapping or a file's text.
  for (const [index, { values }] of entries(stack.addons)) {
    for (const [key, value] of Object.entries(values ?? {})) {
      const isOneLine = typeof value !== "object" && !(typeof value === "string" && value.includes("\n"));
      if (/[.[]/.test(key) && isOneLine) yield notNested(["addons", index, "values", key]);
    }
  }
}
