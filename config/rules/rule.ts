import type { z } from "zod";
import { type Path, valueAt } from "../../lib/merge";
import type { Origins } from "../nodes/origin";
import type { Problem } from "../problems";
import type { Draft } from "../schema";
import { isLeaving } from "../topology";

/**
 * Judges keys against each other. It keeps quiet about what is undefined, which the schema has already reported.
 * In `stack` and `asWritten`, `nodes` also holds the groups' members.
 */
export type Rule = (stack: Draft, asWritten: unknown, origins: Origins) => Iterable<Problem>;

export type DraftNode = NonNullable<NonNullable<Draft["nodes"]>[number]>;

/** The items that could be read, each with its position in the list. */
export function entries<T>(list: readonly (T | undefined)[] | undefined): [number, T][] {
  return (list ?? []).flatMap((item, index): [number, T][] => (item === undefined ? [] : [[index, item]]));
}

/** The items of a list that are well-formed as a whole. */
export function wellFormed<T>(asWritten: unknown, key: string, schema: z.ZodType<T>): { path: Path; item: T }[] {
  const list = valueAt(asWritten, [key]);
  return (Array.isArray(list) ? list : []).flatMap((each, index) => {
    const { data } = schema.safeParse(each);
    return data ? [{ path: [key, index], item: data }] : [];
  });
}

export function presentNodes(stack: Draft): DraftNode[] {
  return entries(stack.nodes).flatMap(([, node]) => (isLeaving(node) ? [] : [node]));
}

/** Each item whose key an earlier item has, paired with that earlier one. */
export function repeats<T>(items: readonly T[], keyOf: (item: T) => unknown): [later: T, earlier: T][] {
  const first = new Map<unknown, T>();
  return items.flatMap((item): [T, T][] => {
    const key = keyOf(item);
    const earlier = first.get(key);
    if (key !== undefined && earlier === undefined) first.set(key, item);
    return earlier === undefined ? [] : [[item, earlier]];
  });
}
