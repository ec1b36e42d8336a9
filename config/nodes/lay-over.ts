import { isMapping, valueAt } from "../../lib/merge";

/** Not `mergeOverrides`: a null stays, as a label with no value or to take one of our own settings out later. */
export function layOver(base: unknown, own: unknown): unknown {
  if (!isMapping(base) || !isMapping(own)) return own;
  const over = Object.entries(own).map(([key, value]) => [key, layOver(valueAt(base, [key]), value)] as const);
  return { ...base, ...Object.fromEntries(over) };
}
