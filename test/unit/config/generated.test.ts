import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { parse } from "yaml";
import { z } from "zod";
import { type StackKey, stackKeys } from "../../../config/schema/explain";
import { stackFileJsonSchema } from "../../../config/schema/json-schema";
import { fieldsOf, unwrap } from "../../../config/schema/walk";
import { SECRET_KEYS } from "../../../config/secrets";
import { parseStackFile } from "../../../config/stack-file";
import { expectGolden } from "../../support/golden";
import { LAB_TEXT, rawWith, siteWith } from "../../support/sites";

const PAGE = "docs/stack-file.md";
const page = readFileSync(join(__dirname, "../../..", PAGE), "utf8");

function defaultOf({ schema }: StackKey) {
  const blank = schema.safeParse(undefined);
  if (!blank.success) return "required";
  if (["[]", "{}", undefined].includes(JSON.stringify(blank.data)) || fieldsOf(schema).size > 0) return "";
  return `\`${typeof blank.data === "string" ? blank.data : JSON.stringify(blank.data)}\``;
}

const wrapped = (text: string, indent = "") => text.match(/\S.{0,117}(?= |$)/g)!.join(`\n${indent}`);

function row(key: StackKey) {
  const inner = unwrap(key.schema);
  const choices = inner instanceof z.ZodEnum ? ` One of ${inner.options.map((each) => `\`${each}\``).join(", ")}.` : "";
  const fallback = defaultOf(key) && ` (${defaultOf(key)})`;
  return wrapped(`- \`${key.name}\`${fallback}: ${key.schema.description}${choices}`, "  ");
}

function keyLists() {
  const names = new Set(stackKeys().map(({ name }) => name));
  // A group and its members take a node's keys, which the section's description says once.
  const isANodes = ({ name }) =>
    /^nodeGroups\[\]\.(?!name$)/.test(name) && names.has(name.replace(/^nodeGroups(\[\]\.members)?/, "nodes"));
  const keys = stackKeys().filter((key) => !isANodes(key));
  return keys
    .filter((key) => key.path.length === 1)
    .flatMap((section) => [
      `### ${section.name}\n`,
      `${wrapped(`${section.schema.description}${defaultOf(section) === "required" ? " Required." : ""}`)}\n`,
      `${keys
        .filter((key) => key !== section && key.path[0] === section.name)
        .map(row)
        .join("\n")}\n`,
    ])
    .join("\n");
}

describe("the reference", () => {
  test("describes every key", () => {
    expect(stackKeys().flatMap((key) => (key.schema.description ? [] : [key.name]))).toEqual([]);
  });

  test("has the schema's current keys", () => {
    const [before, , after] = page.split(/<!-- prettier-ignore-(?:start|end) -->\n/);
    expectGolden(PAGE, `${before}<!-- prettier-ignore-start -->\n${keyLists()}<!-- prettier-ignore-end -->\n${after}`);
  });

  test("names every secret and its variable", () => {
    for (const name of Object.entries(SECRET_KEYS).flat()) expect(page).toContain(`\`${name}\``);
  });

  test("opens with a stack file that is valid", () => {
    const example = /```yaml\n(.*?)```/s.exec(page)![1]!;
    expect(parseStackFile(Buffer.from(example), PAGE).nodes).toHaveLength(1);
  });
});

describe("stack.schema.json", () => {
  const accepts = new Ajv({ strict: false }).compile(stackFileJsonSchema());

  test("is current", () => {
    expectGolden("stack.schema.json", `${JSON.stringify(stackFileJsonSchema(), undefined, 2)}\n`);
  });

  test("accepts the lab, with what Pulumi adds to the file", () => {
    const lab = parse(LAB_TEXT);
    const added = { "gpuplane:sudoPassword": { secure: "v1:x" }, "pulumi:tags": {}, "gpuplane:os": null };
    expect(accepts({ encryptionsalt: "v1:x", config: { ...lab.config, ...added } })).toBe(true);
  });

  test("accepts keys without their prefix", () => {
    expect(accepts({ config: rawWith({}) })).toBe(true);
  });

  test.each([
    ["an unknown section", { gpus: {} }],
    ["an unknown key", { cluster: { apiAdress: "10.0.0.1" } }],
    ["a missing section", { network: null }],
    ["a number for a version", { versions: { hami: 2.1 } }],
    ["an unknown mode", { gpu: { mode: "mig" } }],
  ])("refuses %s, as the program does", (_, change) => {
    expect(accepts({ config: rawWith(change) })).toBe(false);
    expect(() => siteWith(change)).toThrow();
  });
});
