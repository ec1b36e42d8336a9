import type { Site, SiteNode } from "../../config/site";
import { isControlPlane } from "../../config/topology";
import { kubeVipTemplate } from "../files/kube-vip";
import { backupStep } from "./backup";
import { controlPlaneStep } from "./control-plane";
import { namesStep, osStep } from "./os";
import { kubeletStep, runtimeStep } from "./programs";
import { RECORDING, RESETTING, WITH_THE_ADDRESS } from "./sources";
import { digestOf, type Step } from "./step";

/** A step runs on the host in this order; each has a record there. */
export const HOST_STEPS = ["names", "os", "control-plane", "runtime", "kubelet", "membership", "backup"] as const;
export type HostStepName = (typeof HOST_STEPS)[number];

/** A worker has neither of these two. */
type OnControlPlanes = "control-plane" | "backup";
export type ByStep<T> = Readonly<
  Record<Exclude<HostStepName, OnControlPlanes>, T> & Partial<Record<OnControlPlanes, T>>
>;

/** What kubeadm builds into certificates and the cluster's own config, by its key in the stack file. */
export function fixedSettings(site: Site, node: SiteNode): Record<string, string> {
  const { apiAddress, podCidr, serviceCidr, dnsDomain } = site.cluster;
  return {
    "nodes[].name": node.name,
    "nodes[].address": node.address,
    "nodes[].role": node.role,
    "cluster.apiAddress": apiAddress,
    "cluster.podCidr": podCidr,
    "cluster.serviceCidr": serviceCidr,
    "cluster.dnsDomain": dnsDomain,
  };
}

function resetParameters(site: Site): Step["parameters"] {
  return { API_ADDRESS: site.cluster.apiAddress, POD_CIDR: site.cluster.podCidr };
}

function membershipStep(site: Site, node: SiteNode): Step {
  const controlPlane = isControlPlane(node);
  return {
    name: "membership",
    sources: [...WITH_THE_ADDRESS, "lib/reset", "lib/static-pods", "lib/encryption", "host/membership"],
    changesHost: true,
    timeoutSeconds: 1200,
    notes: {
      ...fixedSettings(site, node),
      ...(controlPlane
        ? { "restart.kube-vip": digestOf(kubeVipTemplate(site).content), kubeVip: site.versions.kubeVip }
        : {}),
    },
    parameters: {
      ...resetParameters(site),
      NODE_NAME: node.name,
      NODE_ADDRESS: node.address,
      ROLE: node.role,
    },
  };
}

export function hostSteps(site: Site, node: SiteNode): ByStep<Step> {
  return {
    names: namesStep(site),
    os: osStep(site, node),
    ...(isControlPlane(node) && { "control-plane": controlPlaneStep(site, node) }),
    runtime: runtimeStep(site, node),
    kubelet: kubeletStep(site, node),
    membership: membershipStep(site, node),
    ...(isControlPlane(node) && { backup: backupStep(site) }),
  };
}

export const KUBECONFIG_STEP: Step = {
  name: "kubeconfig",
  sources: [...RECORDING, "lib/api", "host/kubeconfig"],
  changesHost: true,
  timeoutSeconds: 780,
  parameters: {},
};

export function retireStep(site: Site): Step {
  return {
    name: "retire",
    sources: [...RESETTING, "host/retire"],
    changesHost: true,
    timeoutSeconds: 900,
    parameters: resetParameters(site),
  };
}
