import { isMapping } from "../../../config/merge";
import { isInfrastructure } from "../observe/cluster";
import type { Resource } from "../observe/objects";
import { isSensitiveName, type Redact, REMOVED } from "./redact";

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
export function cleanObject(object: Partial<Resource>, redact: Redact): unknown {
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
