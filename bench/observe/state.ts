import { existsSync, readFileSync, statSync, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { paths } from "../../sandbox/paths";

export function stateBytes(): number {
  return statSync(paths.checkpoint).size;
}

/** The guard is the last resource of an `up`. */
export function requireCluster(): void {
  if (existsSync(paths.checkpoint) && readFileSync(paths.checkpoint, "utf8").includes('::guard"')) return;
  throw new Error("This part needs the sandbox's finished cluster, and its stack has none. Add the part `install`.");
}

/** The file backend writes each checkpoint under another name and renames it. */
export async function countingCheckpoints<T>(task: () => Promise<T>): Promise<{ result: T; writes: number }> {
  let writes = 0;
  const watcher = watch(dirname(paths.checkpoint), (kind, file) => {
    if (kind === "rename" && file === basename(paths.checkpoint)) writes += 1;
  });
  const result = await task().finally(() => watcher.close());
  return { result, writes };
}
