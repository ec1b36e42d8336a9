import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { EngineEvent } from "@pulumi/pulumi/automation";
import { say } from "../sandbox/support/progress";
import type { Settings } from "./context";
import { changes, type StampedEvent, type Step, stepsOf } from "./observe/steps";
import { timeline } from "./report/tables";
import { inScratchFolder } from "./scratch";
import { startTimed, type Timed } from "./timed";

export function engineFlags({ parallel }: Settings): string[] {
  return ["--non-interactive", "--color=never", ...(parallel === undefined ? [] : [`--parallel=${parallel}`])];
}

/** The engine's own stamps are whole seconds, so each event is stamped as it arrives. */
async function follow(log: string, up: Timed, events: StampedEvent[]): Promise<void> {
  const flags = ["--follow", "--lines=+1", "--sleep-interval=0.2", `--pid=${up.pid}`];
  const lines = createInterface(spawn("tail", [...flags, log], { stdio: ["ignore", "pipe", "inherit"] }).stdout);
  lines.on("line", (line) => {
    // A killed engine may leave half a line.
    try {
      events.push({ second: up.clock(), event: JSON.parse(line) as EngineEvent });
    } catch {
      say("The engine's log has a line that is not JSON.");
    }
  });
  await once(lines, "close");
}

/**
 * Runs `pulumi up` on the sandbox's stack. It is killed if it still runs when `watch` returns, so `watch` must await
 * whatever has to succeed.
 */
export function watchUp<T>(
  settings: Settings,
  watch: (up: Timed, stepsSoFar: () => Step[]) => Promise<T>,
): Promise<{ watched: T; steps: Step[] }> {
  return inScratchFolder(async (folder) => {
    const log = join(folder, "events.jsonl");
    await writeFile(log, "");
    const command = ["pulumi", "up", "--yes", "--skip-preview", `--event-log=${log}`, ...engineFlags(settings)];
    const up = startTimed(command, { env: { PULUMI_DEBUG_COMMANDS: "true" } });
    const events: StampedEvent[] = [];
    const ended = Promise.allSettled([up.finished, follow(log, up, events)]);
    const watched = await watch(up, () => stepsOf(events)).finally(async () => {
      up.stop();
      await ended;
      if (settings.timeline) say(timeline(stepsOf(events)));
    });
    const steps = stepsOf(events);
    if (steps.length === 0)
      throw new Error("The engine's event log names no resource, so nothing is known of this run.");
    return { watched, steps };
  });
}

export async function timeUp(settings: Settings): Promise<{ seconds: number; steps: Step[] }> {
  const { watched, steps } = await watchUp(settings, (up) => up.finished);
  return { seconds: watched.seconds, steps };
}

/** The seconds of an `up` that must find nothing to do. */
export async function timeIdleUp(settings: Settings): Promise<number> {
  const { seconds, steps } = await timeUp(settings);
  const changed = changes(steps).map(({ op, name }) => `${op} ${name}`);
  if (changed.length > 0) throw new Error(`An \`up\` with nothing to do made changes: ${changed.join(", ")}.`);
  return seconds;
}
