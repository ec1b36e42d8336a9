import { createHash, createHmac } from "node:crypto";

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
