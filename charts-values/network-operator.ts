import { switchAt } from "../config/chart-settings";
import { controlPlaneTolerations, TOLERATE_ALL } from "../config/placement";
import type { Site } from "../config/site";
import { connectXNodes } from "../config/topology";
import type { Values } from ".";
import { withOverrides } from "./overrides";

export function networkOperatorValues(site: Site): Values {
  const tolerations = controlPlaneTolerations(site);
  // The driver and the plugin select nodes by Node Feature Discovery's pci-15b3 label. A cluster can have only one
  // NFD, and the GPU Operator's sets that label by itself. This chart's NFD sets it only with the NodeFeatureRule,
  // which the chart would otherwise emit even where its CRD does not exist.
  const ownDiscovery =
    switchAt(site.networkOperator.values, "nfd.enabled") ?? (!site.gpu.enabled && connectXNodes(site).length > 0);
  const ours = {
    nfd: { enabled: ownDiscovery, deployNodeFeatureRules: ownDiscovery },
    ...(ownDiscovery && {
      "node-feature-discovery": { master: { tolerations }, gc: { tolerations }, worker: { tolerations: TOLERATE_ALL } },
    }),
    // NICs are shared through macvlan, and gpuplane does its own draining.
    sriovNetworkOperator: { enabled: false },
    maintenanceOperator: { enabled: false },
    // The admission controller would tie this layer to cert-manager.
    operator: { tolerations, admissionController: { enabled: false } },
  };
  return withOverrides(site, ours, site.networkOperator.values);
}
