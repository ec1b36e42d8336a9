const MOST_SHOWN = 8;

/** `a, b, c and 497 more`: a message must stay readable on a site of any size. */
export function nameList(names: readonly string[], separator = ", "): string {
  if (names.length <= MOST_SHOWN + 1) return names.join(separator);
  return `${names.slice(0, MOST_SHOWN).join(separator)} and ${names.length - MOST_SHOWN} more`;
}
