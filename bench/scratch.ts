import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { paths } from "../sandbox/paths";

/** It is in the sandbox's state, so that `down` removes what a killed run leaves. */
export async function inScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(paths.state, "bench-"));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
