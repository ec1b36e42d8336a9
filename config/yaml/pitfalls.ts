// What YAML changes or drops without a word, and so cannot be seen in the parsed values.
import { isMap, isScalar, isSeq, type Node, type Scalar } from "yaml";
import type { Path } from "../../lib/merge";
import type { Problem } from "../problems";
import { repeats } from "../rules/rule";
import type { Source } from "./document";

export interface Entry {
  readonly name: string;
  readonly line: number;
  readonly value: unknown;
  /** It came in through `<<`, and may be overridden. */
  readonly merged: boolean;
}

/** A mapping's entries as they are written, repeats included. */
export function entriesOf(source: Source, node: unknown): Entry[] {
  const map = source.resolve(node);
  if (!isMap(map)) return [];
  return map.items.flatMap(({ key, value }): Entry[] => {
    const name = isScalar(key) ? (key.source ?? String(key.value)) : String(key);
    if (name !== "<<") return [{ name, value, line: source.lineOf((key ?? map) as Node), merged: false }];
    const bases = isSeq(value) ? value.items : [value];
    return bases.flatMap((base) => entriesOf(source, base)).map((entry) => ({ ...entry, merged: true }));
  });
}

export function duplicates(entries: readonly Entry[], path: Path): Problem[] {
  const own = entries.filter((entry) => !entry.merged);
  return repeats(own, ({ name }) => name).map(([entry, first]) => {
    const message = `written twice, on lines ${first.line} and ${entry.line}, and only one can count. Merge the two.`;
    return { path: [...path, entry.name], line: entry.line, message };
  });
}

/** What Pulumi's parser makes of an unquoted scalar, where that is not what was typed. */
function misreading({ type, source: text = "", value, tag }: Scalar): string | undefined {
  if (type !== "PLAIN" || tag) return undefined;
  if (/^\d{4}-\d\d?-\d\d?([Tt ]\d\d?:\d\d?:\d\d?\S*)?$/.test(text)) return "a timestamp";
  if (/^[-+]?0\d+$/.test(text)) return "a number, in octal where it can,";
  if (/^[-+]?(0b[01_]+|\d+_[\d_]*)$/.test(text)) return "a number";
  return typeof value === "number" && String(value) !== text ? `the number ${value}` : undefined;
}

const FREE_FORM = ["values", "manifests", "kubelet", "config"];
const ALL_TEXT = ["env", "labels", "nodeSelector"];

/** The schema cannot catch these, because the keys around them take both text and booleans. */
function mistakenBoolean({ type, source: text = "", value, tag }: Scalar, path: Path): string | undefined {
  if (type !== "PLAIN" || tag) return undefined;
  if (/^(no|off)$/i.test(text) && path.slice(1, -1).some((key) => FREE_FORM.includes(String(key)))) {
    return `Pulumi reads this as text, not as false. Write false, or "${text}" in quotes.`;
  }
  if (typeof value === "boolean" && String(value) !== text && ALL_TEXT.includes(String(path.at(-2)))) {
    return `YAML would change this to ${value}. Write "${text}" in quotes.`;
  }
  return undefined;
}

function complaint(node: Scalar, path: Path): string | undefined {
  const reading = misreading(node);
  if (!reading) return mistakenBoolean(node, path);
  const remedy =
    path[0] === "versions"
      ? "Write a full version of three numbers, in quotes."
      : `Write "${node.source}" in quotes if it is text, or else as a plain decimal number.`;
  return `YAML reads this as ${reading} because it has no quotes. ${remedy}`;
}

export interface Inspection {
  readonly problems: Problem[];
  /** By the path, as JSON. */
  readonly lines: Map<string, number>;
}

function inspect(source: Source, written: unknown, path: Path, found: Inspection): void {
  const node = source.resolve(written);
  if (isScalar(node)) {
    const message = complaint(node, path);
    if (message) found.problems.push({ path, found: node.source, line: source.lineOf(node), message });
  } else if (isSeq(node)) {
    for (const [index, item] of node.items.entries()) {
      found.lines.set(JSON.stringify([...path, index]), source.lineOf(item as Node));
      inspect(source, item, [...path, index], found);
    }
  } else {
    inspectEntries(source, entriesOf(source, node), path, found);
  }
}

export function inspectEntries(source: Source, entries: readonly Entry[], path: Path, found: Inspection): void {
  found.problems.push(...duplicates(entries, path));
  const own = new Set(entries.flatMap(({ name, merged }) => (merged ? [] : [name])));
  for (const { name, line, value } of entries.filter((entry) => !entry.merged || !own.has(entry.name))) {
    found.lines.set(JSON.stringify([...path, name]), line);
    inspect(source, value, [...path, name], found);
  }
}
