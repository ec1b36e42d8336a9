import type * as pulumi from "@pulumi/pulumi";
import { chartValues } from "../../charts-values";
import { CA_SECRET } from "../../config/issuer";
import { type ChartKey, type LayerName, LAYERS } from "../../config/layers";
import { offlineOrLost } from "../../config/placement";
import type { Site } from "../../config/site";
import { gpuModes, gpuNodes, mixedGpus } from "../../config/topology";
import type { Plan } from "../../hosts/plan";
import { gatewayApiDownloads } from "../../hosts/steps/mirror";
import { objectId } from "../../hosts/survey/objects";
import { UNOBSERVED_INTERFACE } from "../../manifests";
import { HOSTNAME_POLICY } from "../../manifests/hostname-admission";
import { ISSUER_POLICY } from "../../manifests/issuer-admission";
import * as settingsOf from "../../manifests/settings";
import { cachedChartPath } from "../../mirror/charts";
import type { RootCa } from "../root-ca";
import type { Chart, Layer, LayerOptions } from "./base/layer";
import type { ClusterShell } from "./base/shell";
import { CaIssuer, CertManager } from "./cert-manager";
import { Cilium } from "./cilium";
import { CoreDns } from "./coredns";
import { GatewayApi, SharedGateway } from "./gateway";
import { GpuOperator } from "./gpu-operator";
import { Hami } from "./hami";
import { L2Policy, LbPools } from "./load-balancer";
import { NetworkOperator, NicClusterPolicy, SecondaryNetworks } from "./network-operator";
import { RdmaPlugin } from "./rdma-plugin";

export * from "./gpu-operator";
export * from "./hami";
export * from "./network-operator";
export * from "./rdma-plugin";
export * from "./cert-manager";
export * from "./gateway";
export * from "./cilium";
export * from "./coredns";
export * from "./load-balancer";

/** Makes a layer once the given resources work, or nothing where the layer is off. */
export type LayerMaker = (...after: (pulumi.Resource | undefined)[]) => Layer | undefined;

/** Cuts each layer's own arguments out of the site and the plan. The order is GpuCluster's. */
export function layerMakers(
  site: Site,
  plan: Plan,
  { shell, root }: { shell: ClusterShell; root: RootCa },
  opts: LayerOptions,
): Record<LayerName, LayerMaker> {
  const { runs, adopt, releaseRevisions, keptInterfaces } = plan.layers;
  const values = chartValues(site);
  const gpus = { gpuNodes: gpuNodes(site).map((node) => node.name), canary: site.gpu.canary };
  const rootCertificate = root.certificate;

  const maker =
    <Args>(
      Kind: new (name: string, args: Args, opts: LayerOptions) => Layer,
      layer: LayerName,
      args: Args | false | undefined,
    ): LayerMaker =>
    (...after) =>
      args ? new Kind(LAYERS[layer].name, args, { ...opts, after: [...(opts.after ?? []), ...after] }) : undefined;
  const withSettings = <T>(settings: T | undefined): { shell: ClusterShell; settings: T } | undefined =>
    settings && { shell, settings };
  const withChart = (key: ChartKey): { shell: ClusterShell; chart: Chart } | undefined =>
    values[key] && {
      shell,
      chart: {
        path: cachedChartPath(site, key),
        values: values[key],
        adopt: adopt.includes(key),
        revision: releaseRevisions[LAYERS[key].name],
      },
    };

  const coreDns = settingsOf.coreDnsSettings(site);
  const [pools, { names }] = [settingsOf.lbPoolsSettings(site), plan.adoption];
  const l2 = settingsOf.l2PolicySettings(site, plan.interfaces ?? [UNOBSERVED_INTERFACE], keptInterfaces);
  const [rdma, nicPolicy] = [settingsOf.rdmaPluginSettings(site), settingsOf.nicClusterPolicySettings(site)];
  const onNodes = { shell: shell.waitingAgainOn(plan.joins) };
  // The API server loads a policy a moment after it is written, and until then judges by the one that was repaired.
  const behindPolicy = (name: string): ClusterShell =>
    shell.waitingAgainOn({ revision: plan.objects.revisions[objectId("ValidatingAdmissionPolicy", { name })] ?? "0" });
  const admission = settingsOf.hamiAdmissionSettings(site);
  const [cilium, gpuOperator, hami] = [withChart("cilium"), withChart("gpuOperator"), withChart("hami")];
  const crds = { shell, downloads: gatewayApiDownloads(site), run: runs["gateway-api"] };
  const issuer = {
    shell: behindPolicy(ISSUER_POLICY),
    rootCertificate,
    trustBundle: root.trustBundle,
    signer: root.signer,
    admission: settingsOf.issuerAdmissionSettings(site),
    run: runs[CA_SECRET.name],
    adoptKey: runs["issuer-key"],
  };
  const mode = mixedGpus(site) ?? gpuModes(site)[0] ?? site.gpu.mode;
  const operatorChart = gpuOperator?.chart;
  const plugin = { mode, offlineOrLost: offlineOrLost(site), run: runs["gpu-plugin"] };
  const certManager = withChart("certManager");
  const gateway = {
    shell: behindPolicy(HOSTNAME_POLICY),
    admission: settingsOf.hostnameAdmissionSettings(site),
    rootCertificate,
    rootIdentity: root.identity,
    podSecurity: site.podSecurity.gateway,
  };
  const interfacesUnknown = !plan.interfaces && site.l2.interfaces.length === 0;

  return {
    coreDns: maker(CoreDns, "coreDns", coreDns && { settings: coreDns, run: runs.coredns }),
    gatewayApi: maker(GatewayApi, "gatewayApi", site.gatewayApi.enabled && crds),
    cilium: maker(Cilium, "cilium", cilium && { ...cilium, gatewayApi: site.gatewayApi.enabled }),
    lbPools: maker(LbPools, "lbPools", pools && { shell, settings: pools, names }),
    l2Policy: maker(L2Policy, "l2Policy", l2 && { settings: l2, interfacesUnknown, names }),
    gpuOperator: maker(GpuOperator, "gpuOperator", gpuOperator && { ...gpuOperator, ...onNodes, ...gpus, ...plugin }),
    hami: maker(Hami, "hami", hami && admission && { ...hami, ...onNodes, ...gpus, admission, operatorChart }),
    networkOperator: maker(NetworkOperator, "networkOperator", withChart("networkOperator")),
    nicClusterPolicy: maker(NicClusterPolicy, "nicClusterPolicy", nicPolicy && { ...onNodes, settings: nicPolicy }),
    secondaryNetworks: maker(
      SecondaryNetworks,
      "secondaryNetworks",
      withSettings(settingsOf.secondaryNetworksSettings(site)),
    ),
    rdmaPlugin: maker(RdmaPlugin, "rdmaPlugin", rdma && { ...onNodes, settings: rdma }),
    certManager: maker(
      CertManager,
      "certManager",
      certManager && { ...certManager, podSecurity: site.podSecurity.certManager },
    ),
    caIssuer: maker(CaIssuer, "caIssuer", site.certManager.enabled && issuer),
    gateway: maker(
      SharedGateway,
      "gateway",
      site.gateway && { ...gateway, settings: site.gateway, announced: site.l2.enabled },
    ),
  };
}
