import { type ChartKey, RELEASES } from "../../../layers";
import { type Guard, oneOf } from "../guard";

/** For the values that rename a chart's objects, and those that move them. */
export function placeGuards(chart: ChartKey, names: readonly string[], namespaces: readonly string[]): Guard[] {
  const { name, namespace } = RELEASES[chart];
  const why = (where: string): string =>
    `gpuplane waits for this chart's objects, and looks after them, ${where}. Remove it.`;
  return [
    ...names.map((key) => ({ key, allows: oneOf(name, "", null), why: why("by their usual names") })),
    ...namespaces.map((key) => ({ key, allows: oneOf(namespace, "", null), why: why(`in ${namespace}`) })),
  ];
}
