import { type ChildProcess, spawn as spawnProcess, type SpawnOptions } from "node:child_process";
import { mountsUnder } from "./hosts/leftovers";
import { machineOf } from "./hosts/machines";
import { inNetwork } from "./hosts/network";
import { installation } from "./installation";
import { paths } from "./paths";
import { stackEnvironment } from "./stack/environment";
import { attempt, collect, type CommandLine, outputOf, type RunOptions, type RunResult } from "./support/process";
import { allFinished } from "./support/wait";
import { nodeNamed, type SandboxNode } from "./topology";

export function requireSandbox(): void {
  installation();
  if (mountsUnder(paths.network).length > 0) return;
  throw new Error("The sandbox's network is gone, as after a restart of this machine. Run `npm run sandbox -- up`.");
}

/** Starts a command on the sandbox's network, in the project. `env` is added to the stack's environment. */
export function start(command: readonly string[], options: SpawnOptions = {}): ChildProcess {
  requireSandbox();
  const [program, ...args] = inNetwork(paths.network, command);
  // An emulated API server takes longer than the provider's 32 s to put its schema together.
  const patience = installation().guest && { PULUMI_K8S_CLIENT_TIMEOUT: "300" };
  const env = { ...stackEnvironment(), ...patience, ...options.env };
  return spawnProcess(program, args, { ...options, cwd: options.cwd ?? paths.project, env });
}

export interface RunningCommand {
  readonly child: ChildProcess;
  /** Both streams so far. */
  readonly output: () => string;
  /** Signals the command's process group, as a terminal does. */
  readonly kill: (signal?: NodeJS.Signals) => void;
  readonly result: Promise<RunResult>;
}

/** Like `exec`, for a command that is to be watched or killed. */
export function spawn(command: readonly string[], { stdin, ...options }: RunOptions = {}): RunningCommand {
  const child = start(command, { ...options, detached: true });
  const chunks: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk: Buffer) => chunks.push(chunk));
  return {
    child,
    output: () => Buffer.concat(chunks).toString(),
    kill: (signal = "SIGKILL") => {
      const ended = child.exitCode !== null || child.signalCode !== null;
      if (child.pid !== undefined && !ended) process.kill(-child.pid, signal);
    },
    result: collect(child, stdin),
  };
}

/** Runs a command with `pulumi`, `kubectl`, `helm`, `gpuplane` and the stack set up. A failure is a result. */
export async function exec(command: readonly string[], { stdin, ...options }: RunOptions = {}): Promise<RunResult> {
  return collect(start(command, options), stdin);
}

/** The stdout of `exec`. A failure is an error. */
export async function execOk(command: readonly string[], options: RunOptions = {}): Promise<string> {
  return outputOf(command, await exec(command, options));
}

export async function hostCommand(name: string, command: readonly string[], terminal = false): Promise<CommandLine> {
  const node = nodeNamed(name);
  requireSandbox();
  if (!(await machineOf(node).isRunning(node)))
    throw new Error(`${name} is off. Start it with \`npm run sandbox -- reboot ${name}\`.`);
  return machineOf(node).onHost(node, command, terminal);
}

type HostCommand = string | readonly string[];
type HostOptions = Pick<RunOptions, "stdin">;

/** Runs a Bash script, or a program with arguments, as root on a host. A failure is a result. */
export async function ssh(node: string, command: HostCommand, options: HostOptions = {}): Promise<RunResult> {
  return attempt(await hostCommand(node, [command].flat()), options);
}

/** The stdout of `ssh`. A failure is an error. */
export async function sshOk(node: string, command: HostCommand, options: HostOptions = {}): Promise<string> {
  return outputOf([`${node}:`, ...[command].flat()], await ssh(node, command, options));
}

async function onEach(names: readonly string[], action: (node: SandboxNode) => Promise<void>): Promise<void> {
  const nodes = [...new Set(names)].map(nodeNamed);
  requireSandbox();
  await allFinished(nodes.map(action));
}

/** A power cut. */
export function poweroff(...nodes: string[]): Promise<void> {
  return onEach(nodes, (node) => machineOf(node).cutPower(node));
}

/** Restarts hosts, or boots them if they are off, and waits for systemd. */
export function reboot(...nodes: string[]): Promise<void> {
  return onEach(nodes, (node) => machineOf(node).restart(node));
}

/** A fresh disk, with the same address and host key. */
export function reinstall(...nodes: string[]): Promise<void> {
  return onEach(nodes, async (node) => {
    await machineOf(node).wipe(node);
    await machineOf(node).boot(node);
  });
}
