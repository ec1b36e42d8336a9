import type { EngineEvent } from "@pulumi/pulumi/automation";

/** What the engine did with one resource. Seconds count from the start of `pulumi`. */
export interface Step {
  readonly name: string;
  readonly type: string;
  readonly op: string;
  readonly start: number;
  /** Absent while it runs, and if it failed. */
  readonly end?: number;
}

export interface StampedEvent {
  readonly second: number;
  readonly event: EngineEvent;
}

const COMMAND = "command:remote:Command";

export function stepsOf(events: readonly StampedEvent[]): Step[] {
  const steps = new Map<string, Step>();
  for (const { second, event } of events) {
    const metadata = (event.resourcePreEvent ?? event.resOutputsEvent)?.metadata;
    if (!metadata) continue;
    const { urn, op, type } = metadata;
    const key = `${op} ${urn}`;
    const step = steps.get(key) ?? { name: urn.split("::").slice(3).join("::"), type, op, start: second };
    steps.set(key, event.resOutputsEvent ? { ...step, end: second } : step);
  }
  return [...steps.values()];
}

export function changes(steps: readonly Step[]): Step[] {
  return steps.filter(({ op }) => op !== "same" && op !== "read");
}

/** The names of the steps that ran for these nodes, but for those that write their hosts files. */
export function disturbances(steps: readonly Step[], nodes: readonly string[]): string[] {
  return changes(steps)
    .filter(({ type }) => type === COMMAND)
    .map(({ name }) => name)
    .filter((name) => nodes.some((node) => name.startsWith(`${node}-`) && name !== `${node}-names`));
}
