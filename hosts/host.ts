import * as pulumi from "@pulumi/pulumi";
import type { Site } from "../config/site";
import { runStep, type Target } from "./command";
import type { AwayPlan, HostPlan } from "./plan";
import { ticketStep } from "./steps/cluster";
import { hostSteps, type ByStep } from "./steps/host";
import { stageStep } from "./steps/programs";
import { resultOf, type Run } from "./steps/run";
import type { Step } from "./steps/step";

const HOST_TYPE = "gpuplane:index:Host";

type After = readonly (pulumi.Resource | undefined)[];
type Ticket = ReturnType<typeof runStep>;

export interface HostArgs {
  readonly site: Site;
  readonly plan: HostPlan;
  readonly target: Target;
  /** The control plane that lets this host in. */
  readonly adminNode: Target;
  /** What its first step waits for. */
  readonly after: After;
  /** The hosts whose time this one follows. */
  readonly timeServers: readonly Host[];
}

/** One machine. Making it prepares the OS and stages an upgrade; each method adds a later step, after the given resources. */
export class Host extends pulumi.ComponentResource {
  readonly plan: HostPlan;
  readonly staged?: pulumi.Resource;
  private readonly os: pulumi.Resource;
  private readonly steps: ByStep<Step>;

  constructor(
    private readonly name: string,
    private readonly args: HostArgs,
    opts: pulumi.ComponentResourceOptions,
  ) {
    super(HOST_TYPE, name, {}, opts);
    const { site, plan } = args;
    this.plan = plan;
    this.steps = hostSteps(site, plan.node);
    const names = this.run(this.steps.names, plan.runs.names, args.after);
    this.os = this.run(this.steps.os, plan.runs.os, [names, ...args.timeServers.map((host) => host.os)]);
    this.staged =
      plan.runs.stage && this.run(stageStep(site, plan.node, plan.stagedImages), plan.runs.stage, [this.os]);
  }

  /** Nothing on a worker. */
  configureControlPlane(after: After): pulumi.Resource | undefined {
    const step = this.steps["control-plane"];
    return step && this.run(step, this.plan.runs["control-plane"], [this.os, this.staged, ...after]);
  }

  /** containerd, then kubelet. */
  install(after: After): pulumi.Resource {
    const { runs } = this.plan;
    const runtime = this.run(this.steps.runtime, runs.runtime, [this.os, this.staged, ...after]);
    return this.run(this.steps.kubelet, runs.kubelet, [runtime]);
  }

  /** The credentials are minted last, so that they are fresh however long the rest has taken. */
  ticket(after: After): Ticket {
    const { plan, adminNode } = this.args;
    const options = { run: plan.runs.ticket, secretResult: true };
    return runStep(`${this.name}-ticket`, adminNode, ticketStep(plan.node), options, this.following(after));
  }

  join(ticket: Ticket, after: After = []): pulumi.Resource {
    const { site, plan, target } = this.args;
    const opts = this.following([ticket, ...after]);
    const options = {
      run: plan.runs.membership,
      secretParameters: { TICKET: ticket.stdout.apply(resultOf) },
      onDelete: site.cluster.allowDestroy,
    };
    const membership = runStep(`${this.name}-membership`, target, this.steps.membership, options, opts);
    this.registerOutputs();
    return membership;
  }

  /** Nothing on a worker. */
  scheduleBackups(publicKey: pulumi.Output<string>, after: After): pulumi.Resource | undefined {
    const step = this.steps.backup;
    const options = { run: this.plan.runs.backup, secretParameters: { BACKUP_PUBLIC_KEY: publicKey } };
    return step && runStep(`${this.name}-${step.name}`, this.args.target, step, options, this.following(after));
  }

  private run(step: Step, run: Run | undefined, after: After): pulumi.Resource {
    return runStep(`${this.name}-${step.name}`, this.args.target, step, { run }, this.following(after));
  }

  private following(after: After): pulumi.CustomResourceOptions {
    return { parent: this, dependsOn: after.filter((resource) => resource !== undefined) };
  }
}

/** Stands in a Host's place, and keeps its steps in the stack just as they last ran. */
export class AwayHost extends pulumi.ComponentResource {
  constructor(
    name: string,
    { plan, target }: { plan: AwayPlan; target: Target },
    opts: pulumi.ComponentResourceOptions,
  ) {
    super(HOST_TYPE, name, {}, opts);
    for (const step of plan.steps) {
      const ignored = { name: step, sources: [], parameters: {}, timeoutSeconds: 1, changesHost: false };
      const options = { run: { revision: "0", hold: "away" }, secretResult: step === "ticket" } as const;
      runStep(`${name}-${step}`, target, ignored, options, { parent: this });
    }
    this.registerOutputs();
  }
}
