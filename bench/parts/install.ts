import { reset } from "../../sandbox/api";
import { verifyEtcd, verifyNodes } from "../../sandbox/verify";
import { switchOff } from "../../sandbox/stack/edits";
import { runBaseline } from "../baseline";
import type { Context } from "../context";
import { secondsUntilJoined } from "../observe/joined";
import { watchUp } from "../pulumi-up";
import { ALL_LAYERS, BASELINE, JOINED, JOINED_WITH_LAYERS } from "../report/measures";

async function baselineRound({ record }: Context): Promise<void> {
  await reset();
  record(BASELINE, await runBaseline());
}

/** B installs none of them. */
const LAYERS = [
  "coreDns",
  "gatewayApi",
  "cilium",
  "loadBalancer",
  "l2",
  "certManager",
  "gateway",
  "gpu",
  "networkOperator",
  "rdma",
];

async function installOnce({ settings }: Context, off: readonly string[]): Promise<Record<"joined" | "all", number>> {
  await reset();
  await switchOff(off);
  const { watched } = await watchUp(settings, async (up) => ({
    joined: await secondsUntilJoined(up),
    all: (await up.finished).seconds,
  }));
  await verifyEtcd();
  return watched;
}

/** Leaves bare hosts: the script's cluster belongs to no stack. */
export async function baseline(context: Context): Promise<void> {
  for (let round = 1; round <= context.settings.rounds; round++) await baselineRound(context);
  await reset();
}

/** Takes turns with the baseline, so that a machine that slows down slows both. Then installs all layers, once. */
export async function install(context: Context): Promise<void> {
  const { rounds, baseline: given } = context.settings;
  for (let round = 1; round <= rounds; round++) {
    if (given === undefined) await baselineRound(context);
    context.record(JOINED, (await installOnce(context, LAYERS)).joined);
  }
  const { joined, all } = await installOnce(context, []);
  await verifyNodes();
  context.record(JOINED_WITH_LAYERS, joined);
  context.record(ALL_LAYERS, all);
}
