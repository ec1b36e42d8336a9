const MOST_SHOWN = 8;

/** `a, b, c and 497 more`: a message must stay readable on a site of any size. */
export function nameList(names: readonly string[], separator = ", ", most = MOST_SHOWN): string {
  if (names.length <= most + 1) return names.join(separator);
  return `${names.slice(0, most).join(separator)} and ${names.length - most} more`;
}
