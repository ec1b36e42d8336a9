// Holds a program's config against the struct that it is read into.
import { isIP } from "node:net";
import { isMapping, type Path } from "../../../lib/merge";
import { problem, type Problem } from "../../problems";
import { type Fields, isFields, isList, type Kind, type Shape } from "../../upstream";
import { isQuantity, seconds } from "./formats";
import { nested, respelt, suggestion } from "./names";

export const KINDS: Readonly<Record<Kind, { readonly fits: (value: unknown) => boolean; readonly title: string }>> = {
  text: { fits: (value) => typeof value === "string", title: "text" },
  boolean: { fits: (value) => typeof value === "boolean", title: "true or false" },
  integer: { fits: Number.isInteger, title: "a whole number" },
  number: { fits: (value) => typeof value === "number", title: "a number" },
  duration: { fits: (value) => !Number.isNaN(seconds(value)), title: "a duration in h, m, s or ms, such as 90s" },
  quantity: { fits: isQuantity, title: "a quantity such as 500m or 2Gi" },
  address: { fits: (value) => isIP(String(value)) !== 0, title: "an IP address" },
  any: { fits: () => true, title: "anything" },
};

export interface Reader {
  /** With its version. */
  readonly program: string;
  readonly ignoresCase?: boolean;
  /** What to do about an unknown key, where more is known than its nearest spelling. */
  readonly remedyFor?: (path: Path) => string | undefined;
}

function wrongType(path: Path, value: unknown, wanted: string, { program }: Reader): Problem {
  const isScalar = typeof value !== "object";
  const unquote =
    typeof value === "string" && /^(true|false|-?[\d.]+)$/.test(value) && !/duration|list|map/.test(wanted);
  const remedy =
    isScalar && wanted === "text"
      ? `Write "${JSON.stringify(value)}" in quotes.`
      : `Write ${wanted}${unquote ? ", without quotes" : ""}.`;
  return problem(path, value, `${program} does not start with a value of another type here. ${remedy}`);
}

function unknownKey(path: Path, fields: Fields, { program, remedyFor }: Reader): Problem {
  const [key, known] = [String(path.at(-1)), Object.keys(fields)];
  const isDotted = key.includes(".") && respelt(key.split(".")[0] ?? "", known) !== undefined;
  const remedy = remedyFor?.(path) ?? (isDotted ? `Nest it: \`${nested(key)}\`.` : suggestion(key, known));
  return problem(path, undefined, `${program} has no such key, and would ignore it. ${remedy}`);
}

/** A null fits anywhere, since it only takes a key out. */
export function* misfits(value: unknown, shape: Shape, path: Path, reader: Reader): Iterable<Problem> {
  if (value === null || value === undefined) return;
  if (isList(shape)) {
    if (!Array.isArray(value)) yield wrongType(path, value, "a list", reader);
    else for (const [index, item] of value.entries()) yield* misfits(item, shape[0], [...path, index], reader);
  } else if (!isFields(shape)) {
    if (!KINDS[shape].fits(value)) yield wrongType(path, value, KINDS[shape].title, reader);
  } else if (!isMapping(value)) {
    yield wrongType(path, value, "a mapping", reader);
  } else {
    for (const [key, inner] of Object.entries(value)) {
      const name = [key, ...(reader.ignoresCase ? [key.toLowerCase()] : []), "*"].find((each) =>
        Object.hasOwn(shape, each),
      );
      const field = name === undefined ? undefined : shape[name];
      if (field) yield* misfits(inner, field, [...path, key], reader);
      else if (inner !== null) yield unknownKey([...path, key], shape, reader);
    }
  }
}
