import * as pulumi from "@pulumi/pulumi";
import type { Site, SiteNode } from "../config/site";
import { isControlPlane } from "../config/topology";
import * as steps from "../hosts/adoption/steps";
import { runStep, type StepOptions, type Target } from "../hosts/command";
import type { Plan } from "../hosts/plan";
import { resultOf } from "../hosts/steps/run";
import type { Step } from "../hosts/steps/step";
import { ADOPTED_ROOT_TYPE } from "../hosts/survey/state";
import type { KeyPair, RootCaArgs } from "./root-ca";

type Resources = readonly pulumi.Resource[];

/** What comes before and between a run's usual steps when it takes a cluster over. On any other run they do nothing. */
export class Adoption {
  readonly saved: Resources;
  private readonly key?: pulumi.Output<string>;

  constructor(
    private readonly site: Site,
    private readonly plan: Plan,
    private readonly targetOf: (node: SiteNode) => Target,
    private readonly parent: pulumi.Resource,
  ) {
    const { adminNode, adoption } = plan;
    this.saved = this.run(steps.BACKUP_STEP.name, adminNode, steps.BACKUP_STEP, []);
    const holder = adoption.keyHolder ?? adminNode;
    const [key] = this.run(steps.SECRETS_KEY_STEP.name, holder, steps.SECRETS_KEY_STEP, this.saved, {
      secretResult: true,
    });
    this.key = key?.stdout.apply(resultOf);
  }

  /** A host's first step. A control plane gets the key for Secrets, which its API server then only reads with. */
  begin(node: SiteNode): Resources {
    const options = this.key && isControlPlane(node) ? { secretParameters: { SECRETS_KEY: this.key } } : {};
    return this.run(`${node.name}-adoption`, node, steps.hostAdoptionStep(node), this.saved, options);
  }

  /** One API server at a time, once all have the key. Returns what the next disruption must wait for. */
  encryptSecrets(allHaveKey: Resources): Resources {
    const { site, plan } = this;
    const turns: pulumi.Resource[] = [];
    for (const { node } of plan.hosts.filter((host) => isControlPlane(host.node)))
      turns.push(...this.run(`${node.name}-encrypt`, node, steps.encryptStep(site, node), [...allHaveKey, ...turns]));
    return this.run(steps.REWRITE_STEP.name, plan.adminNode, steps.REWRITE_STEP, turns);
  }

  /** Makes the resources that hold the cluster's own root, where it had one. */
  rootMaker(): RootCaArgs["adopted"] {
    const { plan } = this;
    const { root } = plan.adoption;
    return (
      root &&
      ((parent): KeyPair => {
        const { certificate, secretName, run } = root;
        // Nothing can depend on a component, so only its child keeps a refused `destroy` from deleting it.
        const record = new pulumi.ComponentResource(ADOPTED_ROOT_TYPE, "adopted-root", { certificate }, { parent });
        const step = steps.rootKeyStep(secretName);
        const { stdout } = runStep(
          step.name,
          this.targetOf(plan.adminNode),
          step,
          { run, secretResult: true },
          { parent: record },
        );
        return {
          certificate,
          key: pulumi.secret(stdout.apply((text) => Buffer.from(resultOf(text), "base64").toString())),
        };
      })
    );
  }

  private run(
    name: string,
    node: SiteNode,
    step: Step,
    after: Resources,
    options: StepOptions = {},
  ): ReturnType<typeof runStep>[] {
    const run = this.plan.adoption.runOf(name);
    const opts = { parent: this.parent, dependsOn: [...after] };
    return run ? [runStep(name, this.targetOf(node), step, { ...options, run }, opts)] : [];
  }
}
