import type { Site } from "../config/site";
import { mixedGpus } from "../config/topology";
import { appManifests } from "./apps";
import { coreDnsConfigMap } from "./coredns";
import { caIssuer, gateway } from "./gateway";
import { hamiAdmission } from "./hami-admission";
import { hostnameAdmission } from "./hostname-admission";
import { issuerAdmission } from "./issuer-admission";
import { l2Policy, lbPools } from "./load-balancer";
import { nvidiaPluginAdmission } from "./mixed-gpus";
import { nicClusterPolicy, secondaryNetworks } from "./network-operator";
import type { KubernetesObject } from "./object";
import { rdmaPlugin } from "./rdma-plugin";
import * as settings from "./settings";
import { teamManifests } from "./teams";

export type { KubernetesObject };

/** Shown in place of the interfaces, which only the hosts know. */
export const UNOBSERVED_INTERFACE = "<the interface that holds each node's address>";

function build<T>(from: T | undefined, make: (from: T) => KubernetesObject | KubernetesObject[]): KubernetesObject[] {
  return from === undefined ? [] : [make(from)].flat();
}

/** The objects of each layer that is on, as far as the stack file alone decides them. */
export function layerManifests(site: Site): Record<string, KubernetesObject[]> {
  const layers = {
    coredns: build(settings.coreDnsSettings(site), coreDnsConfigMap),
    "lb-pools": build(settings.lbPoolsSettings(site), lbPools),
    "l2-policy": build(settings.l2PolicySettings(site, [UNOBSERVED_INTERFACE]), l2Policy),
    "nic-cluster-policy": build(settings.nicClusterPolicySettings(site), nicClusterPolicy),
    "secondary-networks": build(settings.secondaryNetworksSettings(site), secondaryNetworks),
    "rdma-plugin": build(settings.rdmaPluginSettings(site), rdmaPlugin),
    "hami-admission": build(settings.hamiAdmissionSettings(site), hamiAdmission),
    "nvidia-plugin-admission": build(mixedGpus(site), nvidiaPluginAdmission),
    "issuer-admission": build(settings.issuerAdmissionSettings(site), issuerAdmission),
    "ca-issuer": site.certManager.enabled ? [caIssuer()] : [],
    "hostname-admission": build(settings.hostnameAdmissionSettings(site), hostnameAdmission),
    gateway: build(settings.gatewaySettings(site), gateway),
    ...teamManifests(site),
    ...appManifests(site),
  };
  return Object.fromEntries(Object.entries(layers).filter(([, objects]) => objects.length > 0));
}
