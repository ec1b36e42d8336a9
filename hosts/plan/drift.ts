import { HOST_STEPS } from "../steps/host";
import type { Installation, RecordedItem } from "../survey/facts";

const FILE_KINDS = ["file", "program", "watched", "containerd_config", "present"];

export function driftedItems(host: Installation, step: string): RecordedItem[] {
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
  ];
}

export function hasDrift(host: Installation): boolean {
  return HOST_STEPS.some((step) => driftOf(host, step).length > 0);
}
