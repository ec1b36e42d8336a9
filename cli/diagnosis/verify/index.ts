import { replaceFile } from "../../../mirror/write-file";
import type { StackOptions } from "../../load";
import { openStack } from "../access/open";
import { fromOutside } from "../access/web";
import { observe } from "../observe/snapshot";
import { checkWritable } from "../write-file";
import { junit, table } from "./report";
import { trustedRoot } from "./root";
import { runChecks } from "./run";
import { isAccepted, type Selection, selectChecks } from "./suite";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const INTERRUPTED_STATUS = 130;

export interface VerifyOptions extends StackOptions, Selection {
  readonly timeout: number;
  readonly json?: boolean;
  readonly junit?: string;
}

/** Until `work` has ended, a signal only asks it to stop. */
async function interruptibly<T>(
  work: (signal: AbortSignal) => Promise<T>,
): Promise<{ value: T; interrupted: boolean }> {
  const stop = new AbortController();
  const interrupt = (): void => {
    console.error("Stopping, and cleaning up first.");
    stop.abort();
  };
  // A closed terminal or pipe must not end the clean-up either.
  process.stderr.on("error", () => undefined);
  for (const name of SIGNALS) process.on(name, interrupt);
  try {
    return { value: await work(stop.signal), interrupted: stop.signal.aborted };
  } finally {
    for (const name of SIGNALS) process.off(name, interrupt);
  }
}

export async function runVerify(options: VerifyOptions): Promise<number> {
  if (options.junit) checkWritable(options.junit);
  const started = Date.now();
  const stack = await openStack(options);
  const { site, secrets, ask } = stack;
  const snapshot = await observe(site, ask);
  const { value: results, interrupted } = await interruptibly((signal) =>
    runChecks(snapshot, selectChecks(site, options), {
      ask,
      signal,
      get: fromOutside(site, secrets),
      root: (operator) => trustedRoot(stack, operator),
      say: (progress) => console.error(progress),
      timeoutSeconds: options.timeout,
    }),
  );
  const ok = results.every(isAccepted);
  console.log(options.json ? JSON.stringify({ ok, results }, null, 2) : table(results));
  if (options.junit)
    replaceFile(options.junit, junit(site.cluster.name, results, (Date.now() - started) / 1000), { throughLink: true });
  if (interrupted) return INTERRUPTED_STATUS;
  return ok ? 0 : 1;
}
