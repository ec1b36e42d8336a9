import { accessSync, constants, statSync } from "node:fs";
import { dirname, resolve } from "node:path";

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
