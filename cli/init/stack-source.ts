// Where a new site's stack file comes from.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { parseSite } from "../../config/parse";
import { parseStackFile } from "../../config/stack-file";
import type { Versions } from "../../config/versions";
import { valueAt } from "../../lib/merge";
import { lockPath, readLock } from "../../mirror/lock";
import { loadStack, PACKAGE_ROOT } from "../project";
import { stackNameOf } from "../stack-secrets";
import { type Answers, formatFaults, judge, stackText } from "./answers";

export const SCHEMA_LINE = "# yaml-language-server: $schema=./node_modules/gpuplane/stack.schema.json\n";

export interface NewStack {
  /** The name that suits it, if any. */
  readonly name?: string;
  readonly text: string;
  readonly lock?: Buffer;
  /** What the user should know of it. */
  readonly remarks?: readonly string[];
}

/** So that a newer gpuplane upgrades nothing by itself. crictl follows Kubernetes. */
export function pinned(versions: Versions): object {
  return Object.fromEntries(Object.entries(versions).filter(([key]) => key !== "crictl"));
}

export function fromAnswers(answers: Answers): NewStack {
  const { config, faults } = judge(answers);
  if (faults.length > 0) throw new Error(`Nothing was written. Fix these flags:\n${formatFaults(faults)}`);
  const given = valueAt(config, ["versions", "crictl"]) !== undefined;
  const { versions } = parseSite(config);
  const text = SCHEMA_LINE + stackText({ ...config, versions: given ? versions : pinned(versions) });
  parseStackFile(Buffer.from(text), "The new stack file");
  return { name: answers.get("--name")?.[0], text };
}

/** Its comments, secrets and salt stay as they are, so the stack's state still fits it. */
export function fromFile(path: string): NewStack {
  const { file } = loadStack({ file: path });
  const text = readFileSync(file, "utf8").replace(/^\uFEFF|(?<=^\uFEFF?)# yaml-language-server:.*\r?\n/g, "");
  const lock = readLock(file) && readFileSync(lockPath(file));
  return { name: stackNameOf(file, undefined), text: SCHEMA_LINE + text, lock };
}

export function fromExample(name: string): NewStack {
  const folder = join(PACKAGE_ROOT, "examples");
  const examples = new Map(readdirSync(folder).map((file) => [stackNameOf(file, undefined), join(folder, file)]));
  const file = examples.get(name);
  if (!file)
    throw new Error(`There is no example ${name}. Choose from ${[...examples.keys()].filter(Boolean).join(", ")}.`);
  const document = parseDocument(fromFile(file).text);
  document.setIn(["config", "gpuplane:versions"], pinned(loadStack({ file }).site.versions));
  return { name, text: document.toString({ lineWidth: 120 }) };
}
