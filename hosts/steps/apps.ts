import type { StorageClassObject } from "../../manifests/apps/storage";
import { clusterStep } from "./cluster";
import { resultOf } from "./run";
import { digestOf, type Step } from "./step";

export function retainVolumesStep(name: string, { provisioner, metadata }: StorageClassObject): Step {
  return clusterStep(name, "retain-volumes", { DRIVER: provisioner, CLASS: metadata.name });
}

export interface WorkspaceWait {
  readonly namespace: string;
  readonly statefulSet: string;
  /** Of its pods. */
  readonly selector: string;
  readonly seconds: number;
  /** Whatever decides its pods: when it changes, the step runs again. */
  readonly applied: unknown;
}

export function workspaceReadyStep(name: string, wait: WorkspaceWait): Step {
  const parameters = {
    NAMESPACE: wait.namespace,
    STATEFUL_SET: wait.statefulSet,
    SELECTOR: wait.selector,
    READY_SECONDS: wait.seconds,
    APPLIED: digestOf(wait.applied),
  };
  return clusterStep(name, "workspace-ready", parameters, wait.seconds + 420);
}

/** The step's warning, unless it is from before `since`, in milliseconds: the state keeps a result for later runs. */
export function workspaceWarningOf(stdout: string | undefined, since: number): string | undefined {
  const [, seconds, warning] = /^([0-9]+) (.+)/.exec(resultOf(stdout)) ?? [];
  return Number(seconds) * 1000 >= since ? warning : undefined;
}
