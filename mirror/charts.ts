import { existsSync } from "node:fs";
import { join } from "node:path";
import type { ChartKey } from "../config/layers";
import { USUAL_BUNDLE } from "../config/mirror";
import type { Site } from "../config/site";
import { replaceFile } from "../lib/write-file";
import { MANIFESTS_CHART } from "../manifests/apps/plain";
import { CACHE_FOLDER, FileCache } from "./files/cache";
import { type FileSource, WebSource } from "./files/source";
import { withClient } from "./http/mirror";
import { chartFiles } from "./inventory/files";
import { archivePath, type Chart, chartPath } from "./layout";

const MANIFESTS_CHART_PATH = `${CACHE_FOLDER}/gpuplane-manifests`;

/** The one chart that is ours, for a site that needs it. Its `cachedChartPath` is that of no chart. */
export function cacheManifestsChart({ apps }: Site): void {
  if (apps.addons.every(({ manifests }) => manifests.length === 0)) return;
  for (const [path, text] of Object.entries(MANIFESTS_CHART)) replaceFile(join(MANIFESTS_CHART_PATH, path), text);
}

/** Relative, because it is an input of the Helm release: every checkout must give the same one. */
export function cachedChartPath(site: Site, chart: ChartKey | Chart | undefined): string {
  if (!chart) return MANIFESTS_CHART_PATH;
  return `${CACHE_FOLDER}/${typeof chart === "string" ? chartPath(site.versions, chart) : archivePath(chart)}`;
}

/**
 * Whether the lock or a receipt vouches for a copy of every chart. It asks nobody, so it is for after `checkMirror`,
 * which has brought the copies in the same folder up to date.
 */
export async function chartsAreCached(site: Site, cacheFolder: string = CACHE_FOLDER): Promise<boolean> {
  const cache = new FileCache(site, cacheFolder);
  return (await Promise.all(chartFiles(site).map((file) => cache.current(file)))).every(Boolean);
}

export interface ChartAccess {
  readonly password?: string;
  /** Where the mirror is a directory on the hosts. */
  readonly directory?: FileSource;
  readonly cacheFolder?: string;
  /** For a program that installs a single layer. */
  readonly only?: ChartKey;
}

/** Leaves each chart that the site uses at its `cachedChartPath`, verified against the lock or else SHA256SUMS. */
export function cacheCharts(
  site: Site,
  { password, directory, cacheFolder = CACHE_FOLDER, only }: ChartAccess = {},
): Promise<void> {
  return withClient(site, password, async (client) => {
    const source = directory ?? new WebSource(client);
    const cache = new FileCache(site, cacheFolder, source);
    const files = chartFiles(site).filter(({ versionKey }) => !only || versionKey === only);
    const results = await Promise.allSettled(
      files.map(async (file) => {
        if (!(await cache.current(file))) cache.keep(file, await source.read(file));
      }),
    );
    for (const result of results) if (result.status === "rejected") throw result.reason;
  });
}

/** From the bundle beside the stack file. Throws for a chart that is in neither folder. */
export async function cacheChartsOffline(
  site: Site,
  cacheFolder: string = CACHE_FOLDER,
  bundleFolder: string = USUAL_BUNDLE,
): Promise<void> {
  const [cache, bundle] = [new FileCache(site, cacheFolder), new FileCache(site, bundleFolder)];
  const missing: string[] = [];
  for (const file of chartFiles(site)) {
    const copy = await bundle.current(file);
    if (copy) cache.keep(file, copy);
    else if (!existsSync(join(cacheFolder, file.path))) missing.push(file.path);
  }
  if (missing.length === 0) return;
  throw new Error(
    `No mirror is asked in this preview, and ${missing.join(", ")} is in neither ${cacheFolder} nor ${bundleFolder}. ` +
      "Run `gpuplane bundle` here, or one preview with the mirror in reach.",
  );
}
