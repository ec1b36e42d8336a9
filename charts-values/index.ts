import type { RELEASES } from "../config/namespaces";
import type { Site } from "../config/site";
import { usesHami } from "../config/topology";
import { certManagerValues } from "./cert-manager";
import { ciliumValues } from "./cilium";
import { gpuOperatorValues } from "./gpu-operator";
import { hamiValues } from "./hami";
import { networkOperatorValues } from "./network-operator";
import type { Values } from "./values";

export { certManagerValues, ciliumValues, gpuOperatorValues, hamiValues, networkOperatorValues, type Values };

/** The values of each chart that the site uses. */
export function chartValues(site: Site): Partial<Record<keyof typeof RELEASES, Values>> {
  return {
    ...(site.cilium.enabled && { cilium: ciliumValues(site) }),
    ...(site.gpu.enabled && { gpuOperator: gpuOperatorValues(site) }),
    ...(site.networkOperator.enabled && { networkOperator: networkOperatorValues(site) }),
    ...(usesHami(site) && { hami: hamiValues(site) }),
    ...(site.certManager.enabled && { certManager: certManagerValues(site) }),
  };
}
