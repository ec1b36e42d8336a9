// Resource properties as the engine sends them: secrets in a wrapper, unknown values as a marker string.
import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";

export type Properties = Readonly<Record<string, unknown>>;

export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270";

function isObject(value: unknown): value is Properties {
  return typeof value === "object" && value !== null;
}

export function isSecret(value: unknown): value is { value: unknown } {
  return isObject(value) && value[SIGNATURE_KEY] === SECRET_SIGNATURE;
}

export function secret(value: unknown): unknown {
  return isSecret(value) ? value : { [SIGNATURE_KEY]: SECRET_SIGNATURE, value };
}

export function reveal(value: unknown): unknown {
  if (isSecret(value)) return reveal(value.value);
  if (Array.isArray(value)) return value.map(reveal);
  if (!isObject(value)) return value;
  const present = Object.entries(value).filter(([, member]) => member !== null);
  return Object.fromEntries(present.map(([key, member]) => [key, reveal(member)]));
}

export function hasUnknown(value: unknown): boolean {
  return value === UNKNOWN || (isObject(value) && Object.values(value).some(hasUnknown));
}

export function unknowns(keys: readonly string[]): Properties {
  return Object.fromEntries(keys.map((key) => [key, UNKNOWN]));
}

export function changedKeys(olds: Properties, news: Properties): string[] {
  const keys = new Set([...Object.keys(olds), ...Object.keys(news)]);
  return [...keys].filter((key) => hasUnknown(news[key]) || !isDeepStrictEqual(olds[key], news[key]));
}

export interface Failure {
  readonly property: string;
  readonly reason: string;
}

/** What is wrong with the inputs, apart from values that a preview does not know yet. */
export function validate(schema: z.ZodType, inputs: Properties): Failure[] {
  const plain = reveal(inputs);
  const valueAt = (path: readonly PropertyKey[]): unknown =>
    path.reduce((value: unknown, key) => (isObject(value) ? value[String(key)] : value), plain);
  return (schema.safeParse(plain).error?.issues ?? [])
    .filter(({ path }) => valueAt(path) !== UNKNOWN)
    .map(({ path, message }) => ({ property: path.join("."), reason: message }));
}
