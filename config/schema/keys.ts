import type { z } from "zod";
import { formatPath, type Path } from "../problems";
import { stackSchema } from ".";
import { fieldsOf, itemOf } from "./walk";

export interface StackKey {
  /** An item of a list is index 0. */
  readonly path: Path;
  /** `nodes[].gpu.model`. */
  readonly name: string;
  readonly schema: z.ZodType;
}

/** Every key at every depth, in the order of the schema. */
export function stackKeys(schema: z.ZodType = stackSchema, parent: Path = []): StackKey[] {
  const item = itemOf(schema);
  if (item) return stackKeys(item, [...parent, 0]);
  return [...fieldsOf(schema)].flatMap(([key, field]) => {
    const path = [...parent, key];
    return [{ path, name: formatPath(path).replaceAll("[0]", "[]"), schema: field }, ...stackKeys(field, path)];
  });
}
