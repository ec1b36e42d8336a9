import { createInterface } from "node:readline";
import { finished } from "node:stream/promises";
import type { Client, ClientChannel } from "ssh2";
import type { StepContext } from "../resource";
import { dial } from "./dial";
import type { CommandState } from "./inputs";

const LONGEST_LOGGED_LINE_BYTES = 64 * 1024;
/** ssh2 does not report a refused variable, so the stand-in applies Debian's stock AcceptEnv itself. */
const ACCEPTED_VARIABLE = /^(LANG|LC_.*|COLORTERM|NO_COLOR)$/;

function checkEnvironment(state: CommandState, step: StepContext): void {
  const refused = Object.keys(state.environment ?? {}).find((name) => !ACCEPTED_VARIABLE.test(name));
  if (refused !== undefined) throw new Error(`could not set environment variable "${refused}": ssh: setenv failed`);
  if (!state.addPreviousOutputInEnv) return;
  for (const stream of ["stdout", "stderr"] as const) {
    if (state[stream] !== "") step.warn(`Unable to set 'PULUMI_COMMAND_${stream.toUpperCase()}': see AcceptEnv.`);
  }
}

interface Session {
  readonly channel: ClientChannel;
  /** Settles when the channel closes: nothing on success, or how the command failed. */
  readonly failure: Promise<string | undefined>;
}

function start(client: Client, command: string, env: Record<string, string> | undefined): Promise<Session> {
  return new Promise((resolve, reject) => {
    client.exec(command, { env }, (error, channel) => {
      if (error) {
        reject(error);
        return;
      }
      const failure = new Promise<string | undefined>((settle) => {
        channel.once("close", (status?: number | null, signal?: string) => {
          if (status === 0) settle(undefined);
          else if (typeof status === "number") settle(`Process exited with status ${String(status)}`);
          else if (signal) settle(`Process exited from signal ${signal.replace(/^SIG/, "")}`);
          else settle("wait: remote command exited without exit status or exit signal");
        });
      });
      resolve({ channel, failure });
    });
  });
}

/** Opens a connection of its own and leaves it open, as the official provider does. */
export async function runCommand(
  command: string,
  state: CommandState,
  step: StepContext,
): Promise<{ stdout: string; stderr: string }> {
  const client = await dial(state.connection, step);
  checkEnvironment(state, step);
  const { channel, failure } = await start(client, command, state.environment);

  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[], both: [] as Buffer[], longestLoggedLine: 0 };
  for (const name of ["stdout", "stderr"] as const) {
    const stream = name === "stdout" ? channel : channel.stderr;
    stream.on("data", (chunk: Buffer) => {
      output[name].push(chunk);
      output.both.push(chunk);
    });
    if (state.logging !== name && state.logging !== "stdoutAndStderr") continue;
    createInterface({ input: stream }).on("line", (line) => {
      output.longestLoggedLine = Math.max(output.longestLoggedLine, Buffer.byteLength(line));
      step.status(line);
    });
  }
  channel.end(state.stdin ?? "");
  const [problem] = await Promise.all([failure, finished(channel.stderr, { writable: false })]);

  const text = (chunks: Buffer[]): string => Buffer.concat(chunks).toString();
  if (output.longestLoggedLine >= LONGEST_LOGGED_LINE_BYTES) {
    throw new Error("The command logged a line of 64 KiB or more, on which the official provider would hang.");
  }
  // The whole command and all its output, whatever `logging` says.
  if (problem !== undefined) throw new Error(`${problem}: running ${JSON.stringify(command)}:\n${text(output.both)}`);
  return { stdout: text(output.stdout).replace(/\n$/, ""), stderr: text(output.stderr).replace(/\n$/, "") };
}
