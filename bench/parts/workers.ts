import { reset } from "../../sandbox/lifecycle";
import { mirrorRequests } from "../../sandbox/mirror/service";
import { EXTRA_WORKERS, type SandboxNode } from "../../sandbox/topology";
import { verifyNodes } from "../../sandbox/verify";
import { extraWorkers, setExtraWorkers } from "../../sandbox/workers/lifecycle";
import { addToStackFile, nodesInStackFile } from "../../sandbox/stack/edits";
import type { Context } from "../context";
import { peaksOf } from "../observe/processes";
import { countingCheckpoints, requireCluster, stateBytes } from "../observe/state";
import { changes, disturbances } from "../observe/steps";
import { timeUp, watchUp } from "../pulumi-up";
import { ADD_WORKER, DISTURBED, fleetInstall, type Measure, STATE_GROWTH } from "../report/measures";
import { noOp, state } from "./cluster";

function namesOf(nodes: readonly SandboxNode[]): string[] {
  return nodes.map(({ name }) => name);
}

/** Boots workers that the stack file lacks, and lists them in it. */
async function enlist(count: number): Promise<SandboxNode[]> {
  const listed = namesOf(nodesInStackFile());
  const unused = EXTRA_WORKERS.filter(({ name }) => !listed.includes(name));
  if (unused.length < count) throw new Error(`The sandbox has ${unused.length} unused workers left, not ${count}.`);
  const fresh = unused.slice(0, count);
  await setExtraWorkers(Math.max(...[...fresh, ...extraWorkers()].map((node) => EXTRA_WORKERS.indexOf(node) + 1)));
  await addToStackFile(fresh);
  return fresh;
}

/** Each round adds another, and they stay. */
export async function addWorker(context: Context): Promise<void> {
  const { settings, record } = context;
  requireCluster();
  const disturbed: string[] = [];
  for (let round = 1; round <= settings.rounds; round++) {
    const others = namesOf(nodesInStackFile().filter(({ role }) => role === "worker"));
    const bytesBefore = stateBytes();
    await enlist(1);
    const { seconds, steps } = await timeUp(settings);
    await verifyNodes(namesOf(nodesInStackFile()));
    const changed = changes(steps).map(({ name }) => name);
    record(ADD_WORKER, seconds, `changed ${changed.join(", ")}`);
    disturbed.push(...disturbances(steps, others));
    state(context);
    record(STATE_GROWTH, stateBytes() - bytesBefore);
  }
  record(DISTURBED, disturbed.length, disturbed.join(", "));
}

/** The stack's own two workers count. The others stay. */
export async function fleet(context: Context): Promise<void> {
  const { settings } = context;
  const record = (what: string, unit: Measure["unit"], value: number, note?: string): void =>
    context.record({ name: `${settings.workers} workers: ${what}`, unit }, value, note);
  await reset();
  const workers = await enlist(settings.workers - nodesInStackFile().filter(({ role }) => role === "worker").length);
  const { result, writes } = await countingCheckpoints(() =>
    watchUp(settings, (up) => Promise.all([up.finished, peaksOf(up)])),
  );
  await verifyNodes(namesOf(nodesInStackFile()));

  const [{ seconds }, peaks] = result.watched;
  const requests = (await mirrorRequests()).filter(({ client }) => workers.some(({ address }) => address === client));
  const bytes = requests.reduce((sum, request) => sum + request.bytes, 0);
  if (!(bytes > 0)) throw new Error("The mirror logged no bytes for the workers. Restart it: npm run sandbox -- up");
  context.record(fleetInstall(settings.workers), seconds);
  record("checkpoint writes", "", writes);
  record("mirror requests per worker", "", requests.length / workers.length);
  record("mirror traffic per worker", "MB", bytes / 1e6 / workers.length);
  record("memory of all Pulumi's processes", "MB", peaks.tree);
  record("memory of the largest", "MB", peaks.largest, peaks.largestName);
  record("highest load average", "", peaks.load);
  state(context);
  await noOp(context);
}
