import { byKey, type ChartKey, chartsInUse } from "../config/layers";
import type { Site } from "../config/site";
import { certManagerValues } from "./cert-manager";
import { ciliumValues } from "./cilium";
import { gpuOperatorValues } from "./gpu-operator";
import { hamiValues } from "./hami";
import { networkOperatorValues } from "./network-operator";

/** A chart's Helm values. */
export type Values = Record<string, unknown>;

export { certManagerValues, ciliumValues, gpuOperatorValues, hamiValues, networkOperatorValues };

const VALUES: Readonly<Record<ChartKey, (site: Site) => Values>> = {
  cilium: ciliumValues,
  gpuOperator: gpuOperatorValues,
  networkOperator: networkOperatorValues,
  hami: hamiValues,
  certManager: certManagerValues,
};

/** The values of each chart that the site uses. */
export function chartValues(site: Site): Partial<Record<ChartKey, Values>> {
  return byKey(chartsInUse(site), (key) => VALUES[key](site));
}
