import { createHash, randomUUID } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { paths } from "../paths";

export function sha256(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}

/** `key` is everything that decides the content, and never the checkout's path. */
export function cacheFolder(name: string, key: readonly string[]): string {
  return join(paths.cache, `${name}-${sha256(JSON.stringify([process.arch, ...key])).slice(0, 16)}`);
}

const underWay = new Map<string, Promise<string>>();

/** Fills `folder` unless it exists. It appears whole or not at all. */
export function cached(folder: string, build: (draft: string) => Promise<unknown>): Promise<string> {
  if (existsSync(folder)) return Promise.resolve(folder);
  const result = underWay.get(folder) ?? fill(folder, build).finally(() => underWay.delete(folder));
  underWay.set(folder, result);
  return result;
}

async function fill(folder: string, build: (draft: string) => Promise<unknown>): Promise<string> {
  const draft = `${folder}.draft-${randomUUID()}`;
  await mkdir(draft, { recursive: true });
  try {
    await build(draft);
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    const anotherProcessWon = existsSync(folder);
    if (!anotherProcessWon) throw error;
  }
  return folder;
}

export async function writeAtomically(path: string, content: string | Buffer, mode = 0o644): Promise<void> {
  const draft = `${path}.draft-${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, content, { mode });
  await rename(draft, path);
}

const REMEMBER_ABOVE_BYTES = 1 << 20;

/** A file's SHA-256. That of a large file is remembered until the file changes. */
export async function fileDigest(path: string): Promise<string> {
  const { dev, ino, size, mtimeMs, birthtimeMs } = await stat(path);
  if (size <= REMEMBER_ABOVE_BYTES) return sha256(await readFile(path));
  const note = join(paths.cache, "digests", [dev, ino, size, mtimeMs, birthtimeMs].join("-"));
  if (existsSync(note)) return readFile(note, "utf8");
  const hash = createHash("sha256");
  await pipeline(createReadStream(path, { highWaterMark: 1 << 20 }), hash);
  const digest = (hash.read() as Buffer).toString("hex");
  await writeAtomically(note, digest);
  return digest;
}
