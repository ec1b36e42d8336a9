import type { ChildProcess } from "node:child_process";
import { isatty } from "node:tty";
import { exitStatus } from "./process";
import { say } from "./progress";
import { messageOf } from "./wait";

/** Waits for a child that shares our terminal, and takes on its exit status. */
export async function foreground(child: ChildProcess): Promise<number> {
  // A terminal sends Ctrl-C to the child as well, and Pulumi takes a second one as "stop at once".
  const onInterrupt = (): void => {
    if (!isatty(0)) child.kill("SIGINT");
  };
  const onTerminate = (): void => {
    child.kill("SIGTERM");
  };
  process.on("SIGINT", onInterrupt).on("SIGTERM", onTerminate);
  try {
    return (process.exitCode = await exitStatus(child));
  } finally {
    process.off("SIGINT", onInterrupt).off("SIGTERM", onTerminate);
  }
}

/** A failure is its message and status 1, without a stack trace. */
export function runMain(main: () => Promise<unknown>): void {
  main().catch((error: unknown) => {
    say(messageOf(error));
    process.exitCode = 1;
  });
}
