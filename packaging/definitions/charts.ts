import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type { Chart, Fields, Shape } from "../../config/upstream";
import { isMapping, mergeOverrides, valueAt } from "../../lib/merge";
import { read } from "./go";

export function valuesIn(folder: string): Record<string, unknown> {
  return parse(read(folder, "values.yaml"), { uniqueKeys: false }) as Record<string, unknown>;
}

/** What values.yaml has in these are examples of keys, not the chart's own. */
const FREE_KEYS = /(labels|annotations|nodeSelector|^limits|^requests|^data)$/i;

function shapeOf(key: string, value: unknown, schema: unknown): Shape {
  const types = [valueAt(schema, ["type"]) ?? []].flat().filter((type) => type !== "null");
  if (types.length > 1 || valueAt(schema, ["anyOf"]) || valueAt(schema, ["oneOf"])) return "any";
  if (Array.isArray(value)) return ["any"];
  if (isMapping(value)) return FREE_KEYS.test(key) ? {} : fieldsOf(value, schema);
  return typeof value === "boolean" ? "boolean" : "any";
}

function fieldsOf(values: Record<string, unknown>, schema: unknown): Fields {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, shapeOf(key, value, valueAt(schema, ["properties", key]))]),
  );
}

/** A subchart's folder lies in its parent's, under the name of its key. */
export function chartIn(folder: string, version: string, subcharts: readonly string[] = []): Chart {
  const schemaFile = join(folder, "values.schema.json");
  const hasSchema = existsSync(schemaFile);
  const inner = Object.fromEntries(subcharts.map((name) => [name, valuesIn(join(folder, name))]));
  const own = valuesIn(folder);
  const values = { ...own, ...mergeOverrides(inner, Object.fromEntries(subcharts.map((name) => [name, own[name]]))) };
  return { version, hasSchema, values: fieldsOf(values, hasSchema ? JSON.parse(read(schemaFile)) : undefined) };
}
