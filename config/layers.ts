// What each layer is. The order in which they are made is GpuCluster's.
import { type GpuMode, modesAmong } from "./gpu-modes";
import type { Site } from "./site";

interface ChartRow {
  /** As it stands in a sentence. */
  readonly title: string;
  /** The stack file's section with its `values` and `rollBackFrom`. */
  readonly settings: readonly string[];
  readonly repository: string;
  /** The folder in the repository that holds the archives. */
  readonly folder: string;
  /** The default, spelt as its project tags it. */
  readonly version: string;
  /** The release lines that are known to work with our values. */
  readonly supported: string;
  /** For the reference of the stack file. */
  readonly note?: string;
  /** The release lines that an upgrade may not skip, from the project's upgrade guide. NVIDIA's go by year and month. */
  readonly upgradesThrough?: "every minor" | readonly string[];
}

interface LayerRow {
  /** Of its component, and of its chart and release. */
  readonly name: string;
  /** The stack file's section that turns it on. */
  readonly section: string;
  readonly gpuMode?: "hami";
  readonly namespace?: string;
  readonly chart?: ChartRow;
}

const NVIDIA = { repository: "https://helm.ngc.nvidia.com/nvidia", folder: "/charts" };

export const LAYERS = {
  coreDns: { name: "coredns", section: "coreDns" },
  gatewayApi: { name: "gateway-api", section: "gatewayApi" },
  cilium: {
    name: "cilium",
    section: "cilium",
    namespace: "kube-system",
    chart: {
      title: "Cilium",
      settings: ["cilium"],
      repository: "https://helm.cilium.io",
      folder: "",
      version: "1.20.1",
      supported: "1.18 - 1.20",
      note: "With `gatewayApi` on, from 1.20.1.",
      upgradesThrough: "every minor",
    },
  },
  lbPools: { name: "lb-pools", section: "loadBalancer" },
  l2Policy: { name: "l2-policy", section: "l2" },
  gpuOperator: {
    name: "gpu-operator",
    section: "gpu",
    namespace: "gpu-operator",
    chart: {
      title: "the GPU Operator",
      settings: ["gpu", "operator"],
      ...NVIDIA,
      version: "v26.7.0",
      supported: "25.10 - 26.7",
      upgradesThrough: ["25.3", "25.10", "26.3", "26.7"],
    },
  },
  networkOperator: {
    name: "network-operator",
    section: "networkOperator",
    namespace: "nvidia-network-operator",
    chart: {
      title: "the Network Operator",
      settings: ["networkOperator"],
      ...NVIDIA,
      version: "26.7.0",
      supported: "25.7 - 26.7",
      note: "The RDMA plugin's image follows it.",
      upgradesThrough: ["25.7", "25.10", "26.1", "26.4", "26.7"],
    },
  },
  nicClusterPolicy: { name: "nic-cluster-policy", section: "networkOperator" },
  secondaryNetworks: { name: "secondary-networks", section: "networkOperator" },
  rdmaPlugin: { name: "rdma-plugin", section: "rdma", namespace: "rdma-system" },
  hami: {
    name: "hami",
    section: "gpu",
    gpuMode: "hami",
    namespace: "hami-system",
    chart: {
      title: "HAMi",
      settings: ["gpu", "hami"],
      repository: "https://project-hami.github.io/HAMi",
      folder: "/charts",
      version: "2.10.0",
      supported: "2.8 - 2.10",
    },
  },
  certManager: {
    name: "cert-manager",
    section: "certManager",
    namespace: "cert-manager",
    chart: {
      title: "cert-manager",
      settings: ["certManager"],
      repository: "https://charts.jetstack.io",
      folder: "/charts",
      version: "v1.21.1",
      // Earlier ones reject our settings.
      supported: "1.21",
      upgradesThrough: "every minor",
    },
  },
  caIssuer: { name: "ca-issuer", section: "certManager" },
  gateway: { name: "gateway", section: "gateway", namespace: "gateway-system" },
} as const satisfies Record<string, LayerRow>;

export type LayerName = keyof typeof LAYERS;
/** What the stack file calls a layer: a section with `enabled`. */
export type LayerKey = (typeof LAYERS)[LayerName]["section"];
type Having<Field> = { [Name in LayerName]: Field extends keyof (typeof LAYERS)[Name] ? Name : never }[LayerName];
export type ChartKey = Having<"chart">;

export const LAYER_NAMES = Object.keys(LAYERS) as LayerName[];
export const LAYER_KEYS = [...new Set(LAYER_NAMES.map((name) => LAYERS[name].section))];
export const CHART_KEYS = LAYER_NAMES.filter((name): name is ChartKey => "chart" in LAYERS[name]);

export function byKey<Key extends string, T>(keys: readonly Key[], valueOf: (key: Key) => T): Record<Key, T> {
  return Object.fromEntries(keys.map((key) => [key, valueOf(key)])) as Record<Key, T>;
}

export const CHARTS = byKey(CHART_KEYS, (key): ChartRow => LAYERS[key].chart);
export const RELEASES = byKey(CHART_KEYS, (key) => ({ name: LAYERS[key].name, namespace: LAYERS[key].namespace }));
export const NAMESPACES = byKey(
  LAYER_NAMES.filter((name): name is Having<"namespace"> => "namespace" in LAYERS[name]),
  (name) => LAYERS[name].namespace,
);

/** Pods here must start while HAMi is down, since HAMi itself needs them. */
export const INFRASTRUCTURE_NAMESPACES = [...new Set(Object.values(NAMESPACES))].sort();

/** As `layersOn` gives them for a stack file that is not yet a site. */
export function layersOf(site: Site): Record<LayerKey, boolean> {
  return byKey(LAYER_KEYS, (key) => {
    const settings = site[key];
    return settings !== undefined && (!("enabled" in settings) || settings.enabled);
  });
}

export function isOn(name: LayerName, on: Record<LayerKey, boolean>, gpuModes: readonly GpuMode[]): boolean {
  const row: LayerRow = LAYERS[name];
  return on[LAYERS[name].section] && (!row.gpuMode || gpuModes.includes(row.gpuMode));
}

export function uses(site: Site, name: LayerName): boolean {
  return isOn(name, layersOf(site), modesAmong([...site.nodes, ...site.offlineNodes], site.gpu.mode));
}

export function chartsInUse(site: Site): ChartKey[] {
  return CHART_KEYS.filter((key) => uses(site, key));
}
