import { setFlagsFromString } from "node:v8";
import * as pulumi from "@pulumi/pulumi";
import type { Site } from "../../config/site";

/** From about here, the engine's checkpoints cost more than all the rest. */
const LARGE_SITE = 50;

export async function adaptToSize(site: Site): Promise<void> {
  if (site.nodes.length <= LARGE_SITE) return;
  // Every resource waits in memory at once, and V8 would let the heap grow to twice that and more.
  setFlagsFromString("--heap-growing-percent=20");
  if (pulumi.runtime.isDryRun() && !/^(1|true)$/i.test(process.env.PULUMI_SKIP_CHECKPOINTS ?? ""))
    await pulumi.log.warn("A site of this size previews much faster with PULUMI_SKIP_CHECKPOINTS=true.");
}

/**
 * Pulumi makes an error without a message for each promise and each resource, only to read its stack trace.
 * That is most of a large program's time, and the engine keeps a resource's trace in the state.
 * Call this just before declaring: until the event loop turns, no error has a trace.
 */
export function skipBookkeepingTraces(): void {
  const before = {
    stackTraceLimit: Error.stackTraceLimit,
    prepareStackTrace: Reflect.get(Error, "prepareStackTrace") as unknown,
  };
  Error.stackTraceLimit = 0;
  // For a resource, Pulumi lifts the limit.
  Error.prepareStackTrace = (error): string => String(error);
  setImmediate(() => Object.assign(Error, before));
}
