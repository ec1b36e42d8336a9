import { chartValues } from "../../../charts-values";
import { mergeOverrides } from "../../../config/merge";
import type { Site, SiteNode } from "../../../config/site";
import { connectXNodes, isControlPlane, memberNodes } from "../../../config/topology";
import { CHART_NAMES, type ChartKey, chartsInUse } from "../../layout";
import type { WantedImage } from "../types";
import type { ChartContents } from "./archive";
import { certManager } from "./cert-manager";
import { cilium } from "./cilium";
import { hami } from "./hami";
import { gpuOperator, networkOperator } from "./nvidia";
import { type ChartImage, type ChartRule, ChartValues, IN_THE_CHART } from "./rule";

const RULES: Readonly<Record<ChartKey, ChartRule>> = { cilium, gpuOperator, networkOperator, hami, certManager };

function nodesFor(site: Site, on: ChartImage["on"]): SiteNode[] {
  if (on === "connectx-nodes") return site.rdma.connectXDriver.enabled ? connectXNodes(site) : [];
  const nodes = memberNodes(site);
  if (on === "gpu-nodes") return nodes.filter((node) => node.gpu);
  return on === "control-planes" ? nodes.filter(isControlPlane) : nodes;
}

/** Our values and the site's, over the chart's own. */
export function effectiveValues(site: Site, key: ChartKey, contents: ChartContents = {}): ChartValues {
  const defaults = contents[key] ?? RULES[key].defaults(site.versions[key]);
  return new ChartValues({ ...defaults, values: mergeOverrides(defaults.values, chartValues(site)[key] ?? {}) });
}

/** The images that each chart and its operator start. */
export function chartImages(site: Site, contents: ChartContents): WantedImage[] {
  return chartsInUse(site).flatMap((key) => {
    const values = effectiveValues(site, key, contents);
    const unresolved = `Its tag is in the chart ${CHART_NAMES[key]} ${site.versions[key]}, which is not at hand.`;
    return RULES[key].images(values).flatMap((found) => {
      if (!found) return [];
      const { on, ...image } = found;
      const wanted = { ...image, source: `versions.${key}`, nodes: nodesFor(site, on).map(({ name }) => name) };
      return [image.reference.endsWith(`:${IN_THE_CHART}`) ? { ...wanted, unresolved } : wanted];
    });
  });
}
