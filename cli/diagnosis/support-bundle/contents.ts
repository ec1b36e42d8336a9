import { stringify } from "yaml";
import type { Site } from "../../../config/site";
import type { Answer } from "../access/hosts";
import { itemsOf, type Resource } from "../observe/objects";
import { screen } from "../status/screen";
import type { Summary } from "../status/summary";
import { cleanObject, secretsIn } from "./objects";
import { type Redact, redactor, REMOVED } from "./redact";

export interface Collected {
  readonly site: Site;
  readonly summary: Summary;
  readonly now: number;
  /** By path in the archive. Those that end in `.yaml` are lists of objects, as JSON. */
  readonly answers: ReadonlyMap<string, Answer>;
}

/** Settings that take any key, and so may hold a password under any name. */
const FREE_FORM = ["values", "env", "environment", "config"];

function withoutFreeText(site: Site): object {
  const keysOnly = (value: unknown): unknown => {
    if (typeof value === "string") return REMOVED;
    if (typeof value !== "object" || value === null) return value;
    return Array.isArray(value)
      ? value.map(keysOnly)
      : Object.fromEntries(Object.entries(value).map(([key, each]) => [key, keysOnly(each)]));
  };
  return JSON.parse(
    JSON.stringify(site, (key, value: unknown) => (FREE_FORM.includes(key) ? keysOnly(value) : value)),
  ) as object;
}

export function textOf({ ok, out, err }: Answer): string {
  return ok ? out : `${out}\nThis failed: ${err}\n`;
}

/** The files that are no host's, and the redactor for those that are. It knows the secrets that the objects showed. */
export function commonFiles(
  { site, summary, now, answers }: Collected,
  known: readonly string[],
): { files: Map<string, string>; redact: Redact } {
  const lists = new Map<string, Resource[]>();
  for (const [path, { ok, out }] of answers) if (ok && path.endsWith(".yaml")) lists.set(path, itemsOf(out));
  const redact = redactor([...known, ...secretsIn([...lists.values()])]);
  const yaml = (value: unknown): string => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });

  const files = new Map([
    ["status.txt", `${redact(screen(summary, now, true))}\n`],
    ["site.yaml", yaml(cleanObject(withoutFreeText(site), redact))],
  ]);
  for (const [path, answer] of answers) {
    const list = lists.get(path);
    if (list) files.set(path, yaml(list.map((object) => cleanObject(object, redact))));
    // Half a list cannot be cleaned field by field.
    else files.set(path, redact(textOf(path.endsWith(".yaml") ? { ...answer, out: "" } : answer)));
  }
  return { files, redact };
}
