// `secure:` values inside a section, as `pulumi config set --secret --path` writes them. A Site keeps them encrypted.
import { sha256 } from "../lib/digest";
import { descend, isMapping, type Path, valueAt } from "../lib/merge";
import type { Secrets, SecureKey } from "./secrets";

export interface Secure {
  readonly secure: string;
}

export function isSecure(value: unknown): value is Secure {
  return isMapping(value) && Object.keys(value).length === 1 && typeof value.secure === "string";
}

export function isRegistryPassword([section, , key]: Path): boolean {
  return section === "registries" && key === "password";
}

/** What names an object is shown in previews, and so takes none. */
export function takesSecret(path: Path): boolean {
  const [section, , key, , field] = path;
  if (section !== "addons") return isRegistryPassword(path) && path.length === 3;
  if (key === "values") return path.length > 3;
  return key === "manifests" && path.length > 5 && field !== "metadata";
}

/** It changes whenever the secret is set, and tells nothing of it. */
export function secureKey({ secure }: Secure): SecureKey {
  return `secure_${sha256(secure).slice(0, 16)}`;
}

function mapSecure(value: unknown, replace: (secure: Secure) => unknown): unknown {
  if (isSecure(value)) return replace(value);
  if (Array.isArray(value)) return value.map((each) => mapSecure(each, replace));
  if (!isMapping(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, mapSecure(each, replace)]));
}

/** For rendering and for digests: each secret's key stands in its place. */
export function masked<T>(value: T): T {
  return mapSecure(value, secureKey) as T;
}

export function revealed<T>(value: T, secrets: Secrets): T {
  return mapSecure(value, (secure) => {
    const plain = secrets[secureKey(secure)];
    if (plain === undefined) throw new Error("A `secure:` value was not decrypted. Pass the secrets of loadStack().");
    return plain;
  }) as T;
}

/**
 * Pulumi hands sections over decrypted, and only the file says where the secrets were. This takes them out, and puts
 * the encrypted values back.
 */
export function extractSecrets(
  written: unknown,
  decrypted: Record<string, unknown>,
): { settings: Record<string, unknown>; secrets: Secrets } {
  const settings = JSON.parse(JSON.stringify(decrypted)) as Record<string, unknown>;
  const secrets: Record<SecureKey, string> = {};
  for (const [path, value] of descend(written)) {
    const plain = valueAt(settings, path);
    if (!isSecure(value) || !takesSecret(path) || typeof plain !== "string") continue;
    secrets[secureKey(value)] = plain;
    Object.assign(valueAt(settings, path.slice(0, -1)) as object, { [path.at(-1) ?? ""]: value });
  }
  return { settings, secrets };
}
