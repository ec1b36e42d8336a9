import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { Secrets } from "../../../config/secrets";
import type { Site, SiteNode } from "../../../config/site";
import { TIMED_OUT } from "../../../hosts/ssh/as-root";
import { runAsRoot } from "../../../hosts/ssh/session";
import { assignments, quote, readScript } from "../../../hosts/ssh/shell";
import { shellSource } from "../../../hosts/steps/step";
import { Report } from "../../../hosts/survey/report";
import type { Finding } from "../../../lib/finding";
import { type LoadedStack, loadStack, type StackOptions } from "../../project";
import { stackSecrets } from "../../stack-secrets";

export interface Answer {
  readonly ok: boolean;
  readonly out: string;
  readonly err: string;
}

export type Reply<K extends string> =
  | { readonly answers: Readonly<Record<K, Answer>>; readonly unreached?: undefined }
  | { readonly answers?: undefined; readonly unreached: Finding };

export interface AskOptions {
  /** For each question. */
  readonly seconds?: number;
  /** Shell functions for the questions to call, besides `kube` and `etcdctl`. */
  readonly library?: string;
}

/** Runs shell commands as root on a host, side by side, in one round trip. */
export type Ask = <K extends string>(
  node: SiteNode,
  questions: Readonly<Record<K, string>>,
  options?: AskOptions,
) => Promise<Reply<K>>;

export function scriptAt(folder: string, name: string): string {
  return readScript(join(folder, name));
}

export function askScript(questions: readonly string[], seconds: number, library: string): string {
  const parameters = {
    ANSWER_SECONDS: seconds,
    LIBRARY: `set -o pipefail\n${shellSource(["lib/api", "lib/etcd"])}${library}`,
    QUESTIONS: questions,
  };
  return `${assignments(parameters)}${scriptAt(__dirname, "ask.sh")}ask_all </dev/null`;
}

export function parseAnswers(stdout: string, seconds: number): Answer[] {
  return new Report(stdout).rows("answer").map(([status, out = "", err = ""]) => ({
    ok: status === "0",
    out: out ? gunzipSync(Buffer.from(out, "base64")).toString() : "",
    err: Buffer.from(err, "base64").toString() + (Number(status) === TIMED_OUT ? `No answer within ${seconds} s.` : ""),
  }));
}

function overSsh(site: Site, secrets: Secrets): Ask {
  return async <K extends string>(
    node: SiteNode,
    questions: Readonly<Record<K, string>>,
    { seconds = 30, library = "" }: AskOptions = {},
  ): Promise<Reply<K>> => {
    const script = askScript(Object.values(questions), seconds, library);
    const result = await runAsRoot(site, node, secrets, script, seconds + 30);
    if (!result.ok) return { unreached: result.finding };
    const answers = parseAnswers(result.stdout, seconds);
    const named = Object.keys(questions).map((name, index) => [name, answers[index] ?? unanswered("No answer.")]);
    return { answers: Object.fromEntries(named) as Record<K, Answer> };
  };
}

export function unanswered(reason: string): Answer {
  return { ok: false, out: "", err: reason };
}

/** A question for a control plane's own API server. */
export function kube(...args: readonly string[]): string {
  return `kube ${args.map(quote).join(" ")}`;
}

/** The end of a text, on one line. */
export function lastLines(text: string, count = 2): string {
  const lines = text.split("\n").flatMap((line) => line.trim() || []);
  return lines
    .slice(-count)
    .map((line) => (line.length > 400 ? `${line.slice(0, 150)} … ${line.slice(-240)}` : line))
    .join(" | ");
}

/** Why a command failed. */
export function complaint({ out, err }: Answer): string {
  return lastLines(`${out}\n${err.replace(/^command terminated with exit code.*$/m, "")}`) || lastLines(err);
}

export interface OpenStack extends LoadedStack {
  readonly secrets: Secrets;
  readonly ask: Ask;
}

export async function openStack(options: StackOptions): Promise<OpenStack> {
  const loaded = loadStack(options);
  const secrets = await stackSecrets(loaded.file, loaded.stackName);
  return { ...loaded, secrets, ask: overSsh(loaded.site, secrets) };
}
