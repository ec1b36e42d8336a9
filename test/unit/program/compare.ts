import { isDeepStrictEqual } from "node:util";
import { CLUSTER_TYPE, parseMemory } from "../../../hosts/survey/state";
import type { Declared, Graph } from "../../support/pulumi";

export const urnsOf = (graph: Graph) =>
  graph.all
    .map(({ urn }) => `${urn}\n`)
    .sort()
    .join("");

function without(value: unknown, [key, ...rest]: string[]): unknown {
  const fields = value as Record<string, unknown>;
  return key === undefined ? undefined : { ...fields, [key]: without(fields[key], rest) };
}

/** The resources that both runs have, and whose inputs the engine would find changed. */
export function updates(before: Graph, after: Graph) {
  const differs = ({ urn, inputs, ignoreChanges }: Declared) => {
    const paths = ignoreChanges.map((path) => path.match(/(?<=\[")[^"]+|[^.["\]]+/g)!);
    const compared = (all: unknown) => paths.reduce(without, all);
    const old = before.all.find((each) => each.urn === urn);
    return old && !isDeepStrictEqual(compared(inputs), compared(old.inputs));
  };
  return after.all
    .filter(differs)
    .map(({ id }) => id)
    .sort();
}

/** The same, where nothing may be made or deleted. */
export function changes(before: Graph, after: Graph) {
  expect(urnsOf(after)).toBe(urnsOf(before));
  return updates(before, after);
}

export function deletions(before: Graph, after: Graph) {
  return before.custom.filter(({ urn }) => !after.all.some((each) => each.urn === urn)).map(({ id }) => id);
}

/** What the next run reads from the state that this one leaves. */
export function memoryOf(graph: Graph) {
  // Of a resource's ancestors the mocks name only the parent.
  const resources = graph.all.map(({ name, type, shown }) => ({
    urn: `urn::${CLUSTER_TYPE}$${type}::${name}`,
    type,
    inputs: shown,
  }));
  return parseMemory(JSON.stringify({ deployment: { resources } }));
}
