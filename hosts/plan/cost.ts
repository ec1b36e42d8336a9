import { HOST_STEPS } from "../steps/host";
import type { Step } from "../steps/step";
import type { HostFacts, Installation, RecordedItem } from "../survey/facts";

const FILE_KINDS = ["file", "program", "watched", "containerd_config", "present"];

function driftedItems(host: Installation, step: string): RecordedItem[] {
  return host.records[step]?.items.filter((item) => item.now !== item.left) ?? [];
}

export function owedActions(host: Installation, step: string): string[] {
  return host.owed.filter((owed) => owed.step === step).map((owed) => owed.action);
}

function describe({ kind, key, left, now }: RecordedItem): string {
  const change = now === "missing" ? "is missing" : "was changed";
  if (FILE_KINDS.includes(kind)) return `${key} ${change}`;
  switch (kind) {
    case "block":
      return `our block in ${key} ${change}`;
    case "sysctl":
      return `sysctl ${key} is ${now}, not ${left}`;
    case "floor":
      return `sysctl ${key.replace(">=", ` is ${now}, below `)}`;
    case "folder":
      return `${key} is not root's alone (${now})`;
    case "module":
      return `the module ${key} is ${now}`;
    case "enabled":
    case "running":
    case "kubelet":
      return `the service ${key} is ${now}`;
    default:
      return `${key}: ${now} (was ${left})`;
  }
}

/** How the host differs from what this step left there. Empty when it is clean or the step has never run. */
export function driftOf(host: Installation, step: string): string[] {
  return [
    ...driftedItems(host, step).map(describe),
    ...owedActions(host, step).map((action) => `an interrupted run has yet to ${action.replaceAll("-", " ")}`),
    ...(host.unfinished?.includes(step) ? [`its ${step} step did not finish`] : []),
  ];
}

/** Of a kind whose repair may bring a service back. */
export function hasDrift(host: Installation): boolean {
  return HOST_STEPS.some((step) => driftedItems(host, step).length + owedActions(host, step).length > 0);
}

/** What running steps will do to a node that is in service. */
export interface Cost {
  readonly drain: boolean;
  readonly restarts: readonly string[];
  readonly reloadsSystemd: boolean;
  /** Changed settings that running pods do not get. */
  readonly forNewPods: readonly string[];
}

function changedNotes(host: HostFacts, step: Step, prefix: string): string[] {
  const recorded = host.records[step.name]?.notes ?? {};
  return Object.entries(step.notes ?? {})
    .filter(([key, value]) => key.startsWith(prefix) && (recorded[key] ?? "-") !== value)
    .map(([key]) => key.slice(prefix.length));
}

/** Without a record a restart cannot be ruled out, so it is counted. A drain needs a recorded version that differs. */
export function costOf(host: HostFacts, steps: readonly Step[]): Cost {
  const actions = steps.flatMap(({ name }) => [
    ...driftedItems(host, name).flatMap((item) => item.actions),
    ...owedActions(host, name),
  ]);
  const recorded = steps.filter((step) => host.records[step.name]);
  const replaced = host.node.hold ? [] : recorded.flatMap((step) => changedNotes(host, step, "drain."));
  const restarts = [
    // Nothing keeps running of runc.
    ...replaced.filter((program) => program !== "runc"),
    ...steps.flatMap((step) => changedNotes(host, step, "restart.")),
    ...actions.flatMap((action) => /^restart-(.+)/.exec(action)?.[1] ?? []),
  ];
  return {
    drain: replaced.length > 0,
    restarts: [...new Set(restarts)],
    reloadsSystemd:
      actions.includes("reload-systemd") || steps.some((step) => changedNotes(host, step, "unit.").length > 0),
    forNewPods: recorded.flatMap((step) => changedNotes(host, step, "newPods.")),
  };
}

export function isDisruptive({ drain, restarts }: Cost): boolean {
  return drain || restarts.includes("containerd") || restarts.includes("kubelet");
}

/** Beyond its restarts and its drain. */
export function describeCost({ reloadsSystemd, forNewPods }: Cost): string[] {
  return [
    ...(reloadsSystemd ? ["will reload systemd"] : []),
    ...(forNewPods.length > 0 ? [`only pods that start afterwards get its new ${forNewPods.join(", ")}`] : []),
  ];
}

/** For each disrupted node, those that must be done before it: control planes one at a time, then workers in batches. */
export function disruptionChain(
  controlPlanes: readonly string[],
  workers: readonly string[],
  batchSize: number,
): Record<string, string[]> {
  const batches = controlPlanes.map((name) => [name]);
  for (let start = 0; start < workers.length; start += batchSize) batches.push(workers.slice(start, start + batchSize));
  return Object.fromEntries(batches.flatMap((batch, index) => batch.map((name) => [name, batches[index - 1] ?? []])));
}
