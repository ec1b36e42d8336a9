import { join } from "node:path";
import { bin } from "../../package.json";
import { mainStack, paths, stackFileIn } from "../../sandbox/paths";
import { run } from "../../sandbox/support/process";
import type { Context } from "../context";
import { cliTime, EMPTY_NODE } from "../report/measures";
import { stopwatch } from "../timed";

/** These runs are short, and so more easily disturbed. */
const RUNS_PER_ROUND = 3;

async function milliseconds(args: readonly string[]): Promise<number> {
  const clock = stopwatch();
  await run([process.execPath, ...args], { cwd: paths.project });
  return clock() * 1000;
}

export async function cli({ settings, record }: Context): Promise<void> {
  const gpuplane = join(paths.project, bin.gpuplane);
  const commands = [
    [EMPTY_NODE, ["--eval", ""]],
    [cliTime("--help"), [gpuplane, "--help"]],
    [cliTime("validate"), [gpuplane, "validate", "--file", stackFileIn(mainStack.workshop, mainStack.name)]],
  ] as const;
  // The first run fills the caches, and is no sample.
  for (const [, args] of commands) await milliseconds(args);
  for (let turn = 1; turn <= settings.rounds * RUNS_PER_ROUND; turn++) {
    for (const [measure, args] of commands) record(measure, await milliseconds(args));
  }
}
