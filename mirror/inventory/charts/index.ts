import { chartValues } from "../../../charts-values";
import { type ChartKey, chartsInUse, LAYERS } from "../../../config/layers";
import type { Site, SiteNode } from "../../../config/site";
import { connectXNodes, isControlPlane, memberNodes } from "../../../config/topology";
import { withV } from "../../../config/versions";
import { mergeOverrides } from "../../../lib/merge";
import type { WantedImage } from "../types";
import type { ChartContents } from "./archive";
import { cilium } from "./cilium";
import { gpuOperator, networkOperator } from "./nvidia";
import { type ChartImage, type ChartRule, ChartValues, IN_THE_CHART } from "./rule";

export const certManager: ChartRule = {
  defaults: (version) => ({ appVersion: version, values: { imageRegistry: "quay.io", imageNamespace: "jetstack" } }),

  images(values) {
    const image = (part: string): ChartImage => {
      const at = (key: string): string => values.text(`${part === "controller" ? "" : `${part}.`}image.${key}`);
      const composed = [
        values.text("imageRegistry"),
        values.text("imageNamespace"),
        at("name") || `cert-manager-${part}`,
      ];
      const name = [at("registry"), ...(at("repository") ? [at("repository")] : composed)].filter(Boolean).join("/");
      const pin = `${at("tag") && `:${at("tag")}`}${at("digest") && `@${at("digest")}`}`;
      return { reference: `${name}${pin || `:${values.chart.appVersion}`}`, on: "control-planes" };
    };
    return [
      image("controller"),
      image("webhook"),
      ...["cainjector", "startupapicheck"].map((part) => values.isOn(`${part}.enabled`, true) && image(part)),
      // Started only for an ACME issuer's HTTP challenges.
      { reference: image("acmesolver").reference, optional: true },
    ];
  },
};

export const hami: ChartRule = {
  defaults(version) {
    const image = { registry: "docker.io", repository: "projecthami/hami" };
    const imageNew = { registry: "docker.io", repository: "liangjw/kube-webhook-certgen", tag: IN_THE_CHART };
    const values = {
      global: { imageTag: withV(version) },
      scheduler: { extender: { image }, patch: { imageNew } },
      devicePlugin: { image, monitor: { image } },
    };
    return { appVersion: version, values };
  },

  images(values) {
    const image = (path: string, on: ChartImage["on"]): ChartImage | false => {
      const repository = values.text(`${path}.repository`);
      const name = [values.text("global.imageRegistry") || values.text(`${path}.registry`), repository];
      const tag = values.text(`${path}.tag`) || values.text("global.imageTag");
      return repository !== "" && { reference: `${name.filter(Boolean).join("/")}:${tag}`, on };
    };
    const plugin = values.isOn("devicePlugin.enabled", true);
    const patches = values.isOn("scheduler.patch.enabled", true) && !values.isOn("scheduler.certManager.enabled");
    return [
      image("scheduler.extender.image", "control-planes"),
      values.isOn("scheduler.kubeScheduler.enabled", true) && image("scheduler.kubeScheduler.image", "control-planes"),
      plugin && image("devicePlugin.image", "gpu-nodes"),
      plugin && image("devicePlugin.monitor.image", "gpu-nodes"),
      patches && image("scheduler.patch.imageNew", undefined),
      values.isOn("mockDevicePlugin.enabled") && image("mockDevicePlugin.image", undefined),
    ];
  },
};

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
    const unresolved = `Its tag is in the chart ${LAYERS[key].name} ${site.versions[key]}, which is not at hand.`;
    return RULES[key].images(values).flatMap((found) => {
      if (!found) return [];
      const { on, ...image } = found;
      const wanted = { ...image, source: `versions.${key}`, nodes: nodesFor(site, on).map(({ name }) => name) };
      return [image.reference.endsWith(`:${IN_THE_CHART}`) ? { ...wanted, unresolved } : wanted];
    });
  });
}
