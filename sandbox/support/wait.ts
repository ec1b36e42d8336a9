import { setTimeout as sleep } from "node:timers/promises";

const POLL_MILLISECONDS = 100;
const SLOWEST_POLL_MILLISECONDS = 2000;

/** Polls until `condition` holds, and says whether it did in time. */
export async function holdsWithin(seconds: number, condition: () => boolean | Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  for (let pause = POLL_MILLISECONDS; ; pause = Math.min(pause * 1.2, SLOWEST_POLL_MILLISECONDS)) {
    if (await condition()) return true;
    if (Date.now() >= deadline) return false;
    await sleep(pause);
  }
}

/** Repeats `action` until it stops throwing. The time-out carries its last error. */
export async function eventually<T>(what: string, seconds: number, action: () => T | Promise<T>): Promise<T> {
  const outcome: { success?: { value: T }; error?: unknown } = {};
  await holdsWithin(seconds, async () => {
    try {
      outcome.success = { value: await action() };
    } catch (error) {
      outcome.error = error;
    }
    return outcome.success !== undefined;
  });
  if (outcome.success) return outcome.success.value;
  throw new Error(`Waited ${String(seconds)} s for ${what}: ${messageOf(outcome.error)}`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Like `Promise.all`, but nothing is still running when it fails. */
export async function allFinished<T>(tasks: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}
