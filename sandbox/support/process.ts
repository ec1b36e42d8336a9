import { type ChildProcess, spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { constants as osConstants } from "node:os";
import { delimiter, join } from "node:path";

export type CommandLine = readonly [program: string, ...args: string[]];

export interface RunOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly stdin?: string | Buffer;
}

export interface RunResult {
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** The exit status as a shell reports it: 128 plus the signal's number after a kill. */
export function exitStatus(child: ChildProcess): Promise<number> {
  return new Promise((resolve, reject) => {
    child.once("error", reject);
    child.once("close", (code, signal) => {
      resolve(code ?? 128 + (signal ? osConstants.signals[signal] : 0));
    });
  });
}

export async function collect(child: ChildProcess, stdin?: string | Buffer): Promise<RunResult> {
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  child.stdout?.on("data", (chunk: Buffer) => stdout.push(chunk));
  child.stderr?.on("data", (chunk: Buffer) => stderr.push(chunk));
  // A command may exit without reading its input; its status tells the rest.
  child.stdin?.on("error", () => undefined).end(stdin);
  const status = await exitStatus(child);
  return { status, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() };
}

/** Runs a command and reports how it ended. */
export function attempt([program, ...args]: CommandLine, options: RunOptions = {}): Promise<RunResult> {
  return collect(spawn(program, args, { cwd: options.cwd, env: options.env }), options.stdin);
}

/** The output of a command that had to succeed. */
export function outputOf(command: readonly string[], { status, stdout, stderr }: RunResult): string {
  if (status === 0) return stdout;
  const tail = `${stdout}\n${stderr}`.trim().split("\n").slice(-30).join("\n");
  throw new Error(`"${command.join(" ")}" ended with status ${String(status)}:\n${tail}`);
}

/** Runs a command that must succeed, and returns its output. */
export async function run(command: CommandLine, options: RunOptions = {}): Promise<string> {
  return outputOf(command, await attempt(command, options));
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findOnPath(name: string, except?: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => folder !== "" && folder !== except)
    .map((folder) => join(folder, name))
    .find(isExecutable);
}
