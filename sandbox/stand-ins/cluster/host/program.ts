import { execFile } from "node:child_process";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** The port that the charts' readiness probes ask, unless a pod shares the host's network. */
export const READY_PORT = 8081;

export function log(message: string): void {
  console.log(`${new Date().toISOString()} ${message}`);
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}

export function logError(error: unknown): undefined {
  log(`error: ${messageOf(error)}`);
  return undefined;
}

export function requiredEnv(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`the environment variable ${name} is not set`);
  return value;
}

export async function run(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args)).stdout;
}

let cleanUp = (): Promise<unknown> | undefined => undefined;

/** Sets what happens between SIGTERM and the exit. */
export function onStop(action: () => Promise<unknown>): void {
  cleanUp = action;
}

/** Runs a container's main function. As process 1 it would ignore SIGTERM without a handler. */
export function start(main: () => Promise<unknown>): void {
  const fail = (error: unknown): never => {
    logError(error);
    process.exit(1);
  };
  process.on("SIGTERM", () => void Promise.resolve(cleanUp()).then(() => process.exit(0), fail));
  main().catch(fail);
}

let answering = false;

/** From now on the readiness probe succeeds. */
export function reportReady(port: number = READY_PORT, host?: string): void {
  if (answering) return;
  answering = true;
  createServer((_request, response) => response.end("ok")).listen(port, host);
}

/** Repeats an action until it succeeds: exiting would cost a crash back-off. */
export async function retry<T>(action: () => Promise<T> | T): Promise<T> {
  for (;;) {
    try {
      return await action();
    } catch (error) {
      logError(error);
      await sleep(2_000);
    }
  }
}
