// Pulumi gives the program all its config in one environment variable, and Linux refuses to start one with more than
// 128 KiB in it. The user would see only "argument list too long".
import { distance } from "fastest-levenshtein";
import { isNode } from "yaml";
import { isMapping, valueAt } from "../lib/merge";
import { tooManyNodes } from "./nodes/limit";
import { misplacedSecrets, parseSite } from "./parse";
import { ConfigError, problem, type Problem } from "./problems";
import { stackSchema } from "./schema";
import { isAtLeaf } from "./schema/walk";
import { SECRET_KEYS } from "./secrets";
import { isRegistryPassword } from "./secure-values";
import type { Site } from "./site";
import { readYaml } from "./yaml/document";
import { duplicates, entriesOf, type Entry, inspectEntries, type Inspection } from "./yaml/pitfalls";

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
function tooLargeToHandOver(config: Record<string, unknown>, nameOf: (key: string) => string): Problem[] {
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

export const PROJECT = "gpuplane";
const OTHER_NAMESPACES = ["pulumi", "kubernetes", "command", "tls", "random"];

/** Pulumi gives a key with no namespace to the project, and still reads the old form `project:config:key`. */
function ownKey(key: string): string | undefined {
  return key.includes(":") ? new RegExp(`^${PROJECT}:(?:config:)?(.*)$`, "s").exec(key)?.[1] : key;
}

/** A key that exists to hold an anchor may have any name. */
function looksOurs(name: string, entry: Entry): boolean {
  const known = Object.hasOwn(stackSchema.shape, name) || Object.hasOwn(SECRET_KEYS, name);
  return known && !(isNode(entry.value) && entry.value.anchor);
}

function misspeltNamespace(entry: Entry): Problem[] {
  const [namespace = "", ...rest] = entry.name.split(":");
  const name = rest.join(":");
  if (ownKey(entry.name) !== undefined || OTHER_NAMESPACES.includes(namespace)) return [];
  if (distance(namespace.toLowerCase(), PROJECT) > 2 && !looksOurs(name, entry)) return [];
  const message = `only keys in the namespace ${PROJECT} are read. Did you mean ${PROJECT}:${name}?`;
  return [{ path: [entry.name], line: entry.line, message }];
}

function outsideConfig(entry: Entry): Problem[] {
  const { name, line } = entry;
  if (name !== "config" && distance(name.toLowerCase(), "config") <= 1) {
    return [{ path: [name], line, message: "Pulumi ignores this key. Did you mean config?" }];
  }
  if (!name.startsWith(PROJECT) && !looksOurs(name, entry)) return [];
  return [
    { path: [name], line, message: "it is outside `config:`, where Pulumi ignores it. Indent it under that key." },
  ];
}

/** `pulumi config set` stores a whole section as a JSON string. */
function unpack(name: string, value: unknown): unknown {
  if (typeof value !== "string" || Object.hasOwn(SECRET_KEYS, name)) return value;
  try {
    return /^\s*[[{]/.test(value) ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

interface StackFile extends Inspection {
  readonly config: Record<string, unknown>;
  /** All of `config:`, as Pulumi passes it on. */
  readonly written: Record<string, unknown>;
}

function read(bytes: Buffer, fileName: string): StackFile {
  const source = readYaml(bytes, fileName);
  const top = entriesOf(source, source.document.contents);
  const entries = entriesOf(source, top.findLast((entry) => entry.name === "config")?.value);
  const found: Inspection = {
    problems: [...duplicates(top, []), ...top.flatMap(outsideConfig), ...entries.flatMap(misspeltNamespace)],
    lines: new Map(),
  };
  const written = valueAt(source.data, ["config"]);
  if (!isMapping(written)) {
    const message =
      "there are no settings under `config:`. A stack file holds gpuplane:cluster and the other sections there.";
    throw new ConfigError([...found.problems, { path: [], message }], fileName);
  }

  const own = entries.flatMap((entry) => {
    const name = ownKey(entry.name);
    return name === undefined ? [] : [{ ...entry, name }];
  });
  inspectEntries(source, own, [], found);
  const config = Object.entries(written).flatMap(([key, value]): [string, unknown][] => {
    const name = ownKey(key);
    return name === undefined ? [] : [[name, unpack(name, value)]];
  });
  return { ...found, problems: found.problems.filter(isAboutKnownKey), config: Object.fromEntries(config), written };
}

/** The value of a secret is never shown, nor that of an unknown key, which may be a misspelt secret. */
function isAboutKnownKey({ path, found }: Problem): boolean {
  return found === undefined || (isAtLeaf(stackSchema, path) && !isRegistryPassword(path));
}

function located({ lines }: StackFile, problems: readonly Problem[], fileName: string): ConfigError {
  const nearestLine = ({ path }: Problem): number | undefined =>
    path.map((_, depth) => lines.get(JSON.stringify(path.slice(0, depth + 1)))).findLast(Boolean);
  const withLines = problems.map((each) => ({ ...each, line: each.line ?? nearestLine(each) }));
  return new ConfigError(
    withLines.sort((a, b) => (a.line ?? Infinity) - (b.line ?? Infinity) || 0),
    fileName,
  );
}

function parse(file: StackFile, fileName: string): Site {
  try {
    return parseSite(file.config, file.problems);
  } catch (error) {
    throw error instanceof ConfigError ? located(file, error.problems, fileName) : error;
  }
}

/**
 * The file's gpuplane keys without their prefix. If it has a fault that Pulumi's own parser would hide, this throws
 * a `ConfigError` with that and with every other problem.
 */
export function readStackConfig(bytes: Buffer, fileName: string): Record<string, unknown> {
  const file = read(bytes, fileName);
  if (file.problems.length > 0 || misplacedSecrets(file.config).length > 0) parse(file, fileName);
  return file.config;
}

/** The site that a stack file describes. Each problem comes with its line. */
export function parseStackFile(bytes: Buffer, fileName: string): Site {
  const file = read(bytes, fileName);
  const oversize = tooLargeToHandOver(file.written, (key) => ownKey(key) ?? key);
  // Beyond this, judging every key would take long for a file that cannot run anyway.
  if (oversize.length > 0 && JSON.stringify(file.written).length > 2 * LIMIT && !tooManyNodes(file.config))
    throw located(file, oversize, fileName);
  return parse({ ...file, problems: [...file.problems, ...oversize] }, fileName);
}
