import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { isRunning } from "../../lib/processes";
import { ifMissing } from "./disk";

const WORK = ".gpuplane-work";
/** What an empty disk holds. */
const HARMLESS = ["lost+found", ".DS_Store"];

export const CONTENTS_FILE = "bundle.json";

export interface BundleFolder {
  readonly root: string;
  /** Kept between runs: partial files, receipts, and downloads that are only packed into others. */
  readonly cache: string;
  /** Emptied by each run. */
  readonly scratch: string;
}

async function claim(file: string, root: string): Promise<void> {
  const [host, pid] = ((await readFile(file, "utf8").catch(ifMissing)) ?? "").split(" ");
  const busy = `Another \`gpuplane bundle\` is writing to ${root}. Wait for it, or delete ${file} if none runs.`;
  if (host === hostname() && isRunning(Number(pid))) throw new Error(busy);
  if (host) await rm(file, { force: true });
  await writeFile(file, `${hostname()} ${process.pid}`, { flag: "wx" }).catch((cause: NodeJS.ErrnoException) => {
    throw cause.code === "EEXIST" ? new Error(busy) : cause;
  });
}

/** Lends out a folder that is new, empty or already a bundle, to one run at a time. */
export async function withBundleFolder<T>(root: string, use: (folder: BundleFolder) => Promise<T>): Promise<T> {
  const entries = ((await readdir(root).catch(ifMissing)) ?? []).filter((name) => !HARMLESS.includes(name));
  if (entries.length > 0 && !entries.includes(WORK) && !entries.includes(CONTENTS_FILE)) {
    throw new Error(`${root} holds other files, such as ${entries[0]}, and no bundle. Give --out an empty folder.`);
  }
  const [cache, scratch, running] = [
    join(root, WORK, "cache"),
    join(root, WORK, "scratch"),
    join(root, WORK, "running"),
  ];
  await mkdir(cache, { recursive: true });
  await claim(running, root);
  try {
    await rm(scratch, { recursive: true, force: true });
    await mkdir(scratch);
    return await use({ root, cache, scratch });
  } finally {
    await rm(scratch, { recursive: true, force: true });
    await rm(running, { force: true });
  }
}
