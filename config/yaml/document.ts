import { type Alias, type Document, isAlias, LineCounter, type Node, parseDocument, visit, type YAMLError } from "yaml";
import { MOST_NODES } from "../nodes/limit";
import { ConfigError, type Problem } from "../problems";

export interface Source {
  readonly document: Document;
  readonly data: unknown;
  readonly lineOf: (node: Node) => number;
  /** What an alias stands for; anything else stands for itself. */
  readonly resolve: (node: unknown) => unknown;
}

/** Parsing takes seconds for each MiB, and no stack that Pulumi can run comes near one. */
const LARGEST_FILE = 2 ** 20;
/** Every node may use several anchors. A bound there must be, or aliases of aliases could fill the memory. */
const MOST_ALIASES = 20 * MOST_NODES;

/** In one pass: the library's own lookup walks the document again for each alias. */
function aliasTargets(document: Document): Map<Alias, Node | undefined> {
  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node | undefined>();
  visit(document, {
    Node: (_, node) => {
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return targets;
}

/** Pulumi reads UTF-8, and UTF-16 that has a byte order mark. */
function decode(bytes: Buffer): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  if (text.includes("\0")) throw new Error("not text");
  return text.replace(/\r\n?/g, "\n");
}

const ADVICE: Readonly<Record<string, string>> = {
  MULTIPLE_DOCS: "a second YAML document begins here, and Pulumi would ignore it. Remove the --- line.",
  TAB_AS_INDENT: "YAML does not allow tabs for indentation. Use spaces.",
};

// What comes along when a file is pasted from a web page or typed with an input method.
const PASTED: readonly [RegExp, string][] = [
  [/^[^#]*(?! )\p{Zs}/u, "it has a no-break or full-width space, which YAML takes for a letter. Retype its spaces."],
  [/^[^#]*[：，“”]/, "it has a full-width or curly punctuation mark. Retype it in ASCII."],
  [/^\s*```/, "this is a Markdown fence. Remove it, and the one at the end."],
];

function syntaxAdvice(error: YAMLError, line: string): string {
  const reason = error.message.replace(/: ["'].*/s, "");
  const known = PASTED.find(([pattern]) => pattern.test(line))?.[1] ?? ADVICE[error.code];
  return known ?? `not valid YAML (${reason}). Check the indentation, quotes and brackets here.`;
}

/** Throws a `ConfigError` for anything that is not one YAML document. It quotes no line, which may hold a secret. */
export function readYaml(bytes: Buffer, fileName: string): Source {
  const refuse = (message: string): ConfigError => new ConfigError([{ path: [], message }], fileName);
  if (bytes.length > LARGEST_FILE) {
    const limits = `A stack holds at most ${MOST_NODES} nodes, and Pulumi passes on at most 128 KiB of settings.`;
    const size = (bytes.length / LARGEST_FILE).toFixed(1);
    throw refuse(`it has ${size} MiB, and 1 is the most. ${limits} Use nodeGroups, or split the site into clusters.`);
  }
  let text: string;
  try {
    text = decode(bytes);
  } catch {
    throw refuse("its encoding is neither UTF-8 nor UTF-16 with a byte order mark. Save it as UTF-8.");
  }

  const lineCounter = new LineCounter();
  const options = { lineCounter, merge: true, uniqueKeys: false, prettyErrors: false, logLevel: "error" } as const;
  const document = parseDocument(text, options);
  // What follows a syntax error is mostly its echo.
  const [error] = document.errors;
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    const problem: Problem = { path: [], line, message: syntaxAdvice(error, text.split("\n")[line - 1] ?? "") };
    throw new ConfigError([problem], fileName);
  }
  try {
    // Through JSON, as Pulumi passes it on. That also refuses an alias inside its own anchor.
    const data: unknown = JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: MOST_ALIASES }) ?? null));
    const targets = aliasTargets(document);
    return {
      document,
      data,
      lineOf: (node) => lineCounter.linePos(node.range?.[0] ?? 0).line,
      resolve: (node) => (isAlias(node) ? targets.get(node) : node),
    };
  } catch (cause) {
    const reason = (cause as Error).message.split("\n")[0];
    throw refuse(
      `its anchors cannot be resolved (${reason}). Define each anchor before its aliases, and quote a value that begins with *.`,
    );
  }
}
