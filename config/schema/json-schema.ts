import { z } from "zod";
import { SECRET_KEYS } from "../secrets";
import { stackSchema } from ".";

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** A key that may be left out may also be left empty. */
function allowBlanks({ jsonSchema: { properties = {}, required = [] } }: { jsonSchema: JsonSchema }): void {
  for (const [key, field] of Object.entries(properties)) {
    if (required.includes(key) || typeof field === "boolean") continue;
    properties[key] = { anyOf: [field, { type: "null" }] };
  }
}

const SECRET: JsonSchema = {
  description: "A secret. Set it with `pulumi config set --secret`.",
  type: "object",
  properties: { secure: { type: "string" } },
  required: ["secure"],
};

/** For editors. It knows each key's form; the rules between keys need `gpuplane validate`. */
export function stackFileJsonSchema(): JsonSchema {
  const { properties, required = [] } = z.toJSONSchema(stackSchema, {
    io: "input",
    target: "draft-7",
    override: allowBlanks,
  });
  const secrets = Object.keys(SECRET_KEYS).map((key): [string, JsonSchema] => [
    key,
    { anyOf: [SECRET, { type: "string" }] },
  ]);
  const definitions = { ...properties, ...Object.fromEntries(secrets) };
  const keys = Object.keys(definitions);
  const ref = (key: string): JsonSchema => ({ $ref: `#/definitions/${key}` });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A gpuplane stack file",
    type: "object",
    required: ["config"],
    properties: {
      config: {
        type: "object",
        properties: Object.fromEntries(keys.map((key) => [`gpuplane:${key}`, ref(key)])),
        // Pulumi also takes a key without its prefix. Those are patterns, so that completion offers each key once.
        patternProperties: {
          ...Object.fromEntries(keys.map((key) => [`^${key}$`, ref(key)])),
          "^(?!gpuplane:).+:": {},
        },
        additionalProperties: false,
        allOf: required.map((key) => ({ anyOf: [{ required: [`gpuplane:${key}`] }, { required: [key] }] })),
      },
    },
    definitions,
  };
}
