import { existsSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Site } from "../config/site";
import { parseStackFile } from "../config/stack-file";
import { withLock } from "../mirror/lock";
import { OWN_PROJECT, projectOf } from "./project";

/** The site's project. gpuplane's own folder is PACKAGE_ROOT. */
export const PROJECT_ROOT = projectOf();

export interface StackOptions {
  readonly stack?: string;
  readonly file?: string;
}

export interface LoadedStack {
  readonly site: Site;
  /** Undefined with `--file`, since a file alone does not say which stack's state goes with it. */
  readonly stackName: string | undefined;
  /** Absolute. */
  readonly file: string;
}

/** The stack may be named in full, as `organization/project/stack`. */
function fileOf(stack: string): string {
  const name = `Pulumi.${basename(stack)}.yaml`;
  const folders = [...new Set([process.cwd(), projectOf(), OWN_PROJECT ?? process.cwd()])];
  const file = folders.map((folder) => join(folder, name)).find((each) => existsSync(each));
  if (file) return file;
  throw new Error(`There is no ${name} in ${folders.join(" or ")}. Check the stack's name, or pass --file PATH.`);
}

function read(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (cause) {
    throw new Error(`Cannot read the stack file ${file}: ${(cause as Error).message}`, { cause });
  }
}

function choose({ stack, file }: StackOptions): string {
  if (stack && !file) return fileOf(stack);
  if (file && !stack) return resolve(file);
  throw new Error("Name the stack with either --stack NAME or --file PATH.");
}

export function loadStack(options: StackOptions): LoadedStack {
  const file = choose(options);
  const site = parseStackFile(read(file), options.file ?? basename(file));
  return { site: withLock(site, file), stackName: options.stack, file };
}
