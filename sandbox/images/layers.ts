import { lstat, readdir, readlink, stat } from "node:fs/promises";
import { join } from "node:path";
import { cached, cacheFolder, fileDigest } from "../support/cache";
import { run } from "../support/process";

/** The same folder always gives the same bytes. */
const TAR_OPTIONS = ["--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--numeric-owner", "--hard-dereference"];

async function listing(folder: string): Promise<string[]> {
  const lines: string[] = [];
  for (const name of (await readdir(folder)).sort()) {
    const path = join(folder, name);
    const entry = await lstat(path);
    lines.push(`${name} ${entry.mode.toString(8)}`);
    if (entry.isDirectory()) lines.push(...(await listing(path)), "..");
    else if (entry.isSymbolicLink()) lines.push(await readlink(path));
    else lines.push(await fileDigest(path));
  }
  return lines;
}

async function pack(folder: string, options: readonly string[], members: readonly string[]): Promise<string> {
  const key = [...TAR_OPTIONS, ...options, ...members, ...(await listing(folder))];
  const result = await cached(cacheFolder("archives/tar", key), (draft) =>
    run(["tar", "--create", "--file", join(draft, "archive"), ...TAR_OPTIONS, ...options, "-C", folder, ...members]),
  );
  return join(result, "archive");
}

/** A `.tar.gz` of these members of a folder, cached by content. */
export function tarball(folder: string, members: readonly string[]): Promise<string> {
  return pack(folder, ["--use-compress-program=gzip -1n"], members);
}

/** An image layer, cached by content. Uncompressed: on a bridge, CPU is scarcer than bandwidth. */
export async function layerOf(folder: string): Promise<{ file: string; digest: string; size: number }> {
  const file = await pack(folder, [], ["."]);
  return { file, digest: `sha256:${await fileDigest(file)}`, size: (await stat(file)).size };
}
