import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { replaceFile } from "../../../mirror/write-file";
import { checkWritable } from "../write-file";
import { clashes, currentContext, type Entries, merge } from "./merge";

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
