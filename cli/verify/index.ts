import { CA_SECRET } from "../../config/issuer";
import type { SiteNode } from "../../config/site";
import { readMemory } from "../../hosts/survey/state";
import { checkWritable, replaceFile } from "../../lib/write-file";
import { kube, type OpenStack, openStack } from "../diagnosis/access/hosts";
import { fromOutside } from "../diagnosis/access/web";
import { observe } from "../diagnosis/observe/snapshot";
import { PROJECT_ROOT, type StackOptions } from "../project";
import type { TrustedRoot } from "./check";
import { junit, table } from "./report";
import { runChecks } from "./run";
import { isAccepted, selectChecks, type Selection } from "./suite";

/** The stack's word counts, since that is what clients were given. The cluster's own is for when there is no state. */
async function trustedRoot(
  { site, secrets, stackName, ask }: OpenStack,
  adminNode: SiteNode | undefined,
): Promise<TrustedRoot | undefined> {
  if (secrets.rootCaCertificate) return { pem: secrets.rootCaCertificate, source: "the supplied root" };
  const memory = stackName ? await readMemory(stackName, PROJECT_ROOT).catch(() => undefined) : undefined;
  const made = memory?.madeRoots?.[site.certManager.root.current];
  if (made) return { pem: made, source: "the stack's root" };
  if (!adminNode) return undefined;
  const question = kube("get", "secret", CA_SECRET.name, "-n", CA_SECRET.namespace, "-ojsonpath={.data.ca\\.crt}");
  const pem = Buffer.from((await ask(adminNode, { question })).answers?.question.out ?? "", "base64").toString();
  return pem ? { pem, source: "the cluster's own root, as the stack's state was not read" } : undefined;
}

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
      root: (adminNode) => trustedRoot(stack, adminNode),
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
