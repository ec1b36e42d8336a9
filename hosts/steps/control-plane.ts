import type { Site, SiteNode } from "../../config/site";
import { AUDIT_LOGS, AUDIT_POLICY, certificateNames, controlPlaneComponents } from "../files/control-plane";
import { initFile } from "../files/kubeadm";
import { digestOf, type Step, withNeeds } from "./step";

export function addresses(site: Site, node: SiteNode): Step["parameters"] {
  return { NODE_NAME: node.name, NODE_ADDRESS: node.address, API_ADDRESS: site.cluster.apiAddress };
}

export function controlPlaneStep(site: Site, node: SiteNode): Step {
  const components = controlPlaneComponents(site);
  return {
    name: "control-plane",
    sources: withNeeds("host/control-plane"),
    changesHost: true,
    timeoutSeconds: 3600,
    files: [initFile(site, node), AUDIT_POLICY],
    notes: {
      "restart.kube-apiserver": digestOf([components.apiServer, AUDIT_POLICY.content]),
      "restart.kube-controller-manager": digestOf(components.controllerManager),
      "restart.kube-scheduler": digestOf(components.scheduler),
      certificateNames: digestOf(certificateNames(site)),
      clusterConfiguration: digestOf([components, site.cluster.certificateDays]),
    },
    parameters: {
      ...addresses(site, node),
      VERSION: site.versions.kubernetes,
      IGNORED_PREFLIGHT: site.cluster.ignorePreflightErrors.join(","),
      CERTIFICATE_NAMES: certificateNames(site),
      AUDIT_LOGS,
    },
  };
}

export function stepDownStep(site: Site, node: SiteNode): Step {
  return {
    name: "step-down",
    sources: withNeeds("host/step-down"),
    changesHost: true,
    timeoutSeconds: 480,
    parameters: addresses(site, node),
  };
}

export const SNAPSHOT_STEP: Step = {
  name: "etcd-snapshot",
  sources: withNeeds("cluster/snapshot"),
  changesHost: false,
  timeoutSeconds: 1800,
  parameters: {},
};
