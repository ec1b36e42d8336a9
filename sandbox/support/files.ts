import { existsSync } from "node:fs";
import { copyFile, link, mkdir, realpath, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";

/** Puts a file at `target`: as a hard link where the file system allows, since programs are large. */
export async function place(source: string, target: string): Promise<void> {
  const original = await realpath(source);
  await mkdir(dirname(target), { recursive: true });
  await rm(target, { force: true });
  await link(original, target).catch(() => copyFile(original, target));
}

/** Lays files out in `folder`: path under it to path on disk. */
export async function stage(folder: string, files: Readonly<Record<string, string>>): Promise<string> {
  for (const [target, source] of Object.entries(files)) await place(source, join(folder, target));
  return folder;
}

/** The folder that an environment variable names, if it is set. */
export function folderIn(variable: string): string | undefined {
  const folder = process.env[variable];
  if (!folder) return undefined;
  if (!existsSync(folder)) throw new Error(`${variable} names ${folder}, which does not exist. Fix or unset it.`);
  return resolve(folder);
}
