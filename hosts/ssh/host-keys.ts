import { createHash, createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ServerHostKeyAlgorithm } from "ssh2";
import type { Site, SshEndpoint } from "../../config/site";
import { ReachFailure } from "./failure";

export interface KnownKey {
  /** `type base64`. */
  readonly key: string;
  readonly revoked: boolean;
  readonly line: number;
}

/** How known_hosts spells a host. */
export function knownHostsName(host: string, port: number): string {
  return port === 22 ? host : `[${host}]:${port}`;
}

/** The keys that a known_hosts file lists for any of `names`. Certificate authorities are left out. */
export function knownKeys(text: string, names: readonly string[]): KnownKey[] {
  return text.split("\n").flatMap((entry, index) => {
    const words = entry.trim().split(/\s+/);
    const marker = words[0]?.startsWith("@") ? words.shift() : undefined;
    const [hosts, type, blob] = words;
    if (!hosts || hosts.startsWith("#") || !type || !blob) return [];
    if (marker !== undefined && marker !== "@revoked") return [];
    if (!names.some((name) => hostsMatch(hosts, name.toLowerCase()))) return [];
    return [{ key: `${type} ${blob}`, revoked: marker !== undefined, line: index + 1 }];
  });
}

function hostsMatch(hosts: string, name: string): boolean {
  if (hosts.startsWith("|1|")) {
    const [salt = "", hash] = hosts.slice(3).split("|");
    return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
  }
  const matching = hosts.split(",").filter((pattern) => patternMatches(pattern.replace(/^!/, ""), name));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith("!"));
}

function patternMatches(pattern: string, name: string): boolean {
  if (!/[*?]/.test(pattern)) return pattern.toLowerCase() === name;
  const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${escaped.replaceAll("*", ".*").replaceAll("?", ".")}$`, "i").test(name);
}

/** `type base64` for a key in SSH's wire format, which begins with its type. */
export function keyText(blob: Buffer): string {
  return `${blob.toString("ascii", 4, 4 + blob.readUInt32BE(0))} ${blob.toString("base64")}`;
}

export function keyType(key: string): string {
  return key.split(" ")[0] ?? "";
}

/** As `ssh-keygen -l` prints it. */
export function fingerprint(key: string): string {
  const digest = createHash("sha256")
    .update(Buffer.from(key.split(" ")[1] ?? "", "base64"))
    .digest("base64");
  return `SHA256:${digest.replace(/=+$/, "")}`;
}

/** Best first. The command provider offers only the pinned key's own type name, which for RSA means SHA-1. */
const KEY_TYPES = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "ssh-rsa",
] as const;

/** What a host may present. */
export interface Trust {
  /** Best type first. */
  readonly keys: readonly { readonly key: string; readonly source: string }[];
  readonly revoked: readonly string[];
  readonly acceptNew: boolean;
  readonly file: string;
}

export function knownHostsPath(site: Pick<Site, "ssh">): string {
  const path = site.ssh.knownHostsFile ?? "~/.ssh/known_hosts";
  return path.startsWith("~/") ? join(homedir(), path.slice(2)) : path;
}

export function readKnownHosts(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return "";
    throw new ReachFailure("ssh-host-key", `${file} cannot be read (${code}).`, "Fix it, or set ssh.knownHostsFile.");
  }
}

/** A key in the stack file is the only one trusted; otherwise known_hosts is searched by address and by `alias`. */
export function trustFor(site: Pick<Site, "ssh">, endpoint: SshEndpoint, alias?: string): Trust {
  const file = knownHostsPath(site);
  const names = [endpoint.address, ...(alias ? [alias] : [])].map((host) => knownHostsName(host, endpoint.port));
  const known = knownKeys(readKnownHosts(file), names);
  const revoked = known.filter((entry) => entry.revoked).map((entry) => entry.key);
  const listed = known
    .filter((entry) => !revoked.includes(entry.key))
    .map((entry) => ({ key: entry.key, source: `${file}, line ${entry.line}` }))
    .sort((a, b) => rank(a.key) - rank(b.key));
  const configured = endpoint.hostKey?.trim().split(/\s+/).slice(0, 2).join(" ");
  const keys = configured ? [{ key: configured, source: "hostKey in the stack file" }] : listed;
  return { keys, revoked, acceptNew: site.ssh.acceptNewHostKeys, file };
}

function rank(key: string): number {
  const index = KEY_TYPES.findIndex((type) => type === keyType(key));
  return index < 0 ? KEY_TYPES.length : index;
}

/** Trusted types first. The others follow, so that a host with none of them shows its key and is told apart. */
export function algorithmsFor(trust: Trust): ServerHostKeyAlgorithm[] {
  const isTrusted = (type: string): boolean => trust.keys.some(({ key }) => keyType(key) === type);
  return [...KEY_TYPES.filter(isTrusted), ...KEY_TYPES.filter((type) => !isTrusted(type))].flatMap(
    (type): ServerHostKeyAlgorithm[] => (type === "ssh-rsa" ? [type, "rsa-sha2-512", "rsa-sha2-256"] : [type]),
  );
}

export function judgeHostKey(trust: Trust, key: string, who: string): ReachFailure | undefined {
  const presented = `${who} presents the ${keyType(key)} key ${fingerprint(key)}`;
  const compare = "Compare it with `ssh-keygen -lf` of the keys in /etc/ssh on the machine's console.";
  if (trust.revoked.includes(key)) {
    const remedy = "Give the machine new host keys, and record one.";
    return new ReachFailure("ssh-host-key", `${presented}, which ${trust.file} marks as revoked.`, remedy);
  }
  if (trust.keys.some((trusted) => trusted.key === key)) return undefined;
  const [expected] = trust.keys;
  if (expected) {
    return new ReachFailure(
      "ssh-host-key",
      `${presented}, but its key has changed: ${expected.source} says ${fingerprint(expected.key)}.`,
      `${compare} If the machine was reinstalled, replace the old key with "${key}".`,
    );
  }
  if (trust.acceptNew) return undefined;
  return new ReachFailure(
    "ssh-host-key",
    `${presented}, which is in neither the stack file nor ${trust.file}.`,
    `${compare} Then set hostKey: "${key}", or add it to that file, or set ssh.acceptNewHostKeys.`,
  );
}

/** `ssh-rsa` was offered before the SHA-2 names, so a host that chose one of those has switched SHA-1 off. */
export function judgeAlgorithm(algorithm: string, who: string): ReachFailure | undefined {
  if (!algorithm.startsWith("rsa-sha2-")) return undefined;
  return new ReachFailure(
    "ssh-host-key",
    `Only an RSA key is known for ${who}, and it refuses SHA-1, the one way in which Pulumi's command provider verifies RSA keys.`,
    "Record its /etc/ssh/ssh_host_ed25519_key.pub as hostKey or in known_hosts. `ssh-keygen -A` there makes one.",
  );
}
