import { spawn } from "../sandbox/commands";
import { kill } from "../sandbox/support/proc";
import { outputOf, type RunOptions } from "../sandbox/support/process";
import { processTree } from "./observe/processes";

export interface Timed {
  readonly pid: number;
  /** Seconds since its start. */
  readonly clock: () => number;
  /** Rejects unless the command succeeds. */
  readonly finished: Promise<{ readonly seconds: number; readonly stdout: string }>;
  /** Kills it and all that it has started. */
  readonly stop: () => void;
}

const running = new Set<Timed>();

export function stopwatch(): () => number {
  const start = performance.now();
  return () => (performance.now() - start) / 1000;
}

/** Starts a command on the sandbox's network. */
export function startTimed(command: readonly string[], options: RunOptions = {}): Timed {
  const clock = stopwatch();
  const { child, result } = spawn(command, options);
  const { pid } = child;
  if (pid === undefined) throw new Error(`"${command.join(" ")}" did not start.`);
  const timed: Timed = {
    pid,
    clock,
    finished: result.then((ended) => ({ seconds: clock(), stdout: outputOf(command, ended) })),
    // Pulumi's plugins have process groups of their own.
    stop: () => {
      if (running.has(timed)) kill(processTree(pid));
    },
  };
  running.add(timed);
  child.once("exit", () => running.delete(timed));
  return timed;
}

export function stopAll(): void {
  for (const timed of running) timed.stop();
}
