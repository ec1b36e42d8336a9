import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import type { Site } from "../../config/site";
import { controlPlanes } from "../../config/topology";
import { printable } from "../../hosts/checks/format";
import { checkWritable, replaceFile } from "../../lib/write-file";
import { type Ask, lastLines, openStack } from "../diagnosis/access/hosts";
import type { StackOptions } from "../project";
import { claimsOf, clashes, currentContext, type Entries, entriesFrom, entriesOfUser, merge } from "./merge";
import { homeOf, issueToken, requireUser, USUAL_DAYS } from "./user";

export interface SaveOptions {
  readonly out?: string;
  readonly use?: boolean;
  readonly replace?: boolean;
}

/** The file to write, and then the others that kubectl reads with it. Like kubectl, it takes the first that exists. */
export function kubeconfigFiles(out: string | undefined, variable = process.env.KUBECONFIG): [string, ...string[]] {
  if (out) return [out];
  const listed = (variable ?? "").split(delimiter).filter(Boolean);
  const [first = listed.at(-1) ?? join(homedir(), ".kube", "config"), ...others] = listed.filter((each) =>
    existsSync(each),
  );
  return [first, ...others];
}

/** kubectl takes the same lock. */
function locked<T>(file: string, work: () => T): T {
  const lock = `${file}.lock`;
  try {
    writeFileSync(lock, "", { flag: "wx" });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "EEXIST") throw cause;
    throw new Error(`${lock} exists, so another program is changing ${file}. If none is, delete the lock.`, { cause });
  }
  try {
    return work();
  } finally {
    rmSync(lock, { force: true });
  }
}

export function save(ours: Entries, { out, use, replace }: SaveOptions): { file: string; isCurrent: boolean } {
  const [file, ...others] = kubeconfigFiles(out);
  const textOf = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  checkWritable(file);
  return locked(file, () => {
    const found = replace ? [] : [file, ...others].flatMap((each) => clashes(textOf(each), each, ours));
    if (found.length > 0) {
      throw new Error(
        `Nothing was written, because these belong to another cluster or user: ${found.join(", ")}.\n` +
          "Choose other names with --name, or overwrite them with --replace.",
      );
    }
    const current = [file, ...others].map((each) => currentContext(textOf(each), each)).find(Boolean);
    const switches = Boolean(use) || !current;
    replaceFile(file, merge(textOf(file), file, ours, switches), { mode: 0o600, throughLink: true });
    return { file, isCurrent: switches || current === ours.context.name };
  });
}

export interface KubeconfigOptions extends StackOptions, SaveOptions {
  readonly name?: string;
  readonly print?: boolean;
  readonly user?: string;
  readonly days?: number;
}

/** One that its own API server accepts, if there is one. It comes from a host, so that it is right after a renewal. */
export async function adminConf(site: Site, ask: Ask): Promise<{ text: string; works: boolean }> {
  const reasons: string[] = [];
  let untried: string | undefined;
  for (const node of controlPlanes(site)) {
    const { answers, unreached } = await ask(node, { file: 'cat "$ADMIN_CONF"', api: "api_ready" });
    if (answers?.file.ok && answers.api.ok) return { text: answers.file.out, works: true };
    if (answers?.file.ok) untried ??= answers.file.out;
    else
      reasons.push(
        `  ${node.name}: ${answers ? lastLines(answers.file.err) : `${unreached.found} ${unreached.remedy}`}`,
      );
  }
  if (untried) return { text: untried, works: false };
  throw new Error(printable(`No control plane gave its admin.conf:\n${reasons.join("\n")}`));
}

async function credentials(site: Site, ask: Ask, options: KubeconfigOptions): Promise<Entries> {
  const { user, days, name = site.cluster.name } = options;
  if (user !== undefined) requireUser(site, user);
  else if (days) throw new Error("--days needs --user. The administrator's certificate lasts cluster.certificateDays.");
  const { text, works } = await adminConf(site, ask);
  const admin = entriesFrom(text, name);
  if (user === undefined) {
    if (!works) console.error("No API server answers, so these credentials were not tried. Run `gpuplane status`.");
    return admin;
  }
  const token = await issueToken(site, ask, user, days ?? USUAL_DAYS);
  // An API server may shorten it.
  const ends = new Date((claimsOf(token)?.exp ?? 0) * 1000).toISOString();
  console.error(`The credential of ${user} ends at ${ends}, or when the name leaves the stack file.`);
  return entriesOfUser(admin, user, token, homeOf(site, user));
}

export async function runKubeconfig(options: KubeconfigOptions): Promise<void> {
  if (options.name !== undefined && !/^\w[-\w.@:/]*$/.test(options.name)) {
    throw new Error("--name takes letters, digits and - _ . @ : /, with a letter or digit first.");
  }
  const { site, ask } = await openStack(options);
  const ours = await credentials(site, ask, options);
  if (options.print) {
    process.stdout.write(merge("", "", ours, true));
    return;
  }
  const { file, isCurrent } = save(ours, options);
  const { name } = ours.context;
  console.log(
    `Wrote the context ${name} to ${file}. ${isCurrent ? "It is the current one." : `Switch with \`kubectl config use-context ${name}\`.`}`,
  );
}
