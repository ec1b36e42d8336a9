// Free-form settings may change anything but what the rest of the cluster is built on.
import { isMapping, type Path, valueAt } from "../../../lib/merge";
import { problem, type Problem } from "../../problems";
import type { Draft } from "../../schema";

export interface Guard {
  readonly key: string | readonly string[];
  /** Default: always. */
  readonly applies?: boolean;
  /** Gets null where the site takes our setting out. Default: no value is allowed. */
  readonly allows?: Test;
  readonly why: string;
}

type Test = (value: unknown) => boolean;

export function is(wanted: unknown): Test {
  return (value) => value === wanted;
}

export function isNot(unwanted: unknown): Test {
  return (value) => value !== unwanted;
}

export function includes(items: readonly string[]): Test {
  return (value) => Array.isArray(value) && items.every((item) => value.includes(item));
}

/** Whether a site has no overrides in a section. */
export function isEmpty(own: unknown): boolean {
  return !isMapping(own) || Object.keys(own).length === 0;
}

export function* enforce(stack: Draft, root: Path, guards: readonly Guard[]): Iterable<Problem> {
  if (isEmpty(valueAt(stack, root))) return;
  for (const { key, applies = true, allows = () => false, why } of guards) {
    const keys = typeof key === "string" ? key.split(".") : key;
    // A null or a scalar further up replaces the whole mapping, and our setting with it.
    const paths = keys.map((_, depth) => [...root, ...keys.slice(0, depth + 1)]);
    const path = paths.find((each) => !isMapping(valueAt(stack, each))) ?? [...root, ...keys];
    const value = valueAt(stack, path);
    const atKey = path.length === root.length + keys.length;
    if (applies && value !== undefined && !allows(atKey ? value : null)) yield problem(path, value, why);
  }
}

export function oneOf(...allowed: unknown[]): Test {
  return (value) => allowed.includes(value);
}

/** For a switch that is on unless the site says otherwise, which a null does not. */
export const notOff: Test = isNot(false);

/** For a switch that is off unless the site says otherwise. A template takes the text for the switch. */
export const notOn: Test = (value) => value !== true && value !== "true";
