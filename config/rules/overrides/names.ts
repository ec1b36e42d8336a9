import { distance } from "fastest-levenshtein";

function letters(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, "");
}

/** The known name that differs only in case, dashes and underscores. */
export function respelt(name: string, known: readonly string[]): string | undefined {
  return known.find((each) => letters(each) === letters(name));
}

/** A sentence that offers the name that was meant, or else asks for the removal. */
export function suggestion(name: string, known: readonly string[]): string {
  const isNear = (each: string): boolean => distance(letters(each), letters(name)) <= Math.min(2, name.length / 4);
  const meant = respelt(name, known) ?? known.find(isNear);
  return meant ? `Did you mean ${meant}?` : "Remove it.";
}

/** `a.b[0].c` as YAML. */
export function nested(dotted: string): string {
  const keys = dotted.replace(/^-*set\s+|=.*/g, "").match(/\[\d*\]|(?:\\\.|[^.[])+/g) ?? [];
  const wrap = (inner: string, key: string): string =>
    key.startsWith("[") ? `[${inner}]` : `{${key.replaceAll("\\.", ".")}: ${inner}}`;
  return keys.reduceRight(wrap, "…").slice(1, -1);
}
