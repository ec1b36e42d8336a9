import { createInterface } from "node:readline";
import { Document, isScalar, visit } from "yaml";
import { parseSite } from "../../config/parse";
import { ConfigError, formatProblem, isWithin, type Problem } from "../../config/problems";
import { SECRET_KEYS } from "../../config/secrets";
import { PROJECT } from "../../config/stack-file";
import { descend, isMapping, valueAt } from "../../lib/merge";
import { type Entry, type Setting, SETTINGS } from "./settings";

/** The values of each flag, whether they were given as flags or typed. */
export type Answers = ReadonlyMap<string, readonly string[]>;
type Config = Record<string, unknown>;

export interface Fault {
  /** The settings to change. */
  readonly flags: readonly string[];
  readonly message: string;
}

function put(config: Config, [key, value]: Entry): void {
  if (Object.hasOwn(SECRET_KEYS, key[0] ?? ""))
    throw new Error(`a secret would be stored in the clear. Use \`pulumi config set --secret ${key[0]}\` afterwards.`);
  let at: Config | unknown[] = config;
  for (const [depth, name] of key.entries()) {
    if (name === "__proto__") throw new Error("there is no such key.");
    if (Array.isArray(at) && !/^(-1|\d*)$/.test(name)) throw new Error(`${key[depth - 1]} is a list.`);
    const slot: string = Array.isArray(at) ? String({ "": at.length, "-1": at.length - 1 }[name] ?? name) : name;
    const parent = at as Config;
    const next = key[depth + 1];
    if (next === undefined) parent[slot] = value;
    else if (!Object.hasOwn(parent, slot)) parent[slot] = next === "" ? [] : {};
    else if (!isMapping(parent[slot]) && !Array.isArray(parent[slot])) throw new Error(`${name} holds no keys.`);
    at = parent[slot] as Config | unknown[];
  }
}

function faultOf(problem: Problem, nodeFlags: readonly string[]): Fault {
  const [section, index] = problem.path;
  const isAbout = ({ key }: Setting): boolean => !!key && (isWithin(problem.path, key) || isWithin(key, problem.path));
  const ofNode = section === "nodes" && typeof index === "number" ? nodeFlags[index] : undefined;
  return {
    flags: ofNode ? [ofNode] : SETTINGS.filter(isAbout).map(({ flag }) => flag),
    message: formatProblem(problem),
  };
}

/** Lays the answers over `config`. `nodeFlags` has the flag of each node that they add. */
export function applyAnswers(answers: Answers, config: Config): { faults: Fault[]; nodeFlags: string[] } {
  const faults: Fault[] = [];
  const nodeFlags: string[] = [];
  for (const { flag, key = [], entries } of SETTINGS) {
    for (const text of answers.get(flag) ?? []) {
      try {
        for (const entry of entries?.(text) ?? [[key, text] as const]) put(config, entry);
        if (key[0] === "nodes") nodeFlags.push(flag);
      } catch (error) {
        // The value of --set is not shown, since it may be a secret.
        const shown = JSON.stringify(flag === "--set" ? text.replace(/=.*/s, "=…") : text);
        faults.push({ flags: [flag], message: `${shown}: ${(error as Error).message.split("\n")[0]}` });
      }
    }
  }
  return { faults, nodeFlags };
}

/** The stack's keys that the answers give, and all that is wrong with them. */
export function judge(answers: Answers): { config: Config; faults: Fault[] } {
  const config: Config = {};
  const { faults: wrong, nodeFlags } = applyAnswers(answers, config);
  const missing = SETTINGS.filter(({ flag, required }) => required && !answers.get(flag)?.length);
  const faults: Fault[] = [
    ...missing.map(({ flag, value, about }) => ({
      flags: [flag],
      message: `it is missing. Give <${value}>: ${about}.`,
    })),
    ...wrong,
  ];
  // A split count does nothing to whole cards.
  const splits = [...descend(config.nodes)].some(([path]) => path.at(-1) === "splitCount");
  if (splits && isMapping(config.gpu ?? {}) && valueAt(config, ["gpu", "mode"]) === undefined)
    put(config, [["gpu", "mode"], "hami"]);
  // The parser would say so too, but only once the other flags are there.
  const sources = ["--mirror-url", "--dns"];
  if (faults.length > 0 && ![...sources, "--set"].some((flag) => answers.get(flag)?.length))
    faults.push({ flags: sources, message: "one is needed: a mirror, or DNS on a site that has the internet." });
  try {
    if (faults.length === 0) parseSite(config);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    faults.push(...error.problems.map((problem) => faultOf(problem, nodeFlags)));
  }
  return { config, faults };
}

export function formatFaults(faults: readonly Fault[]): string {
  return faults.map(({ flags, message }) => `  - ${flags.join(" or ") || "--set"}: ${message}`).join("\n");
}

/** Pulumi's parser takes more unquoted words for numbers and booleans than YAML 1.2 does. */
export function stackText(config: Config): string {
  const sections = Object.entries(config).map(([key, value]) => [`${PROJECT}:${key}`, value] as const);
  const document = new Document({ config: Object.fromEntries(sections) }, { version: "1.1" });
  visit(document, {
    Map: (place, map) => {
      const isItem = typeof place === "number";
      if (isItem && map.items.every(({ value }) => isScalar(value))) map.flow = true;
    },
  });
  return document.toString({ lineWidth: 0, directives: false });
}

export interface Terminal {
  readonly input: NodeJS.ReadableStream;
  readonly output: NodeJS.WritableStream;
}

function isAsked({ required, asked }: Setting, answers: Answers): boolean {
  return required ?? (typeof asked === "string" ? Boolean(answers.get(asked)?.length) : asked === true);
}

/** An address is also wrong when the subnet is, and the message then names that key. */
function mayFix({ flag, key = [] }: Setting, { flags, message }: Fault): boolean {
  return flags.includes(flag) || (key.length > 1 && message.includes(key.join(".")));
}

/** Asks for what the flags left open, and again for whatever the parser refuses. */
export async function interview(flags: Answers, { input, output }: Terminal): Promise<Answers> {
  const reader = createInterface({ input, output });
  // Unlike `question`, this loses no line of a paste.
  const lines = reader[Symbol.asyncIterator]();
  const answers = new Map(flags);

  async function ask({ flag, about, value, many, required }: Setting): Promise<void> {
    const texts: string[] = [];
    for (;;) {
      const isNeeded = required && texts.length === 0;
      const ending = isNeeded ? "" : `; Enter ${texts.length > 0 ? "when done" : "to skip"}`;
      const subject = texts.length > 0 ? "Another" : `${about[0]?.toUpperCase()}${about.slice(1)}`;
      reader.setPrompt(`${subject} (${value?.toUpperCase()}${ending}): `);
      reader.prompt();
      const line = await lines.next();
      if (line.done) throw new Error("\nNothing was written, because the questions were not finished.");
      const text = line.value.trim();
      if (text) texts.push(text);
      if (text ? !many : !isNeeded) break;
    }
    answers.set(flag, texts);
  }

  try {
    for (const setting of SETTINGS) if (!answers.has(setting.flag) && isAsked(setting, answers)) await ask(setting);
    for (let { faults } = judge(answers); faults.length > 0; { faults } = judge(answers)) {
      if (faults.some((fault) => fault.flags.length === 0)) break;
      output.write(`\n${formatFaults(faults)}\n\n`);
      for (const setting of SETTINGS) if (faults.some((fault) => mayFix(setting, fault))) await ask(setting);
    }
    return answers;
  } finally {
    reader.close();
  }
}
