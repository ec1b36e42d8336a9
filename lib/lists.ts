const MOST_SHOWN = 8;

/** `a, b, c and 497 more`: a message must stay readable on a site of any size. */
export function nameList(names: readonly string[], separator = ", ", most = MOST_SHOWN): string {
  if (names.length <= most + 1) return names.join(separator);
  return `${names.slice(0, most).join(separator)} and ${names.length - most} more`;
}

const MOST_NAMED = 4;

/** A list that fits a table's cell, however large the cluster is. */
export function few(items: readonly string[], separator = ", "): string {
  return nameList(items, separator, MOST_NAMED);
}

/** At most `most` of them, evenly spaced, starting with the first. */
export function spread<T>(items: readonly T[], most: number): T[] {
  const count = Math.min(most, items.length);
  return Array.from({ length: count }, (_, index) => items[Math.floor((index * items.length) / count)] as T);
}
