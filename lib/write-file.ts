import { randomUUID } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";

export interface Writing {
  readonly mode?: number;
  /** Where the path is a symbolic link, replaces the file that it names. By default the link itself is replaced. */
  readonly throughLink?: boolean;
}

/** By rename, so that neither a reader nor a crash ever leaves half of it. */
export function replaceFile(path: string, content: Buffer | string, { mode, throughLink }: Writing = {}): void {
  const target = throughLink && existsSync(path) ? realpathSync(path) : path;
  const draft = `${target}.${randomUUID()}.part`;
  mkdirSync(dirname(target), { recursive: true });
  try {
    writeFileSync(draft, content, { mode, flag: "wx", flush: true });
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** For what only saves work: where the folder cannot be written to, the next run does that work again. */
export function replaceIfPossible(path: string, content: Buffer | string): void {
  try {
    replaceFile(path, content);
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
  }
}

/** To be called before the work whose result goes there. */
export function checkWritable(path: string): void {
  try {
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new Error("it is not a plain file");
    accessSync(dirname(resolve(path)), constants.W_OK);
  } catch (cause) {
    throw new Error(`Cannot write ${path}: ${(cause as Error).message}. Name a file in a folder that exists.`, {
      cause,
    });
  }
}
