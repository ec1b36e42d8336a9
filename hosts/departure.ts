import * as pulumi from "@pulumi/pulumi";
import type { Site } from "../config/site";
import { runStep, type Target } from "./command";
import type { DeparturePlan } from "./plan";
import { forgetNodeStep, releaseNodeStep } from "./steps/cluster";
import { stepDownStep } from "./steps/control-plane";
import { retireStep } from "./steps/host";

export interface DepartureArgs {
  readonly site: Site;
  readonly plan: DeparturePlan;
  readonly target: Target;
  readonly adminNode: Target;
  readonly after: readonly pulumi.Resource[];
}

/** A node that leaves: drained and out of etcd, then reset, then forgotten. A lost one is neither drained nor reset. */
export class Departure extends pulumi.ComponentResource {
  constructor(
    name: string,
    { site, plan, target, adminNode, after }: DepartureArgs,
    opts: pulumi.ComponentResourceOptions,
  ) {
    super("gpuplane:index:Departure", name, {}, opts);
    const { node, release: run } = plan;
    const following = (...dependsOn: pulumi.Resource[]): pulumi.ResourceOptions => ({ parent: this, dependsOn });

    const start = plan.stepDown
      ? [runStep(`${name}-step-down`, target, stepDownStep(site, node), { run: plan.stepDown }, following(...after))]
      : after;
    const release = runStep(`${name}-release`, adminNode, releaseNodeStep(site, node), { run }, following(...start));
    // Even a step that does nothing has to connect, and a host that has left may be switched off.
    const reset = plan.reset
      ? runStep(`${name}-reset`, target, retireStep(site), { run: plan.reset }, following(release))
      : release;
    runStep(`${name}-forget`, adminNode, forgetNodeStep(node), { run }, following(reset));
    this.registerOutputs();
  }
}
