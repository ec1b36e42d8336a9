import {
  type Alias,
  type Document,
  isAlias,
  isCollection,
  isPair,
  isScalar,
  LineCounter,
  type Node,
  parseDocument,
  visit,
  type YAMLError,
} from "yaml";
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

/** Far more than fit in what Pulumi can pass on. Long text counts as several. */
const MOST_VALUES = 200_000;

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

/** Keys and values, with each alias counted as what it stands for. One inside its own anchor is refused later. */
function expandedSize(root: unknown, targets: Map<Alias, Node | undefined>): number {
  const sizes = new Map<unknown, number>();
  const sizeOf = (node: unknown): number => {
    if (isAlias(node)) return sizes.get(targets.get(node)) ?? 1;
    if (isPair(node)) return sizeOf(node.key) + sizeOf(node.value);
    const items: unknown[] = isCollection(node) ? node.items : [];
    const own = isScalar(node) && typeof node.value === "string" ? Math.ceil((node.value.length + 1) / 16) : 1;
    const size = items.reduce<number>((sum, item) => sum + sizeOf(item), own);
    sizes.set(node, size);
    return size;
  };
  return sizeOf(root);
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

const FENCE = /^\s*(```)/;
// What comes along when a file is pasted from a web page or typed with an input method.
const PASTED: readonly [RegExp, string][] = [
  [
    /^[^#]*?(?! )(\p{Zs})/u,
    "it has a no-break or full-width space (%), which YAML takes for a letter. Retype its spaces.",
  ],
  [/^[^#]*?([：，“”‘’–—＃－［］｛｝])/, "it has a full-width or curly punctuation mark (%). Retype it in ASCII."],
  [/^[^#]*?(\p{Cf})/u, "it has an invisible character (%), which YAML takes for a letter. Retype the line."],
  [FENCE, "this is a Markdown fence. Remove it, and the one at the end."],
];
/** Each costs a parse of the file. */
const MOST_SUSPECTS = 8;
const OPTIONS = { merge: true, uniqueKeys: false, prettyErrors: false, logLevel: "error" } as const;

function pastedAdvice(line: string): string | undefined {
  const [advice] = PASTED.flatMap(([pattern, text]) => {
    const char = pattern.exec(line)?.[1];
    const code = char?.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    return char === undefined ? [] : [text.replace("%", `U+${code}`)];
  });
  return advice;
}

/** The parser may give up far below a pasted character. One is to blame if retyping it takes that error away. */
function syntaxProblem(error: YAMLError, text: string, line: number): Problem {
  const lines = text.split("\n");
  const suspects = [...lines.slice(0, line).entries()].filter(([, each]) => pastedAdvice(each)).slice(-MOST_SUSPECTS);
  const culprit =
    suspects.findLast(([index, each]) => {
      const retyped = each
        .replaceAll("：", ": ")
        .normalize("NFKC")
        .replace(/[“”]/g, '"')
        .replace(/[‘’]/g, "'")
        .replace(/[–—]/g, "-")
        .replace(/\p{Cf}/gu, "")
        .replace(FENCE, "#");
      const lineCounter = new LineCounter();
      const [next] = parseDocument(lines.with(index, retyped).join("\n"), { ...OPTIONS, lineCounter }).errors;
      return !next || lineCounter.linePos(next.pos[0]).line > line;
    }) ?? suspects.find(([index]) => index === line - 1);
  if (culprit) return { path: [], line: culprit[0] + 1, message: pastedAdvice(culprit[1]) ?? "" };
  const reason = error.message.replace(/: ["'].*/s, "");
  const message = ADVICE[error.code] ?? `not valid YAML (${reason}). Check the indentation, quotes and brackets here.`;
  return { path: [], line, message };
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
  const document = parseDocument(text, { ...OPTIONS, lineCounter });
  // What follows a syntax error is mostly its echo.
  const [error] = document.errors;
  if (error) throw new ConfigError([syntaxProblem(error, text, lineCounter.linePos(error.pos[0]).line)], fileName);
  const targets = aliasTargets(document);
  if (expandedSize(document.contents, targets) > MOST_VALUES) {
    throw refuse(
      `its aliases expand to more than ${MOST_VALUES} values, and Pulumi passes on at most 128 KiB of settings. Shorten it: anchors do not help, since Pulumi expands them.`,
    );
  }
  try {
    // Through JSON, as Pulumi passes it on. That also refuses an alias inside its own anchor.
    const data: unknown = JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: MOST_ALIASES }) ?? null));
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
