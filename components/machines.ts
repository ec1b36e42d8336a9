import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { Site, SiteNode } from "../config/site";
import { isControlPlane } from "../config/topology";
import { runStep, type Target } from "../hosts/command";
import { Departure } from "../hosts/departure";
import { Host } from "../hosts/host";
import type { Plan } from "../hosts/plan";
import { KUBECONFIG_STEP } from "../hosts/steps/host";
import { resultOf } from "../hosts/steps/run";
import { ClusterShell } from "./parts/shell";

export interface ControlPlane {
  readonly kubeconfig: pulumi.Output<string>;
  /** Exists once every control plane has joined. */
  readonly ready: pulumi.Resource;
  readonly provider: k8s.Provider;
  readonly shell: ClusterShell;
}

/** The site's hosts. Making it prepares them all; the methods join them. */
export class Machines {
  private readonly hosts = new Map<SiteNode, Host>();
  private readonly operator: Target;

  constructor(
    private readonly site: Site,
    private readonly plan: Plan,
    private readonly targetOf: (node: SiteNode) => Target,
    private readonly parent: pulumi.Resource,
  ) {
    this.operator = targetOf(plan.operator);
    for (const hostPlan of plan.hosts) {
      const { node } = hostPlan;
      const after = [...this.hosts].filter(([other]) => hostPlan.after.includes(other.name)).map(([, host]) => host);
      const args = { site, plan: hostPlan, target: targetOf(node), operator: this.operator, after };
      this.hosts.set(node, new Host(node.name, args, { parent }));
    }
  }

  /** One at a time: etcd takes one new member at a time. */
  joinControlPlanes(): ControlPlane {
    const { parent, plan, operator } = this;
    const planes = [...this.hosts].filter(([node]) => isControlPlane(node)).map(([, host]) => host);
    // A member's API is ready only with a quorum, which may wait for another member's kubelet to be mended.
    const members = [...this.hosts].filter(([node]) => plan.memberControlPlanes.includes(node.name));
    const start = members.map(([, host]) => host.prepared);
    const dependsOn = planes.reduce((before, host) => [host.join(before)], start);
    const options = { run: plan.kubeconfig, secretResult: true };
    const ready = runStep("kubeconfig", operator, KUBECONFIG_STEP, options, { parent, dependsOn });
    const kubeconfig = pulumi.secret(ready.stdout.apply(resultOf));
    const provider = new k8s.Provider(
      "cluster",
      {
        kubeconfig,
        // Constant, or a kubeconfig that is not yet known in a preview would replace everything in the cluster.
        clusterIdentifier: "gpuplane",
        upsertExistingObjects: true,
        enableConfigMapMutable: true,
        enableSecretMutable: true,
      },
      { parent },
    );
    const settings = { readySeconds: this.site.cluster.layerTimeoutSeconds, unsurveyed: Boolean(plan.kubeconfig.hold) };
    return { kubeconfig, ready, provider, shell: new ClusterShell(operator, settings) };
  }

  joinWorkers(after: readonly pulumi.Resource[]): pulumi.Resource[] {
    return [...this.hosts].filter(([node]) => !isControlPlane(node)).map(([, host]) => host.join(after));
  }

  /** One at a time. */
  retireLeavers(after: readonly pulumi.Resource[]): pulumi.Resource[] {
    const { site, operator, parent } = this;
    return this.plan.departures.reduce<pulumi.Resource[]>((before, plan) => {
      const args = { site, plan, operator, target: this.targetOf(plan.node), after: [...after, ...before] };
      return [...before, new Departure(plan.node.name, args, { parent })];
    }, []);
  }
}
