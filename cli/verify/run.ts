import { randomBytes } from "node:crypto";
import pLimit from "p-limit";
import type { Site, SiteNode } from "../../config/site";
import { controlPlanes } from "../../config/topology";
import { groupBy } from "../../lib/collections";
import type { Ask } from "../diagnosis/access/hosts";
import type { Get } from "../diagnosis/access/web";
import { diagnose } from "../diagnosis/causes";
import type { Snapshot } from "../diagnosis/observe/snapshot";
import type { Check, Context, TrustedRoot } from "./check";
import { abandonedRuns, removalCommand, removeRuns, RUN_PREFIX } from "./clean-up";
import { type Result, runCheck } from "./suite";
import { Testbed } from "./testbed";

/** All share a few connections, so with more a check would spend its time limit in the queue. */
const NODES_AT_ONCE = 16;

export interface Surroundings {
  readonly ask: Ask;
  readonly get: Get;
  readonly root: (adminNode: SiteNode | undefined) => Promise<TrustedRoot | undefined>;
  readonly say: (progress: string) => void;
  readonly signal: AbortSignal;
  readonly timeoutSeconds: number;
}

async function cleanUp(site: Site, { ask, say }: Surroundings, runs: readonly string[]): Promise<Result[]> {
  if (runs.length === 0) return [];
  say(`Removing ${runs.join(", ")}.`);
  const reason = await removeRuns(ask, controlPlanes(site), runs);
  if (reason === undefined) return [];
  const remedy = `The next run tries again. Or run \`kubectl ${removalCommand(runs).join(" ")}\`.`;
  return [
    { id: "clean-up", status: "failed", waived: false, detail: `${runs.join(", ")} is still there: ${reason}`, remedy },
  ];
}

/** A node's checks go together, since they share its pods. The results are in the order of the checks. */
async function runInTurns(checks: readonly Check[], context: Context): Promise<Result[]> {
  const limit = pLimit(NODES_AT_ONCE);
  const results = new Map<Check, Result>();
  const runAll = (group: readonly Check[]): Promise<unknown> =>
    Promise.all(group.map(async (check) => results.set(check, await runCheck(check, context))));
  await Promise.all([...groupBy(checks, ({ node }) => node ?? "").values()].map((group) => limit(runAll, group)));
  return checks.flatMap((check) => results.get(check) ?? []);
}

export async function runChecks(snapshot: Snapshot, checks: readonly Check[], world: Surroundings): Promise<Result[]> {
  const { site, adminNode, cluster } = snapshot;
  const { ask, get, signal, timeoutSeconds } = world;
  // First, because a killed run's pods may hold the only free GPU.
  const earlier = await cleanUp(
    site,
    world,
    adminNode && cluster ? await abandonedRuns(ask, adminNode, cluster.now) : [],
  );
  const testbed = new Testbed({
    run: RUN_PREFIX + randomBytes(4).toString("hex"),
    ask,
    adminNode,
    signal,
    timeoutSeconds,
  });
  const context = { snapshot, causes: diagnose(snapshot), testbed, get, root: () => world.root(adminNode) };
  const run = (disruptive: boolean): Promise<Result[]> =>
    runInTurns(
      checks.filter(({ id }) => (id === "vip-failover") === disruptive),
      context,
    );

  world.say(`Running ${checks.length} checks.`);
  const results = await run(false);
  const own = await cleanUp(site, world, testbed.isOpen ? [testbed.run] : []);
  return [...results, ...(await run(true)), ...earlier, ...own];
}
