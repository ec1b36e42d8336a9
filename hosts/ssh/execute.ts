import { Readable, type Writable } from "node:stream";
import type { Client, ClientChannel } from "ssh2";
import type { Secrets } from "../../config/secrets";
import { COMMAND_LINE, SUDO_REFUSED, TIMED_OUT } from "./as-root";
import { excerpt, ReachFailure } from "./failure";

/** The root shell prints this first. What comes before it is from banners and start-up files. */
export const STARTED = "gpuplane: the script starts here";

/** For what is too large to hold, or too slow to wait for. */
export interface Streams {
  /** Follows the script on its input. The script's last line must read it, and exit. */
  readonly input?: AsyncIterable<Buffer>;
  /** Gets what the script prints, in place of the result. It is left open. */
  readonly output?: Writable;
  readonly onStderr?: (data: Buffer) => void;
}

const START_LINE = Buffer.from(`\n${STARTED}\n`);

async function* followedBy(script: string, input: Streams["input"]): AsyncGenerator<Buffer> {
  yield Buffer.from(script);
  if (input) yield* input;
}

/** Keeps what comes up to the script's start, and passes on the rest. */
function divert(channel: ClientChannel, kept: Buffer[], output: Writable): void {
  const look = (data: Buffer): void => {
    const seen = Buffer.concat([...kept.splice(0), data]);
    const start = seen.indexOf(START_LINE);
    kept.push(start < 0 ? seen : seen.subarray(0, start + START_LINE.length));
    if (start < 0) return;
    output.write(seen.subarray(start + START_LINE.length));
    channel.off("data", look).pipe(output, { end: false });
  };
  channel.on("data", look);
}

/** Rejects only when one of `streams` fails. */
export function execute(client: Client, stdin: string, limitSeconds: number, streams: Streams): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    const source = Readable.from(followedBy(stdin, streams.input), { objectMode: false });
    const finish = (status: Outcome["status"]): void => {
      clearTimeout(timer);
      source.destroy();
      resolve({ status, stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() });
    };
    const abort = (error: Error): void => {
      reject(error);
      finish(undefined);
    };
    const timer = setTimeout(() => finish("timeout"), limitSeconds * 1000);
    source.on("error", abort);
    streams.output?.on("error", abort).on("close", () => abort(new Error("The script's output is no longer read.")));
    client.on("error", () => finish(undefined));
    try {
      client.exec(COMMAND_LINE, (error, channel) => {
        if (error) {
          stderr.push(Buffer.from(error.message));
          return finish(/No response/.test(error.message) ? undefined : 1);
        }
        channel.stderr.on("data", (data: Buffer) => {
          stderr.push(data);
          streams.onStderr?.(data);
        });
        if (streams.output) divert(channel, stdout, streams.output);
        else channel.on("data", (data: Buffer) => stdout.push(data));
        // A command that was ended by a signal has a null status.
        channel.on("close", (status?: number | null) => finish(status === null ? 128 : status));
        source.pipe(channel);
      });
    } catch {
      finish(undefined);
    }
  });
}

const NOT_FOUND = 127;
const KILLED = 137;

export interface Outcome {
  /** Absent when the connection ended first. */
  readonly status: number | "timeout" | undefined;
  readonly stdout: string;
  readonly stderr: string;
}

export interface Attempt {
  readonly user: string;
  readonly secrets: Secrets;
  readonly timeoutSeconds: number;
}

/** What the script printed, or why it did not run to its end. */
export function scriptOutput(outcome: Outcome, attempt: Attempt): string | ReachFailure {
  const { status, stdout, stderr } = outcome;
  const start = stdout.indexOf(`\n${STARTED}\n`);
  if (start >= 0 && status === 0) return stdout.slice(start + STARTED.length + 2);

  // The script's own output may hold the cluster's credentials, so only what came before it is ever shown.
  const said = excerpt(stderr || (start < 0 ? stdout : ""), attempt.secrets);
  const saying = said ? ` It said: ${said}` : "";
  if (status === "timeout" || (start >= 0 && (status === TIMED_OUT || status === KILLED))) {
    return new ReachFailure(
      "ssh-timeout",
      `The ${start < 0 ? "login" : "script"} did not finish within ${attempt.timeoutSeconds} s.${saying}`,
      "Look on the host for a hung mount, a full disk, another run, or a shell start-up file that waits for input.",
    );
  }
  if (status === undefined) {
    return new ReachFailure("ssh-unreachable", "The SSH connection was lost part of the way.", "Run again.");
  }
  if (start >= 0) {
    const found = `The script ended with status ${status}.${saying}`;
    return new ReachFailure("ssh-script", found, "Fix what it names on the host, and run again.");
  }
  if (status === SUDO_REFUSED || (attempt.user !== "root" && /is not allowed to execute/.test(stderr))) {
    const [found, remedy] = sudoProblem(stderr, attempt);
    return new ReachFailure("ssh-sudo", found + saying, remedy);
  }
  if (status === NOT_FOUND || /not found|unknown command/i.test(stderr)) {
    const found = `The login of ${attempt.user} cannot find bash, env or timeout.${saying}`;
    return new ReachFailure("ssh-shell", found, "Install bash and coreutils on the host.");
  }
  return new ReachFailure(
    "ssh-shell",
    `The login of ${attempt.user} ended with status ${status} before the script began.${saying}`,
    "Check for an expired password, a nologin shell, a forced command, or a start-up file that exits, reads input or starts another shell.",
  );
}

// The status has already said that sudo refused. Its words only sharpen the advice.
function sudoProblem(stderr: string, { user, secrets }: Attempt): [found: string, remedy: string] {
  const setPassword = "Run `pulumi config set --secret sudoPassword`";
  if (/sudo: (command )?not found/.test(stderr)) {
    return ["sudo is not installed.", "Install it, or set ssh.user to root."];
  }
  if (/must have a tty/.test(stderr)) {
    return ["sudo demands a terminal (requiretty).", `Add "Defaults:${user} !requiretty" to sudoers.`];
  }
  if (/not in the sudoers|not allowed to|may not run|afraid I can't/.test(stderr)) {
    return [`sudo does not let ${user} run every command.`, `Add "${user} ALL=(ALL) ALL" to sudoers.`];
  }
  return secrets.sudoPassword === undefined
    ? [`sudo refused ${user}, and sudoPassword is not set.`, `${setPassword}, or give ${user} NOPASSWD in sudoers.`]
    : [`sudo did not accept sudoPassword for ${user}.`, `${setPassword} with that user's password.`];
}
