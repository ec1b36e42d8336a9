// Nothing that opens anything may be committed, so every secret is replaced unless it is named here as harmless.
import { parse, stringify } from "yaml";
import { isMapping } from "../../../lib/merge";
import type { State, StateResource } from "../releases";

export const DUMMY = "DUMMY";

/** Secret only because they stand beside a secret. */
const HARMLESS_IN_CONNECTION = new Set(["host", "user", "hostKey"]);

const SECRET_SHAPES = {
  "a private key": /-----BEGIN [A-Z ]*PRIVATE KEY-----/,
  "a join token": /\b(?=[a-z.]*\d)[a-z0-9]{6}\.[a-z0-9]{16}\b/,
  "the key that encrypts Secrets": /secret: \\*"[\w+/]{40}/,
  "an encrypted secret": /"ciphertext"|\bsecure: /,
};

/** The kinds of secret that a text holds, as they are or as base64. */
export function secretsIn(text: string) {
  const decoded = (text.match(/[A-Za-z0-9+/]{64,}/g) ?? []).map((run) => Buffer.from(run, "base64").toString());
  const all = [text, ...decoded].join("\n");
  return Object.entries(SECRET_SHAPES).flatMap(([kind, shape]) => (shape.test(all) ? [kind] : []));
}

/** Equal secrets get equal dummies, and others do not: a key that goes to another resource is still a change. */
function dummies() {
  const given = new Map<string, string>();
  return (secret: string) => {
    // Twelve letters and digits are valid base64, as a Secret's data must be.
    if (!given.has(secret)) given.set(secret, DUMMY + String(given.size).padStart(7, "0"));
    return secret && given.get(secret);
  };
}

/** The provider parses the cluster's CA and any client key, so the CA stays and a token takes the credentials' place. */
function kubeconfigWithDummy(kubeconfig: string) {
  return kubeconfig.replace(/^( +)user:\n(?:\1 .*\n?)+/gm, `$1user:\n$1  token: ${DUMMY}\n`);
}

function mapValues(value: unknown, change: (item: unknown, key: string) => unknown) {
  if (Array.isArray(value)) return value.map((item) => change(item, ""));
  return isMapping(value) ? Object.fromEntries(Object.entries(value).map(([k, v]) => [k, change(v, k)])) : value;
}

/** Takes the output of `pulumi stack export --show-secrets`. Source positions go too: they hold the checkout's path. */
export function stateWithDummies({ deployment, ...state }: State): State {
  const dummyFor = dummies();
  const replace = (value: unknown, key: string, field: string): unknown => {
    if (typeof value !== "string") return mapValues(value, (item, inner) => replace(item, inner, field));
    if (field === "connection" && HARMLESS_IN_CONNECTION.has(key)) return value;
    if (/^(stdout|kubeconfig)$/.test(field) && /^kind: Config$/m.test(value)) return kubeconfigWithDummy(value);
    return dummyFor(value);
  };
  const walk = (value: unknown, key: string): unknown =>
    isMapping(value) && typeof value.plaintext === "string"
      ? { ...value, plaintext: JSON.stringify(replace(JSON.parse(value.plaintext), key, key)) }
      : mapValues(value, walk);
  const resources = deployment.resources.map((resource) => {
    const kept = { ...(walk(resource, "") as StateResource), sourcePosition: undefined, stackTrace: undefined };
    // The provider encrypts its copy of a release's inputs, and compares with that copy.
    const copy = resource.outputs?.__inputs;
    const isOpen = resource.type.endsWith(":Release") && !JSON.stringify(resource.inputs).includes('"plaintext"');
    return isOpen ? { ...kept, outputs: { ...kept.outputs, __inputs: copy } } : kept;
  });
  return { ...state, deployment: { ...deployment, secrets_providers: undefined, resources } };
}

export function stackFileWithDummies(text: string) {
  const replace = (value: unknown): unknown =>
    isMapping(value) && "secure" in value ? DUMMY : mapValues(value, replace);
  return stringify({ config: replace(parse(text).config) }, { lineWidth: 0, version: "1.1" });
}
