import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { LayerName } from "../config/layers";
import type { Secrets } from "../config/secrets";
import type { Site, SiteNode } from "../config/site";
import type { Target } from "../hosts/command";
import type { Plan } from "../hosts/plan";
import type { HostAccess } from "../hosts/ssh/access";
import { labelsAndTaintsStep, podNetworkStep } from "../hosts/steps/cluster";
import { deleteHooksStep, helmRecordsStep } from "../hosts/steps/layers";
import { DNS_READINESS } from "../hosts/steps/readiness";
import { CLUSTER_TYPE } from "../hosts/survey/state";
import type { UploadScripts } from "../hosts/upload-scripts";
import { appReleases } from "../mirror/inventory/app-releases";
import { Adoption } from "./adoption";
import { settingsRecord, withAppliedLabels } from "./applied";
import { declareApps, type DeclaredApps } from "./apps";
import { backupKeyOf } from "./backup-key";
import { Guard } from "./guard";
import { layerMakers } from "./layers";
import { isFirstOf } from "./layers/base/names";
import { Machines } from "./machines";
import { stackOutputs } from "./outputs";
import { withErrorHook } from "./program/error-hook";
import { rethrowForUser } from "./program/user-error";
import { RootCa } from "./root-ca";

export interface GpuClusterArgs {
  readonly site: Site;
  readonly plan: Plan;
  readonly secrets: Secrets;
  readonly accessTo: (node: SiteNode) => HostAccess;
  readonly uploadScripts: UploadScripts;
  /** The running cluster's, in a preview. */
  readonly previewKubeconfig?: string;
  /** The provider that rendered the charts for the checks. */
  readonly renderer?: pulumi.Resource;
  /** Absent in a preview. */
  readonly onError?: pulumi.ErrorHook;
}

/** Nothing is copied to a host that is leaving or away: by now it may be somebody else's. */
function targetOf(node: SiteNode, { secrets, accessTo, uploadScripts }: GpuClusterArgs): Target {
  return {
    name: node.name,
    access: accessTo(node),
    secrets,
    uploadScripts: node.state === "present" ? uploadScripts : undefined,
  };
}

/** The whole order of operations. An edge is here only where something would break without it. */
export class GpuCluster extends pulumi.ComponentResource {
  readonly kubeconfig: pulumi.Output<string>;
  /** For resources of your own in this cluster. Give them `dependsOn: [cluster]` too. */
  readonly provider: k8s.Provider;
  readonly root: RootCa;
  /** Opens the backups that the hosts take. */
  readonly backupKey: pulumi.Output<string>;
  readonly appOutputs: DeclaredApps["outputs"];
  /** What a program must return: the gpuplane command reads some of these. */
  readonly outputs: Record<string, unknown>;

  constructor(name: string, args: GpuClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    if (!isFirstOf(CLUSTER_TYPE))
      rethrowForUser(new Error("A stack holds one GpuCluster. Give each cluster a stack of its own."));
    const ours = pulumi.mergeOptions(withErrorHook(args.onError), withAppliedLabels(args.plan.objects));
    super(CLUSTER_TYPE, name, {}, pulumi.mergeOptions(opts, ours));
    const { site, plan, secrets } = args;
    const after = (
      ...resources: (pulumi.Resource | undefined)[]
    ): { parent: pulumi.Resource; dependsOn: pulumi.Resource[] } => ({
      parent: this,
      dependsOn: resources.filter((resource) => resource !== undefined),
    });
    const targets = (node: SiteNode): Target => targetOf(node, args);
    const adoption = new Adoption(site, plan, targets, this);
    const authority = { clusterName: site.cluster.name, supplied: secrets, generations: site.certManager.root };
    const root = new RootCa("root-ca", { ...authority, adopted: adoption.rootMaker() }, { parent: this });
    const backupKey = backupKeyOf(secrets.backupKey, this);

    const machines = new Machines(site, plan, targets, this, adoption);
    // A dead etcd member would block both an upgrade and its own successor.
    const lost = machines.remove("lost");
    machines.rollNodes(machines.rollControlPlanes(machines.snapshot(lost)));
    const settled = machines.settleControlPlanes();
    const { ready: api, kubeconfig, provider, shell } = machines.joinControlPlanes(settled, args.previewKubeconfig);
    const nodes = [api, ...machines.joinWorkers(settled)];
    const ofApps = appReleases(site).map(({ release }) => release);
    const helm = shell.run(helmRecordsStep(ofApps), { run: plan.layers.runs["helm-records"] }, after(api));
    const deletedWith = site.cluster.allowDestroy ? api : undefined;
    const options = { parent: this, provider, deletedWith, after: [api] };
    const make = layerMakers(site, plan, { shell, root }, options);

    // Hubble's relay needs DNS, and Cilium looks for the Gateway API only when it starts.
    const [coreDns, gatewayApi] = [make.coreDns(), make.gatewayApi()];
    // Cilium's wait for an agent on every node would not end while nodes keep coming.
    const cilium = make.cilium(helm, coreDns, gatewayApi, ...nodes, ...machines.staged);
    const [lbPools, l2Policy] = [make.lbPools(cilium), make.l2Policy(cilium)];

    const labels = shell.run(labelsAndTaintsStep(site), { run: plan.layers.runs["node-marks"] }, after(...nodes));
    const dns = cilium && shell.waitingAgainOn(plan.layers.runs.coredns).ready("dns", DNS_READINESS, after(cilium));
    const podNetwork = cilium && shell.run(podNetworkStep(site), { run: plan.joins }, after(cilium));

    const gpuOperator = make.gpuOperator(helm, cilium, labels);
    // It relies on the GPU Operator's node feature discovery.
    const networkOperator = make.networkOperator(helm, cilium, labels, gpuOperator);
    const nicClusterPolicy = make.nicClusterPolicy(networkOperator);
    const secondaryNetworks = make.secondaryNetworks(nicClusterPolicy);
    const rdmaPlugin = make.rdmaPlugin(cilium, ...nodes);

    const certManager = make.certManager(helm, cilium, gatewayApi);
    const caIssuer = make.caIssuer(certManager);
    const gateway = make.gateway(caIssuer, lbPools, l2Policy);
    const hami = make.hami(gpuOperator, certManager);

    const layers: Record<LayerName, pulumi.Resource | undefined> = {
      ...{ coreDns, gatewayApi, cilium, lbPools, l2Policy, certManager, caIssuer, gateway },
      ...{ gpuOperator, hami, networkOperator, nicClusterPolicy, secondaryNetworks, rdmaPlugin },
    };
    const backups = machines.scheduleBackups(backupKey.publicKey, [api]);
    const apps = declareApps(site, plan, { shell, helm, nodes: [...nodes, labels], dns, layers, secrets }, options);
    const built = [...backups, root, helm, labels, dns, podNetwork, ...Object.values(layers), ...apps.resources];
    // Last, because the VIP may have to move off a leaving control plane.
    const departures = machines.remove("absent", after(...built).dependsOn);
    const { releases, run } = plan.layers.uninstall;
    const hooks =
      run && shell.run(deleteHooksStep(releases, site.cluster.layerTimeoutSeconds), { run }, after(...built));
    const all = after(...built, ...departures, ...machines.away, hooks);
    const record = settingsRecord(site.settings, { ...all, provider, deletedWith });
    new Guard("guard", { open: site.cluster.allowDestroy }, after(record, backupKey.made, args.renderer));

    this.kubeconfig = kubeconfig;
    this.provider = provider;
    this.root = root;
    this.backupKey = backupKey.privateKey;
    this.appOutputs = apps.outputs;
    this.outputs = stackOutputs(site, this);
    this.registerOutputs();
  }
}
