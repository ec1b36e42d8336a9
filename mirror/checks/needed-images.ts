import type { Overrides, Registry, Site, SiteNode } from "../../config/site";
import { controlPlanes, gpuNodes } from "../../config/topology";
import { type VersionKey, withV } from "../../config/versions";
import { type ChartKey, chartsInUse, kubeVipImage, pauseImage } from "../layout";

export interface NeededImage {
  readonly reference: string;
  readonly registry: Registry;
  readonly name: string;
  readonly tag: string;
  readonly versionKey: VersionKey;
  /** Where it may run. */
  readonly nodes: readonly string[];
}

interface MainImage {
  readonly name: string;
  /** Values that, when set, make the chart use another image. */
  readonly overriddenBy: RegExp;
}

const MAIN_IMAGES: Record<ChartKey, MainImage> = {
  cilium: { name: "quay.io/cilium/cilium", overriddenBy: /^image\.(repository|tag|digest|override)$/ },
  gpuOperator: {
    name: "nvcr.io/nvidia/gpu-operator",
    overriddenBy: /^(operator|validator)\.(repository|image|version)$/,
  },
  networkOperator: {
    name: "nvcr.io/nvidia/cloud-native/network-operator",
    overriddenBy: /^operator\.(repository|image|tag)$/,
  },
  hami: {
    name: "docker.io/projecthami/hami",
    overriddenBy:
      /^(global\.image(Registry|Tag)|(devicePlugin|scheduler\.extender)\.image\.(registry|repository|tag))$/,
  },
  certManager: {
    name: "quay.io/jetstack/cert-manager-controller",
    overriddenBy: /^(image(Registry|Namespace)|image\.(registry|repository|name|tag|digest))$/,
  },
};

function chartValues(site: Site, chart: ChartKey): Overrides {
  if (chart === "gpuOperator") return site.gpu.operator.values;
  return chart === "hami" ? site.gpu.hami.values : site[chart].values;
}

/** Every scalar under `value`, with its dotted path. */
function leaves(value: unknown, path: readonly string[] = []): [path: string, value: unknown][] {
  if (typeof value !== "object" || value === null) return [[path.join("."), value]];
  return Object.entries(value).flatMap(([key, inner]) => leaves(inner, [...path, key]));
}

/** The images whose names follow from `versions` alone, the pause image first. */
export function neededImages(site: Site): [NeededImage, ...NeededImage[]] {
  const { versions } = site;
  const charts = chartsInUse(site).filter((chart) =>
    leaves(chartValues(site, chart)).every(([path]) => !MAIN_IMAGES[chart].overriddenBy.test(path)),
  );
  return [
    image(pauseImage(versions), "kubernetes", site.nodes),
    ...["apiserver", "controller-manager", "scheduler"].map((part) =>
      image(`registry.k8s.io/kube-${part}:${versions.kubernetes}`, "kubernetes", controlPlanes(site)),
    ),
    image(kubeVipImage(versions), "kubeVip", controlPlanes(site)),
    ...charts.map((chart) => {
      const nodes = chart === "gpuOperator" || chart === "hami" ? gpuNodes(site) : site.nodes;
      return image(`${MAIN_IMAGES[chart].name}:${withV(versions[chart])}`, chart, nodes);
    }),
  ];
}

function image(reference: string, versionKey: VersionKey, nodes: readonly SiteNode[]): NeededImage {
  const [, registry, name = "", tag = ""] = /^([^/]+)\/(.+):(.+)$/.exec(reference) ?? [];
  return { reference, registry: registry as Registry, name, tag, versionKey, nodes: nodes.map((node) => node.name) };
}
