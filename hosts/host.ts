import * as pulumi from "@pulumi/pulumi";
import type { Site } from "../config/site";
import { runStep, type Target } from "./command";
import type { HostPlan } from "./plan";
import { ticketStep } from "./steps/cluster";
import { hostSteps } from "./steps/host";
import { resultOf } from "./steps/run";

export interface HostArgs {
  readonly site: Site;
  readonly plan: HostPlan;
  readonly target: Target;
  /** The control plane that lets this host in. */
  readonly operator: Target;
  /** Hosts whose restarts must be over before this one's begin. */
  readonly after: readonly Host[];
}

/** One machine: os, then containerd, then kubelet; and, once `join` is called, its membership. */
export class Host extends pulumi.ComponentResource {
  readonly prepared: pulumi.Resource;

  constructor(
    private readonly name: string,
    private readonly args: HostArgs,
    opts: pulumi.ComponentResourceOptions,
  ) {
    super("gpuplane:index:Host", name, {}, opts);
    const { site, plan, target, after } = args;
    const steps = hostSteps(site, plan.node);
    const run = (step: "os" | "runtime" | "kubelet", dependsOn: pulumi.Resource[]): pulumi.Resource =>
      runStep(`${name}-${step}`, target, steps[step], { run: plan.runs[step] }, { parent: this, dependsOn });

    const os = run("os", []);
    const runtime = run("runtime", [os, ...after.map((host) => host.prepared)]);
    this.prepared = run("kubelet", [runtime]);
  }

  /** The credentials are minted last, so that they are fresh however long the rest has taken. */
  join(after: readonly pulumi.Resource[]): pulumi.Resource {
    const { site, plan, target, operator } = this.args;
    const opts = { parent: this, dependsOn: [this.prepared, ...after] };
    const ticketOptions = { run: plan.runs.ticket, secretResult: true };
    const ticket = runStep(`${this.name}-ticket`, operator, ticketStep(plan.node), ticketOptions, opts);
    const options = {
      run: plan.runs.membership,
      secretParameters: { TICKET: ticket.stdout.apply(resultOf) },
      onDelete: site.cluster.allowDestroy,
    };
    const membership = runStep(`${this.name}-membership`, target, hostSteps(site, plan.node).membership, options, opts);
    this.registerOutputs();
    return membership;
  }
}
