import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { timeNodesBefore } from "../config/nodes/time";
import { offlineOrLost } from "../config/placement";
import type { Site, SiteNode } from "../config/site";
import { isControlPlane } from "../config/topology";
import { runStep, type Target } from "../hosts/command";
import { Departure } from "../hosts/departure";
import { AwayHost, Host } from "../hosts/host";
import type { HostPlan, Plan } from "../hosts/plan";
import { SNAPSHOT_STEP } from "../hosts/steps/control-plane";
import { KUBECONFIG_STEP } from "../hosts/steps/host";
import { resultOf } from "../hosts/steps/run";
import { oncePer } from "../lib/collections";
import type { Adoption } from "./adoption";
import { ClusterShell } from "./layers/base/shell";

type Resources = readonly pulumi.Resource[];

/** With no limit, a ticket could expire while its join queues behind hundreds of others. */
const JOINS_AT_ONCE = 32;

export interface ControlPlane {
  readonly kubeconfig: pulumi.Output<string>;
  /** Exists once every control plane has joined. */
  readonly ready: pulumi.Resource;
  readonly provider: k8s.Provider;
  readonly shell: ClusterShell;
}

/** The site's hosts. Making it prepares their OS and stages an upgrade; the methods are called in the order in which they stand. */
export class Machines {
  readonly away: Resources;
  readonly staged: Resources;
  private readonly hosts: readonly Host[];
  private readonly adminNode: Target;
  private readonly configured = new Map<string, pulumi.Resource | undefined>();
  private readonly installed = new Map<string, pulumi.Resource>();

  constructor(
    private readonly site: Site,
    private readonly plan: Plan,
    private readonly targetOf: (node: SiteNode) => Target,
    private readonly parent: pulumi.Resource,
    private readonly adoption: Adoption,
  ) {
    const adminNode = targetOf(plan.adminNode);
    this.adminNode = adminNode;
    const hostFor = oncePer((each: HostPlan): Host => {
      const followed = timeNodesBefore(site, each.node);
      const timeServers = plan.hosts.filter(({ node }) => followed.includes(node)).map(hostFor);
      const args = { site, plan: each, target: targetOf(each.node), adminNode, timeServers };
      return new Host(each.node.name, { ...args, after: adoption.begin(each.node) }, { parent });
    });
    this.hosts = plan.hosts.map(hostFor);
    this.staged = this.hosts.flatMap((host) => host.staged ?? []);
    this.away = plan.away.map(
      (each) => new AwayHost(each.node.name, { plan: each, target: targetOf(each.node) }, { parent }),
    );
  }

  /** One at a time. */
  remove(state: "lost" | "absent", after: Resources = []): Resources {
    const { site, adminNode, parent } = this;
    return this.plan.departures
      .filter(({ node }) => node.state === state)
      .reduce<pulumi.Resource[]>((before, plan) => {
        const args = { site, plan, adminNode, target: this.targetOf(plan.node), after: [...after, ...before] };
        return [...before, new Departure(plan.node.name, args, { parent })];
      }, []);
  }

  /** Once every host has staged its upgrade. A step that this run does not ask for holds nothing up. */
  snapshot(after: Resources): Resources {
    const run = this.plan.roll.snapshot;
    if (!run) return after;
    const dependsOn = [...after, ...this.staged, ...this.adoption.saved];
    return [runStep(SNAPSHOT_STEP.name, this.adminNode, SNAPSHOT_STEP, { run }, { parent: this.parent, dependsOn })];
  }

  /** Those that restart take turns. Returns what every kubelet must wait for: none may be newer than an API server. */
  rollControlPlanes(after: Resources): Resources {
    let last = after;
    for (const host of this.hosts) {
      const { name } = host.plan.node;
      const hasTurn = this.plan.roll.turns.includes(name);
      const step = host.configureControlPlane(hasTurn ? last : after);
      this.configured.set(name, step);
      if (step && hasTurn) last = [step];
    }
    return [...last, ...this.adoption.encryptSecrets([...this.configured.values()].flatMap((step) => step ?? []))];
  }

  /** First installs go side by side, and restarts as the plan chains them. */
  rollNodes(after: Resources): void {
    for (const host of this.hosts) {
      const { node, after: earlier } = host.plan;
      const before = [...after, this.configured.get(node.name), ...earlier.map((name) => this.installed.get(name))];
      this.installed.set(node.name, host.install(before));
    }
  }

  /** The control planes that are members, or the one that runs init. One at a time, since kube-vip may be replaced. */
  settleControlPlanes(): Resources {
    const { memberControlPlanes, drained } = this.plan;
    // A member's API is ready only with a quorum, which may wait for another member's kubelet to be repaired.
    const start = [...memberControlPlanes, ...drained].flatMap((name) => this.installed.get(name) ?? []);
    return this.hosts
      .filter(({ plan }) => isControlPlane(plan.node) && !plan.joins)
      .reduce((before, host) => [this.join(host, before)], start);
  }

  /**
   * The others, side by side. etcd itself takes one learner at a time, and none while a voter is out of reach.
   * Tickets come first and in turn: each may remove a dead member, and all share one upload of the certificates.
   */
  joinControlPlanes(after: Resources, previewKubeconfig?: string): ControlPlane {
    const { parent, plan, adminNode } = this;
    const joining = this.hosts.filter((host) => isControlPlane(host.plan.node) && host.plan.joins);
    let last = [...after, ...joining.flatMap((host) => this.installed.get(host.plan.node.name) ?? [])];
    const tickets = joining.map((host) => {
      const ticket = host.ticket(last);
      last = [ticket];
      return { host, ticket };
    });
    const dependsOn = [...after, ...tickets.map(({ host, ticket }) => host.join(ticket, last))];
    const options = { run: plan.kubeconfig, secretResult: true };
    const ready = runStep("kubeconfig", adminNode, KUBECONFIG_STEP, options, { parent, dependsOn });
    const kubeconfig = pulumi.secret(ready.stdout.apply(resultOf));
    const provider = new k8s.Provider(
      "cluster",
      {
        // A preview does not know the result of a step that will run. Without one the provider is not asked, and every
        // replacement shows as an update.
        kubeconfig: previewKubeconfig ? pulumi.secret(previewKubeconfig) : kubeconfig,
        // Constant, or a kubeconfig that is not yet known in a preview would replace everything in the cluster.
        clusterIdentifier: "gpuplane",
        upsertExistingObjects: true,
        enableConfigMapMutable: true,
        enableSecretMutable: true,
      },
      { parent, dependsOn: [ready] },
    );
    const settings = {
      readySeconds: this.site.cluster.layerTimeoutSeconds,
      unsurveyed: Boolean(plan.kubeconfig.hold),
      offlineOrLost: offlineOrLost(this.site),
    };
    return { kubeconfig, ready, provider, shell: new ClusterShell(adminNode, settings) };
  }

  joinWorkers(after: Resources): Resources {
    const joined: pulumi.Resource[] = [];
    for (const host of this.hosts.filter(({ plan }) => !isControlPlane(plan.node))) {
      const ahead = joined.at(-JOINS_AT_ONCE);
      joined.push(this.join(host, ahead ? [ahead] : after));
    }
    return joined;
  }

  scheduleBackups(publicKey: pulumi.Output<string>, after: Resources): Resources {
    return this.hosts.flatMap((host) => host.scheduleBackups(publicKey, after) ?? []);
  }

  private join(host: Host, after: Resources): pulumi.Resource {
    return host.join(host.ticket([this.installed.get(host.plan.node.name), ...after]));
  }
}
