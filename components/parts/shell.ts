import type * as command from "@pulumi/command";
import type * as pulumi from "@pulumi/pulumi";
import { runStep, type StepOptions, type Target } from "../../hosts/command";
import { readyStep, sweepStep, type Leftovers, type Readiness } from "../../hosts/steps/layers";
import type { Run } from "../../hosts/steps/run";
import type { Step } from "../../hosts/steps/step";

/** Runs a layer's steps on a machine that has kubectl and /etc/kubernetes/admin.conf. */
export class ClusterShell {
  constructor(
    private readonly target: Target,
    /** False when the machine was not asked, so that its connection is only a guess. */
    private readonly surveyed: boolean = true,
    private readonly readyRun?: Run,
  ) {}

  run(step: Step, options: StepOptions, opts: pulumi.CustomResourceOptions): command.remote.Command {
    const run = options.run ?? { revision: "0" };
    const hold = run.hold ?? (this.surveyed ? undefined : "unsurveyed");
    return runStep(step.name, this.target, step, { ...options, run: { ...run, hold } }, opts);
  }

  /** For layers that have work to do on a node that joins: their ready steps run again with each new revision. */
  waitingAgainOn(joins: Run): ClusterShell {
    return new ClusterShell(this.target, this.surveyed, joins);
  }

  /** Unlike Helm's wait, this one names the pod that is not ready and shows its log. */
  ready(name: string, readiness: Readiness, opts: pulumi.CustomResourceOptions): pulumi.Resource {
    return this.run(readyStep(`${name}-ready`, readiness), { run: this.readyRun }, opts);
  }

  /** Make the layer's resources depend on this: Pulumi then deletes it, and so sweeps, after them. */
  sweeper(name: string, leftovers: Leftovers, opts: pulumi.CustomResourceOptions): pulumi.Resource {
    return this.run(sweepStep(`${name}-sweep`, leftovers), { onDelete: true }, opts);
  }
}
