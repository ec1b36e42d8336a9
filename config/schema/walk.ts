import { z } from "zod";
import { isMapping, type Path } from "../../lib/merge";

/** The schema under any `optional`, `default` and `prefault`. */
export function unwrap(schema: z.ZodType): z.ZodType {
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return wraps ? unwrap(schema.unwrap() as z.ZodType) : schema;
}

/** The keys of a section; none for any other schema. */
export function fieldsOf(schema: z.ZodType | undefined): Map<string, z.ZodType> {
  const inner = schema && unwrap(schema);
  return new Map(inner instanceof z.ZodObject ? Object.entries(inner.shape as Record<string, z.ZodType>) : []);
}

export function itemOf(schema: z.ZodType | undefined): z.ZodType | undefined {
  const inner = schema && unwrap(schema);
  return inner instanceof z.ZodArray ? (inner.element as z.ZodType) : undefined;
}

export function schemaAt(root: z.ZodType, path: Path): z.ZodType | undefined {
  return path.reduce<z.ZodType | undefined>(
    (schema, key) => (typeof key === "number" ? itemOf(schema) : fieldsOf(schema).get(key)),
    root,
  );
}

/** Whether `path` leads to or into a key that has no keys of its own. */
export function isAtLeaf(root: z.ZodType, path: Path): boolean {
  return path.some((_, depth) => {
    const schema = schemaAt(root, path.slice(0, depth + 1));
    return schema !== undefined && fieldsOf(itemOf(schema) ?? schema).size === 0;
  });
}

/** A key with nothing after it counts as left out. Pulumi hands it over as null or as an empty string. */
export function withoutBlanks(schema: z.ZodType, value: unknown): unknown {
  const item = itemOf(schema);
  if (item && Array.isArray(value)) return value.map((each) => withoutBlanks(item, each));
  if (!isMapping(value)) return value;
  const fields = fieldsOf(schema);
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, child]) => {
      const field = fields.get(key);
      if (!field) return [[key, child]];
      return child === null || child === "" ? [] : [[key, withoutBlanks(field, child)]];
    }),
  );
}

/** Parses the parts of `value` that are well-formed, and leaves the others undefined. */
export function salvage(schema: z.ZodType, value: unknown): unknown {
  const whole = schema.safeParse(value);
  if (whole.success) return whole.data;
  const inner = unwrap(schema);
  const item = itemOf(schema);
  if (item && Array.isArray(value)) return value.map((each) => salvage(item, each));
  if (!isMapping(value)) return undefined;
  if (inner instanceof z.ZodRecord) {
    const entries = Object.entries(value).map(([key, child]) => inner.safeParse({ [key]: child }).data);
    return Object.assign({}, ...entries);
  }
  if (!(inner instanceof z.ZodObject)) return undefined;
  return Object.fromEntries([...fieldsOf(inner)].map(([key, field]) => [key, salvage(field, value[key])]));
}
