// Pulumi gives the program all its config in one environment variable, and Linux refuses to start one with more than
// 128 KiB in it. The user would see only "argument list too long".
import { problem, type Problem } from "../problems";

const KIB = 1024;
const LIMIT = 128 * KIB;
/** The variable's name, the project's own config, and the longer prefix that Pulumi gives each key. */
const RESERVE = KIB;

/** Go's encoder also escapes what is special in HTML. */
function asGoJson(value: unknown): string {
  return JSON.stringify(value).replace(/[<>&]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
}

/** A section travels as JSON inside a JSON string. A secret travels decrypted, which is shorter than it is here. */
export function handoverBytes(key: string, value: unknown): number {
  const text = typeof value === "string" ? value : asGoJson(value);
  return Buffer.byteLength(`"${key}":${asGoJson(text)},`);
}

function remedyFor(section: string): string {
  const hostKeys = "keep host keys in ssh.knownHostsFile";
  if (section === "nodes") return `Move machines that share settings to nodeGroups, and ${hostKeys}.`;
  if (section === "nodeGroups") return `Write consecutive members as a run, and ${hostKeys}.`;
  return "Shorten it: anchors do not help, since Pulumi expands them.";
}

/** `config` is the file's whole `config:` mapping. The problem is laid at its largest key. */
export function tooLargeToHandOver(config: Record<string, unknown>, nameOf: (key: string) => string): Problem[] {
  const sizes = Object.entries(config).map(([key, value]) => ({
    section: nameOf(key),
    bytes: handoverBytes(key, value),
  }));
  const total = sizes.reduce((sum, { bytes }) => sum + bytes, RESERVE);
  if (total <= LIMIT) return [];
  const { section, bytes } = sizes.reduce((largest, each) => (each.bytes > largest.bytes ? each : largest));
  const found = `this is ${Math.round(bytes / KIB)} of the ${Math.ceil(total / KIB)} KiB that Pulumi would hand to the program.`;
  const why = `Linux allows ${LIMIT / KIB} KiB, so Pulumi would fail with "argument list too long".`;
  return [problem([section], undefined, `${found} ${why} ${remedyFor(section)}`)];
}
