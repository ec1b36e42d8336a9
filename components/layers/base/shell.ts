import type * as command from "@pulumi/command";
import type * as pulumi from "@pulumi/pulumi";
import { runStep, type StepOptions, type Target } from "../../../hosts/command";
import { type Readiness, readyStep } from "../../../hosts/steps/readiness";
import type { Run } from "../../../hosts/steps/run";
import type { Step } from "../../../hosts/steps/step";
import { type Leftovers, sweepStep } from "../../../hosts/steps/sweep";

export interface ShellSettings {
  /** How long a layer may take to become ready. */
  readonly readySeconds: number;
  /** The machine was not asked, so its connection is only a guess. */
  readonly unsurveyed?: boolean;
  /** The nodes that nothing waits for. */
  readonly offlineOrLost?: readonly string[];
  /** A new revision makes the ready steps wait again. */
  readonly readyRun?: Run;
}

/** Runs a layer's steps on a machine that has kubectl and /etc/kubernetes/admin.conf. */
export class ClusterShell {
  constructor(
    private readonly target: Target,
    private readonly settings: ShellSettings,
  ) {}

  run(
    step: Step,
    options: StepOptions,
    opts: pulumi.CustomResourceOptions,
    name: string = step.name,
  ): command.remote.Command {
    const run = options.run ?? { revision: "0" };
    const hold = run.hold ?? (this.settings.unsurveyed ? "unsurveyed" : undefined);
    return runStep(name, this.target, step, { ...options, run: { ...run, hold } }, opts);
  }

  /** A shell whose ready steps run again with each new revision, such as when a node joins. */
  waitingAgainOn(readyRun: Run): ClusterShell {
    return new ClusterShell(this.target, { ...this.settings, readyRun });
  }

  /** Unlike Helm's wait, this one names the pod that is not ready and shows its log. */
  ready(name: string, readiness: Readiness, opts: pulumi.CustomResourceOptions): command.remote.Command {
    const { readySeconds, readyRun, offlineOrLost } = this.settings;
    return this.run(readyStep(`${name}-ready`, readiness, readySeconds, offlineOrLost), { run: readyRun }, opts);
  }

  /** Make the layer's resources depend on this: Pulumi then deletes it, and so sweeps, after them. */
  sweeper(name: string, leftovers: Leftovers, opts: pulumi.CustomResourceOptions): pulumi.Resource {
    return this.run(sweepStep(`${name}-sweep`, leftovers, this.settings.offlineOrLost), { onDelete: true }, opts);
  }
}
