import { createReadStream, existsSync, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { SECRET_KEYS, type Secrets } from "../../config/secrets";
import { listedNodes } from "../../config/topology";
import { printable } from "../../hosts/checks/format";
import type { Source } from "../../hosts/recovery/archive";
import { refusal, Refused } from "../../hosts/recovery/refusal";
import { Remote } from "../../hosts/recovery/remote";
import { type LoadedStack, loadStack, type StackOptions } from "../project";
import { availableSecrets } from "../stack-secrets";
import { backupKeysOf } from "./stack-keys";

export interface Confirmation {
  readonly confirm?: string;
}

/** Gives nothing after Ctrl-C or Ctrl-D. */
function ask(question: string, hidden: boolean): Promise<string> {
  const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const lines = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  if (hidden) process.stderr.write(question);
  return new Promise((resolve) => {
    lines.on("close", () => {
      if (hidden) process.stderr.write("\n");
      resolve("");
    });
    lines.question(question, (answer) => {
      resolve(answer);
      lines.close();
    });
  });
}

export async function confirm(clusterName: string, flags: Confirmation): Promise<void> {
  const canAsk = flags.confirm === undefined && process.stdin.isTTY;
  const answer = canAsk
    ? (await ask(`Type the cluster's name, ${clusterName}, to go on: `, false)).trim()
    : flags.confirm;
  if (answer === clusterName) return;
  throw new Refused([
    refusal("recovery-unconfirmed", [], {
      found:
        answer === undefined
          ? "there is no terminal to ask on"
          : `the cluster's name is ${clusterName}, not "${answer}"`,
      why: "This takes the cluster's present data away, so it is done only when asked for by name.",
      remedy: `Type the name when asked, or pass --confirm ${clusterName}.`,
    }),
  ]);
}

/** A new one is asked for twice: a slip would make a backup that nobody can open. */
export async function passphraseFrom(secrets: Secrets, isNew: boolean): Promise<string> {
  if (secrets.backupPassphrase) return secrets.backupPassphrase;
  const typed = process.stdin.isTTY ? await ask("The backup's passphrase: ", true) : "";
  if (typed && (!isNew || typed === (await ask("Once more: ", true)))) return typed;
  throw new Refused([
    refusal("backup-passphrase", [], {
      found: typed ? "the two passphrases differ" : "no passphrase was given",
      why: "A backup holds every Secret and key of the cluster, so it is always encrypted.",
      remedy: `Type it when asked, set ${SECRET_KEYS.backupPassphrase}, or run \`pulumi config set --secret backupPassphrase\`.`,
    }),
  ]);
}

export interface Context extends LoadedStack {
  readonly remote: Remote;
}

/** Progress goes to stderr, and leaves stdout to the result. */
export function say(line: string): void {
  console.error(printable(line));
}

/** The stack's state may be what was lost, so secrets that cannot be decrypted only warn. */
export async function openContext(options: StackOptions): Promise<Context> {
  const loaded = loadStack(options);
  const { secrets, problem } = await availableSecrets(loaded.file, loaded.stackName);
  if (problem) say(`warning: ${problem}\nGoing on with ssh-agent and the environment.`);
  return { ...loaded, remote: new Remote(loaded.site, secrets, say) };
}

/** `name` is a file here, or NODE:PATH. */
export function sourceNamed(name: string, context: Context): Source {
  const { site, remote } = context;
  let found: Promise<string[]> | undefined;
  const keys = (): Promise<string[]> => (found ??= backupKeysOf(context, remote.secrets));
  let asked: Promise<string> | undefined;
  const passphrase = (): Promise<string> => (asked ??= passphraseFrom(remote.secrets, false));
  if (existsSync(name) && statSync(name).isFile())
    return { name, passphrase, keys, open: () => createReadStream(name) };
  const [, nodeName, path] = /^([^:/]+):(\/.+)$/.exec(name) ?? [];
  const node = listedNodes(site).find(
    (each) => each.name === nodeName && each.state !== "lost" && each.state !== "offline",
  );
  if (node && path) return { name, passphrase, keys, open: () => remote.download(node, path) };
  throw new Error(`There is no file ${name}. Name a backup's file, or one that \`gpuplane backups\` lists.`);
}

export function timeText(time: Date): string {
  return `${time.toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

export function namesOf(nodes: readonly { readonly name: string }[]): string {
  return nodes.map(({ name }) => name).join(", ");
}
