import { stringify } from "yaml";
import type { Site } from "../../config/site";
import { isMapping } from "../../lib/merge";
import type { Answer } from "../diagnosis/access/hosts";
import { isInfrastructure } from "../diagnosis/observe/cluster";
import { itemsOf, type Resource } from "../diagnosis/observe/objects";
import { screen } from "../status";
import type { Summary } from "../status/summary";
import { isSensitiveName, type Redact, redactor, REMOVED } from "./redact";

/** Copies of the whole object, secrets and all. */
const DROPPED = ["managedFields", "kubectl.kubernetes.io/last-applied-configuration"];
/** Free text that a user's object may hold anything in. */
const USERS_TEXT = [
  "command",
  "args",
  "annotations",
  "httpHeaders",
  "httpGet",
  "filters",
  "matches",
  "flexVolume",
  "csi",
];

type Fields = Readonly<Record<string, unknown>>;

function isSecretPair(fields: Fields): fields is { name: string; value: string } {
  return typeof fields.name === "string" && typeof fields.value === "string" && isSensitiveName(fields.name);
}

function clean(value: unknown, parent: string, isUsers: boolean, redact: Redact): unknown {
  if (typeof value === "string") return redact(value);
  if (Array.isArray(value)) {
    const followsSecretFlag = (index: number): boolean =>
      /^--?[\w-]*(password|token|secret|key)$/i.test(String(value[index - 1]));
    return value.map((item, index) => (followsSecretFlag(index) ? REMOVED : clean(item, parent, isUsers, redact)));
  }
  if (!isMapping(value)) return value;
  const isHidden = (key: string): boolean =>
    // Under any name, in anybody's pod.
    (key === "value" && (parent === "env" || isSecretPair(value))) ||
    (typeof value[key] === "string" && isSensitiveName(key) && !/(Name|Ref)$/.test(key)) ||
    (isUsers && (USERS_TEXT.includes(key) || (key === "message" && parent === "terminated")));
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key]) => !DROPPED.includes(key))
      .map(([key, field]) => [key, isHidden(key) ? REMOVED : clean(field, key, isUsers, redact)]),
  );
}

/** An object, or the stack file's settings, with all taken out that may hold a secret. */
function cleanObject(object: Partial<Resource>, redact: Redact): unknown {
  const isUsers = Boolean(object.metadata?.namespace) && !isInfrastructure(object as Resource);
  return clean(object, "", isUsers, redact);
}

/** Values whose names say that they are secret, so that they can be sought in the logs too. */
export function secretsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(secretsIn);
  if (!isMapping(value)) return [];
  // `TOKEN_FILE` and `SECRET_NAME` say where one is, and `TOKENIZERS_PARALLELISM=false` is none.
  const isOne =
    isSecretPair(value) &&
    !/(name|namespace|file|path|dir)$/i.test(value.name) &&
    !/^(true|false|\d{1,7})$/i.test(value.value);
  return isOne ? [value.value] : Object.values(value).flatMap(secretsIn);
}

export interface Collected {
  readonly site: Site;
  readonly summary: Summary;
  readonly now: number;
  /** By path in the archive. Those that end in `.yaml` are lists of objects, as JSON. */
  readonly answers: ReadonlyMap<string, Answer>;
}

/** Settings that take any key, and so may hold a password under any name. */
const FREE_FORM = ["values", "manifests", "password", "env", "environment", "config"];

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
