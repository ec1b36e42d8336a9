export type Path = readonly (string | number)[];
type Overrides = Readonly<Record<string, unknown>>;

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Merges as Helm does: mappings key by key, while a list or a scalar replaces what was there.
 * A null takes the key out, so that whoever reads the result falls back on its own default.
 */
export function mergeOverrides(base: object, overrides: Overrides): Record<string, unknown> {
  const merged = new Map<string, unknown>(Object.entries(base));
  for (const [key, value] of Object.entries(overrides)) {
    if (key === "__proto__" || value === undefined) continue;
    const current = merged.get(key);
    if (value === null) merged.delete(key);
    else merged.set(key, isMapping(value) ? mergeOverrides(isMapping(current) ? current : {}, value) : value);
  }
  return Object.fromEntries(merged);
}

/** A null takes our own setting out. Where we have none, it goes on to Helm, which then takes the chart's out. */
export function mergeChartValues(ours: object, own: Overrides): Record<string, unknown> {
  const merged = mergeOverrides(ours, own);
  const base = new Map<string, unknown>(Object.entries(ours));
  for (const [key, value] of Object.entries(own)) {
    const current = base.get(key);
    if (value === null && current === undefined) merged[key] = null;
    else if (isMapping(value) && Object.hasOwn(merged, key))
      merged[key] = mergeChartValues(isMapping(current) ? current : {}, value);
  }
  return merged;
}

/** Undefined where the path leads nowhere. */
export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>(
    (value, key) =>
      typeof value === "object" && value !== null && Object.hasOwn(value, key)
        ? (value as Record<string | number, unknown>)[key]
        : undefined,
    root,
  );
}

/** `value` and everything in it, each with its path. */
export function* descend(value: unknown, path: Path = []): Iterable<[Path, unknown]> {
  yield [path, value];
  const children = Array.isArray(value) ? value.entries() : isMapping(value) ? Object.entries(value) : [];
  for (const [key, child] of children) yield* descend(child, [...path, key]);
}

export function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}
