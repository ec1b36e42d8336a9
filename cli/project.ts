import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Site } from "../config/site";
import { parseStackFile } from "../config/stack-file";
import { withLock } from "../mirror/lock";

function nearest(file: string, folder: string): string | undefined {
  if (existsSync(join(folder, file))) return folder;
  return dirname(folder) === folder ? undefined : nearest(file, dirname(folder));
}

/** gpuplane's own folder: a checkout, or one in node_modules. */
export const PACKAGE_ROOT = nearest("package.json", __dirname) ?? dirname(__dirname);

/** A checkout is a project too, which its command falls back on. */
const OWN_PROJECT = existsSync(join(PACKAGE_ROOT, "Pulumi.yaml")) ? PACKAGE_ROOT : undefined;

/** Where `pulumi` runs and charts are cached. As Pulumi does, it looks for Pulumi.yaml from a folder upwards. */
export function projectOf(stackFile?: string): string {
  return (
    (stackFile && nearest("Pulumi.yaml", dirname(resolve(stackFile)))) ??
    nearest("Pulumi.yaml", process.cwd()) ??
    OWN_PROJECT ??
    process.cwd()
  );
}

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

/** As Pulumi would choose, but a project's only stack file needs no login and no selection. */
function defaultStack(): string {
  const project = nearest("Pulumi.yaml", process.cwd()) ?? process.cwd();
  const names = readdirSync(project).flatMap((file) => /^Pulumi\.(.+)\.yaml$/.exec(file)?.[1] ?? []);
  const selected = (): string | undefined =>
    spawnSync("pulumi", ["stack", "--show-name", "--non-interactive"], {
      cwd: project,
      encoding: "utf8",
    }).stdout?.trim();
  const stack = process.env.PULUMI_STACK || (names.length > 1 ? selected() : names[0]);
  if (stack) return stack;
  const found =
    names.length > 1 ? `None of the stacks ${names.join(", ")} is selected` : `${project} has no stack file`;
  throw new Error(`${found}. Name one with --stack NAME or --file PATH.`);
}

export function loadStack(options: StackOptions): LoadedStack {
  if (options.stack !== undefined && options.file !== undefined)
    throw new Error("Name the stack with either --stack NAME or --file PATH.");
  const stackName = options.file === undefined ? (options.stack ?? defaultStack()) : undefined;
  const file = stackName === undefined ? resolve(options.file ?? "") : fileOf(stackName);
  const site = parseStackFile(read(file), options.file ?? basename(file));
  return { site: withLock(site, file), stackName, file };
}
