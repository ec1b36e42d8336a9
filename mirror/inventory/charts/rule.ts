import type { Overrides } from "../../../config/site";
import { valueAt } from "../../../lib/merge";
import type { WantedImage } from "../types";

/** What a chart's archive says. A subchart's values are under its name. */
export interface ChartDefaults {
  readonly appVersion: string;
  readonly values: Overrides;
  readonly subchartVersions?: Readonly<Record<string, string>>;
}

/** Stands for a tag that only the chart's archive can tell. */
export const IN_THE_CHART = "?";

export interface ChartImage extends Pick<WantedImage, "optional" | "suffix"> {
  readonly reference: string;
  /** Anywhere, unless it says. */
  readonly on?: "control-planes" | "gpu-nodes" | "connectx-nodes";
}

/** Reads the values that Helm would render with, by dotted path. */
export class ChartValues {
  constructor(readonly chart: ChartDefaults) {}

  text(path: string): string {
    const value = valueAt(this.chart.values, path.split("."));
    return typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
  }

  isOn(path: string, byDefault = false): boolean {
    return Boolean(valueAt(this.chart.values, path.split(".")) ?? byDefault);
  }
}

/** How one chart, and the operator in it, make image references out of values. */
export interface ChartRule {
  /** For when the archive is not at hand. */
  readonly defaults: (version: string) => ChartDefaults;
  readonly images: (values: ChartValues) => readonly (ChartImage | false | undefined)[];
}

/** NVIDIA's `repository`, `image` and `version`. */
export function nvidiaImage(
  values: ChartValues,
  path: string,
  rest: Omit<ChartImage, "reference"> = {},
): ChartImage | undefined {
  const [repository, image] = [values.text(`${path}.repository`), values.text(`${path}.image`)];
  const version = values.text(`${path}.version`) || values.text(`${path}.tag`) || values.chart.appVersion;
  if (!image) return undefined;
  if (!repository) return { ...rest, reference: image };
  return { ...rest, reference: `${repository}/${image}${version.startsWith("sha256:") ? "@" : ":"}${version}` };
}

export const DISCOVERY = "node-feature-discovery";

export function discoveryImage(values: ChartValues): ChartImage | false {
  const repository = values.text(`${DISCOVERY}.image.repository`);
  const tag = values.text(`${DISCOVERY}.image.tag`) || values.chart.subchartVersions?.[DISCOVERY] || IN_THE_CHART;
  return values.isOn("nfd.enabled", true) && repository !== "" && { reference: `${repository}:${tag}` };
}
