import type { Path } from "../lib/merge";
import { SECRET_TEXT } from "./secret-names";
import { isRegistryPassword } from "./secure-values";

export interface Problem {
  /** Empty for the file as a whole. */
  readonly path: Path;
  /** The offending value, ready to print. Absent where there is none, or where it may be secret. */
  readonly found?: string;
  readonly line?: number;
  /** What is wrong, and what to do. */
  readonly message: string;
}

const MOST_PROBLEMS_SHOWN = 50;
const LONGEST_SHOWN = 80;

/** Collections are never printed, since they may hold anything. */
export function show(value: unknown): string | undefined {
  if (value === undefined) return undefined;
  if (Array.isArray(value)) return "a list";
  if (typeof value === "object" && value !== null) return "a mapping";
  if (typeof value === "string" && SECRET_TEXT.test(value)) return "(not shown: it may hold a secret)";
  const text = printable(JSON.stringify(value));
  return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
}

/** Makes visible what a terminal would hide or obey. */
function printable(text: string): string {
  return text.replace(/(?! )[\p{C}\p{Z}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function problem(path: Path, value: unknown, message: string): Problem {
  return { path, found: isRegistryPassword(path) ? undefined : show(value), message };
}

/** `nodes[3].gpu.model`, `mirror.registries["docker.io"]`. */
export function formatPath(path: Path): string {
  return path
    .map((key, index) => {
      if (typeof key === "number") return `[${key}]`;
      if (!/^[\w:-]+$/.test(key)) return `[${printable(JSON.stringify(key))}]`;
      return index === 0 ? key : `.${key}`;
    })
    .join("");
}

export function isWithin(path: Path, ancestor: Path): boolean {
  return ancestor.every((key, depth) => key === path[depth]);
}

export function formatProblem({ path, found, line, message }: Problem): string {
  const subject = found === undefined ? formatPath(path) : `${formatPath(path)} is ${found}`;
  return [line && `line ${line}`, subject, message].filter(Boolean).join(": ");
}

/** Everything that is wrong with a stack file. Its message is meant for the user as it stands. */
export class ConfigError extends Error {
  constructor(
    readonly problems: readonly Problem[],
    source = "The stack's configuration",
  ) {
    const count = problems.length === 1 ? "1 problem" : `${problems.length} problems`;
    const lines = problems.slice(0, MOST_PROBLEMS_SHOWN).map((each) => `  - ${formatProblem(each)}`);
    const rest = problems.length > lines.length ? [`  and ${problems.length - lines.length} more.`] : [];
    super([`${source} has ${count}:`, ...lines, ...rest].join("\n"));
    this.name = "ConfigError";
  }
}
