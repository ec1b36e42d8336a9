import { FIXED_FOR_CLUSTER, FIXED_FOR_NODE } from "../../config/changes/costs";
import { timeNodes, timeSources } from "../../config/nodes/time";
import type { Site, SiteNode } from "../../config/site";
import { hostEntries, hostsFileLine, isControlPlane } from "../../config/topology";
import { oncePer } from "../../lib/collections";
import { imageFolder } from "../files/containerd";
import { kubeVipTemplate } from "../files/kube-vip";
import {
  APPARMOR_RESTRICTION,
  kernelModules,
  limits,
  operatorBringsDriver,
  osFiles,
  POD_RESOLV_CONF,
  sysctls,
} from "../files/os";
import { selinuxParameters } from "../files/selinux";
import { backupStep } from "./backup";
import { controlPlaneStep } from "./control-plane";
import { kubeletStep, runtimeStep } from "./programs";
import { digestOf, type Step, withNeeds } from "./step";

/** One for all hosts. Only the list of nodes, which may be long, is kept out of the diff. */
const namesStep = oncePer((site: Site): Step => {
  const { services, nodes, extra } = hostEntries(site);
  return {
    name: "names",
    sources: withNeeds("host/names"),
    changesHost: true,
    timeoutSeconds: 420,
    parameters: { SERVICE_HOSTS: services.map(hostsFileLine), EXTRA_HOSTS: extra.map(hostsFileLine) },
    bulk: { parameters: { NODE_HOSTS: nodes.map(hostsFileLine) } },
  };
});

export function osStep(site: Site, node: SiteNode): Step {
  const sources = timeSources(site, node);
  const clients = timeNodes(site).includes(node) ? [site.network.subnet] : [];
  return {
    name: "os",
    sources: withNeeds("host/os"),
    changesHost: true,
    timeoutSeconds: 900,
    files: osFiles(site, node),
    notes: {
      "restart.time-sync": [...sources.map((server) => `${server} prefer`), ...clients].join(" ") || "-",
      [`newPods.${APPARMOR_RESTRICTION}`]:
        sysctls(site, node).find(([name]) => name.endsWith(APPARMOR_RESTRICTION))?.[1] ?? "-",
    },
    parameters: {
      NODE_NAME: node.name,
      POD_RESOLV_CONF,
      MIRROR_CA: site.mirror.caCertificate ?? "",
      NTP_SERVERS: sources,
      NTP_CLIENTS: clients.join(),
      DATA_DIR: node.dataDir ?? "",
      FIREWALL: site.os.firewall,
      SELINUX_MODE: site.os.selinux,
      ...selinuxParameters(site, node),
      HOLD_PACKAGES: site.os.holdPackages,
      HAS_GPU: node.gpu !== undefined,
      HAS_RDMA: node.rdma !== undefined,
      // A ConnectX may get its driver later, from the Network Operator.
      RDMA_VENDOR: site.rdma.enabled && node.rdma && !operatorBringsDriver(site, node) ? node.rdma.vendor : "",
      IMAGE_FOLDER: imageFolder(site),
      MODULES: kernelModules(node, site),
      SYSCTLS: sysctls(site, node).map(([name, value]) => `${name}=${value}`),
      LIMITS: limits(site).map(([name, floor]) => `${name}>=${floor}`),
    },
  };
}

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
  return Object.fromEntries([
    ...FIXED_FOR_NODE.map((key) => [`nodes[].${key}`, node[key]] as const),
    ...FIXED_FOR_CLUSTER.map((key) => [`cluster.${key}`, site.cluster[key]] as const),
  ]);
}

function resetParameters(site: Site): Step["parameters"] {
  return { API_ADDRESS: site.cluster.apiAddress, POD_CIDR: site.cluster.podCidr };
}

function membershipStep(site: Site, node: SiteNode): Step {
  const controlPlane = isControlPlane(node);
  return {
    name: "membership",
    sources: withNeeds("host/membership"),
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
  return stepsByNode(site)(node);
}

const stepsByNode = oncePer((site: Site) => oncePer((node: SiteNode) => stepsOf(site, node)));

function stepsOf(site: Site, node: SiteNode): ByStep<Step> {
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
  sources: withNeeds("host/kubeconfig"),
  changesHost: true,
  timeoutSeconds: 780,
  parameters: {},
};

export function retireStep(site: Site): Step {
  return {
    name: "retire",
    sources: withNeeds("host/retire"),
    changesHost: true,
    timeoutSeconds: 900,
    parameters: resetParameters(site),
  };
}
