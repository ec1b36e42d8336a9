import { reset, topology } from "../../sandbox/api";
import { verifyEtcd, verifyNodes } from "../../sandbox/verify";
import { runBaseline } from "../baseline";
import type { Context } from "../context";
import { secondsUntilJoined, whileAtWork } from "../observe/joined";
import type { Step } from "../observe/steps";
import { watchUp } from "../pulumi-up";
import { ALL_LAYERS, BASELINE, JOINED } from "../report/measures";

async function baselineRound({ record }: Context): Promise<void> {
  await reset();
  record(BASELINE, await runBaseline());
}

function allAreMembers(steps: readonly Step[]): boolean {
  const done = steps.filter(({ end }) => end !== undefined).map(({ name }) => name);
  return topology.nodes.every(({ name }) => done.includes(`${name}-membership`));
}

async function installRound({ settings, record }: Context, toTheEnd: boolean): Promise<void> {
  await reset();
  const { watched } = await watchUp(settings, async (up, stepsSoFar) => {
    const joined = await secondsUntilJoined(up);
    // A join that has returned may yet have failed.
    await whileAtWork(up, "every membership step to succeed", () => allAreMembers(stepsSoFar()));
    record(JOINED, joined);
    return toTheEnd ? up.finished : undefined;
  });
  if (!watched) return;
  await Promise.all([verifyNodes(), verifyEtcd()]);
  record(ALL_LAYERS, watched.seconds);
}

/** Leaves bare hosts: the script's cluster belongs to no stack. */
export async function baseline(context: Context): Promise<void> {
  for (let round = 1; round <= context.settings.rounds; round++) await baselineRound(context);
  await reset();
}

/** Takes turns with the baseline, so that a machine that slows down slows both. Leaves a finished cluster. */
export async function install(context: Context): Promise<void> {
  const { rounds, baseline: given } = context.settings;
  for (let round = 1; round <= rounds; round++) {
    if (given === undefined) await baselineRound(context);
    await installRound(context, round === rounds);
  }
}
