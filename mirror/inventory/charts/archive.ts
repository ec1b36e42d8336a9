import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type ChartKey, chartsInUse } from "../../../config/layers";
import type { Site } from "../../../config/site";
import { mergeOverrides } from "../../../lib/merge";
import type { ChartFiles } from "../../chart-archive";
import { chartPath } from "../../layout";
import { type RenderedImages, renderedImages } from "./rendered";
import type { ChartDefaults } from "./rule";

export type ChartContents = Readonly<Partial<Record<ChartKey, ChartDefaults>>> & { readonly addons?: RenderedImages };

/** The readers of tar and YAML load only here, since most runs read no chart. */
export async function readChart(archive: Buffer): Promise<ChartDefaults> {
  const { mappingIn, subcharts, unpackChart } = await import("../../chart-archive");
  function chartIn(files: ChartFiles): ChartDefaults & { name: string } {
    const { name, appVersion = "" } = mappingIn(files, "Chart.yaml");
    if (typeof name !== "string") throw new Error("it has no Chart.yaml");
    const children = subcharts(files).map(chartIn);
    const inherited = Object.fromEntries(children.map((each) => [each.name, each.values]));
    return {
      name,
      appVersion: String(appVersion),
      values: mergeOverrides(inherited, mappingIn(files, "values.yaml")),
      subchartVersions: Object.fromEntries(children.map((each) => [each.name, each.appVersion])),
    };
  }
  return chartIn(unpackChart(archive));
}

/** The site's charts that lie in `folder`, which is laid out as a bundle is. */
export async function readCharts(site: Site, folder: string): Promise<ChartContents> {
  const charts = chartsInUse(site).map(async (key) => {
    const path = join(folder, chartPath(site.versions, key));
    try {
      return [[key, await readChart(await readFile(path))] as const];
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code === "ENOENT") return [];
      throw new Error(`${path} is not a Helm chart: ${(cause as Error).message}. Remove it.`, { cause });
    }
  });
  return Object.fromEntries((await Promise.all(charts)).flat());
}

/** The same, and what the add-ons' charts there render. */
export async function readBundledCharts(site: Site, folder: string): Promise<ChartContents> {
  const archiveAt = (path: string): Promise<Buffer | undefined> => readFile(join(folder, path)).catch(() => undefined);
  return { ...(await readCharts(site, folder)), addons: await renderedImages(site, archiveAt) };
}
