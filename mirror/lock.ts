import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { ARCHITECTURES, type Lock } from "../config/mirror";
import { formatPath } from "../config/problems";
import type { Site } from "../config/site";
import type { Path } from "../lib/merge";
import { replaceFile } from "../lib/write-file";
import { PLAIN_PATH } from "./layout";

const LOCK_FORMAT = 1;

const Format = z.object({ format: z.int() });
const LockFile = z.object({
  architectures: z.array(z.enum(ARCHITECTURES)),
  files: z.record(
    z.string().regex(PLAIN_PATH),
    z.object({ sha256: z.string().regex(/^[0-9a-f]{64}$/), size: z.int().min(0) }),
  ),
  images: z.record(z.string(), z.object({ digest: z.string().regex(/^sha256:[0-9a-f]{64}$/) })).default({}),
});

/** `gpuplane.lab.lock.json` beside `Pulumi.lab.yaml`. */
export function lockPath(stackFile: string): string {
  const stack = basename(stackFile).replace(/^Pulumi\.|\.ya?ml$/g, "");
  return join(dirname(stackFile), `gpuplane.${stack}.lock.json`);
}

export function parseLock(text: string, name: string): Lock {
  const damaged = (fault: string): Error =>
    new Error(
      `The lock file ${name} is damaged: ${fault}. Restore it, or remove it and run \`gpuplane bundle\` again.`,
    );
  let content: unknown;
  try {
    content = JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    throw damaged((error as Error).message);
  }
  const format = Format.safeParse(content).data?.format;
  if (format === undefined) throw damaged("it has no `format`");
  if (format !== LOCK_FORMAT) {
    throw new Error(
      `The lock file ${name} has format ${format}, and this gpuplane reads ${LOCK_FORMAT}. Use a newer one.`,
    );
  }
  const { data, error } = LockFile.safeParse(content);
  if (data) return data;
  throw damaged(error.issues.map(({ path, message }) => `${formatPath(path as Path)}: ${message}`)[0] ?? "");
}

/** Undefined where the stack has none. */
export function readLock(stackFile: string): Lock | undefined {
  const path = lockPath(stackFile);
  return existsSync(path) ? parseLock(readFileSync(path, "utf8"), path) : undefined;
}

function sorted<T>(mapping: Readonly<Record<string, T>>): Record<string, T> {
  return Object.fromEntries(Object.entries(mapping).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The same lock always gives the same text. */
export function formatLock(lock: Lock): string {
  const { architectures, files, images } = LockFile.parse(lock);
  const content = {
    format: LOCK_FORMAT,
    architectures: architectures.sort(),
    files: sorted(files),
    images: sorted(images),
  };
  return `${JSON.stringify(content, undefined, 2)}\n`;
}

export function writeLock(stackFile: string, lock: Lock): void {
  replaceFile(lockPath(stackFile), formatLock(lock));
}

/** The site with the lock that lies beside its stack file. */
export function withLock(site: Site, stackFile: string): Site {
  const lock = readLock(stackFile);
  return lock ? { ...site, mirror: { ...site.mirror, lock: { ...lock, file: basename(lockPath(stackFile)) } } } : site;
}
