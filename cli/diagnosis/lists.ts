const MOST_NAMED = 5;

/** A list that fits a line, however large the cluster is. */
export function few(items: readonly string[], separator = ", "): string {
  if (items.length <= MOST_NAMED) return items.join(separator);
  return `${items.slice(0, MOST_NAMED - 1).join(separator)} and ${items.length - MOST_NAMED + 1} more`;
}

/** At most `most` of them, evenly spaced, starting with the first. */
export function spread<T>(items: readonly T[], most: number): T[] {
  const count = Math.min(most, items.length);
  return Array.from({ length: count }, (_, index) => items[Math.floor((index * items.length) / count)] as T);
}

export function groupBy<T, K>(items: readonly T[], keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
