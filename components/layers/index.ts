import type * as pulumi from "@pulumi/pulumi";
import { chartValues } from "../../charts-values";
import { CA_SECRET } from "../../config/issuer";
import { awayNodes } from "../../config/placement";
import type { Site } from "../../config/site";
import { gpuNodes } from "../../config/topology";
import type { Plan } from "../../hosts/plan";
import { gatewayApiDownloads } from "../../hosts/steps/mirror";
import { UNOBSERVED_INTERFACE } from "../../manifests";
import * as settingsOf from "../../manifests/settings";
import { cachedChartPath } from "../../mirror/charts";
import type { ChartKey } from "../../mirror/layout";
import type { Chart, Layer, LayerOptions } from "../parts/layer";
import type { ClusterShell } from "../parts/shell";
import type { RootCa } from "../root-ca";
import { CaIssuer } from "./https/ca-issuer";
import { CertManager } from "./https/cert-manager";
import { Cilium } from "./network/cilium";
import { CoreDns } from "./network/coredns";
import { GatewayApi } from "./network/gateway-api";
import { GpuOperator } from "./gpu/gpu-operator";
import { Hami } from "./gpu/hami";
import { L2Policy } from "./network/l2-policy";
import { LbPools } from "./network/lb-pools";
import { NetworkOperator } from "./gpu/network-operator";
import { NicClusterPolicy } from "./gpu/nic-cluster-policy";
import { RdmaPlugin } from "./gpu/rdma-plugin";
import { SecondaryNetworks } from "./gpu/secondary-networks";
import { SharedGateway } from "./https/shared-gateway";

/** Makes a layer once the given resources work, or nothing where the layer is off. */
export type LayerMaker = (...after: (pulumi.Resource | undefined)[]) => Layer | undefined;

export type LayerName =
  | "coreDns"
  | "gatewayApi"
  | "cilium"
  | "lbPools"
  | "l2Policy"
  | "gpuOperator"
  | "hami"
  | "networkOperator"
  | "nicClusterPolicy"
  | "secondaryNetworks"
  | "rdmaPlugin"
  | "certManager"
  | "caIssuer"
  | "gateway";

/** Cuts each layer's own arguments out of the site and the plan. The order is GpuCluster's. */
export function layerMakers(
  site: Site,
  plan: Plan,
  { shell, root }: { shell: ClusterShell; root: RootCa },
  opts: LayerOptions,
): Record<LayerName, LayerMaker> {
  const { runs, adopt, keptInterfaces } = plan.layers;
  const values = chartValues(site);
  const gpus = { gpuNodes: gpuNodes(site).map((node) => node.name), canary: site.gpu.canary };
  const rootCertificate = root.certificate;

  const maker =
    <Args>(
      Kind: new (name: string, args: Args, opts: LayerOptions) => Layer,
      name: string,
      args: Args | false | undefined,
    ): LayerMaker =>
    (...after) =>
      args ? new Kind(name, args, { ...opts, after: [...(opts.after ?? []), ...after] }) : undefined;
  const withSettings = <T>(settings: T | undefined): { shell: ClusterShell; settings: T } | undefined =>
    settings && { shell, settings };
  const withChart = (key: ChartKey): { shell: ClusterShell; chart: Chart } | undefined =>
    values[key] && {
      shell,
      chart: { path: cachedChartPath(site, key), values: values[key], adopt: adopt.includes(key) },
    };

  const coreDns = settingsOf.coreDnsSettings(site);
  const l2 = settingsOf.l2PolicySettings(site, plan.interfaces ?? [UNOBSERVED_INTERFACE], keptInterfaces);
  const [rdma, nicPolicy] = [settingsOf.rdmaPluginSettings(site), settingsOf.nicClusterPolicySettings(site)];
  const onNodes = { shell: shell.waitingAgainOn(plan.joins) };
  const admission = settingsOf.hamiAdmissionSettings(site);
  const [cilium, gpuOperator, hami] = [withChart("cilium"), withChart("gpuOperator"), withChart("hami")];
  const crds = { shell, downloads: gatewayApiDownloads(site), run: runs["gateway-api"] };
  const issuer = {
    shell,
    rootCertificate,
    trustBundle: root.trustBundle,
    signer: root.signer,
    run: runs[CA_SECRET.name],
    adoptKey: runs["issuer-key"],
  };
  const plugin = { mode: site.gpu.mode, awayNodes: awayNodes(site), run: runs["gpu-plugin"] };
  const certManager = withChart("certManager");
  const gateway = { shell, rootCertificate, rootIdentity: root.identity, podSecurity: site.podSecurity.gateway };
  const interfacesUnknown = !plan.interfaces && site.l2.interfaces.length === 0;

  return {
    coreDns: maker(CoreDns, "coredns", coreDns && { settings: coreDns, run: runs.coredns }),
    gatewayApi: maker(GatewayApi, "gateway-api", site.gatewayApi.enabled && crds),
    cilium: maker(Cilium, "cilium", cilium && { ...cilium, gatewayApi: site.gatewayApi.enabled }),
    lbPools: maker(LbPools, "lb-pools", withSettings(settingsOf.lbPoolsSettings(site))),
    l2Policy: maker(L2Policy, "l2-policy", l2 && { settings: l2, interfacesUnknown }),
    gpuOperator: maker(GpuOperator, "gpu-operator", gpuOperator && { ...gpuOperator, ...onNodes, ...gpus, ...plugin }),
    hami: maker(Hami, "hami", hami && admission && { ...hami, ...onNodes, ...gpus, admission }),
    networkOperator: maker(NetworkOperator, "network-operator", withChart("networkOperator")),
    nicClusterPolicy: maker(NicClusterPolicy, "nic-cluster-policy", nicPolicy && { ...onNodes, settings: nicPolicy }),
    secondaryNetworks: maker(
      SecondaryNetworks,
      "secondary-networks",
      withSettings(settingsOf.secondaryNetworksSettings(site)),
    ),
    rdmaPlugin: maker(RdmaPlugin, "rdma-plugin", rdma && { ...onNodes, settings: rdma }),
    certManager: maker(
      CertManager,
      "cert-manager",
      certManager && { ...certManager, podSecurity: site.podSecurity.certManager },
    ),
    caIssuer: maker(CaIssuer, "ca-issuer", site.certManager.enabled && issuer),
    gateway: maker(
      SharedGateway,
      "gateway",
      site.gateway && { ...gateway, settings: site.gateway, announced: site.l2.enabled },
    ),
  };
}
