// The order of the stack file must never reach a resource. Code points, unlike a locale, sort alike everywhere.

export function byName(a: { readonly name?: string }, b: { readonly name?: string }): number {
  return (a.name ?? "") < (b.name ?? "") ? -1 : 1;
}

/** Pulumi sorts a mapping's keys and a YAML parser does not; both must give the same files. */
export function sortKeys<T>(mapping: Readonly<Record<string, T>>): Record<string, T> {
  return Object.fromEntries(Object.entries(mapping).sort(([a], [b]) => (a < b ? -1 : 1)));
}
