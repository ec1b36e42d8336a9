import { existsSync } from "node:fs";
import { join } from "node:path";
import { chartsInUse, LAYERS } from "../../config/layers";
import { type Architecture, ARCHITECTURES, USUAL_BUNDLE } from "../../config/mirror";
import type { Site } from "../../config/site";
import { columns } from "../../lib/columns";
import { staleLock } from "../../mirror/checks/lock";
import { CACHE_FOLDER, FileCache } from "../../mirror/files/cache";
import {
  type ChartContents,
  type FileArtifact,
  type ImageArtifact,
  type Inventory,
  inventory,
  readBundledCharts,
} from "../../mirror/inventory";
import { readChart } from "../../mirror/inventory/charts/archive";
import { renderedImages } from "../../mirror/inventory/charts/rendered";
import { chartFile, chartFiles } from "../../mirror/inventory/files";
import { bundleUrl } from "../../mirror/layout";
import { PROJECT_ROOT } from "../project";

export interface ArtifactsOptions {
  readonly arch?: readonly Architecture[];
  readonly bundle?: string;
  readonly json?: boolean;
}

function asJson({ mirror }: Site, { files, images, ...rest }: Inventory, notes: readonly string[]): string {
  const bundle = bundleUrl(mirror);
  const listing = {
    ...rest,
    files: files.map((file) => ({
      ...file,
      mirrorUrl: bundle && `${bundle}/${file.path}`,
      ...mirror.lock?.files[file.path],
    })),
    images: images.map((image) => ({ ...mirror.lock?.images[image.reference], ...image })),
    notes,
  };
  return JSON.stringify(listing, undefined, 2);
}

function asText(site: Site, { architectures, files, images, unresolved }: Inventory, notes: readonly string[]): string {
  const where = ({ nodes }: ImageArtifact): string =>
    nodes.length === site.nodes.length + site.offlineNodes.length
      ? "all"
      : nodes.length > 3
        ? `${nodes.length} nodes`
        : nodes.join(",");
  return [
    columns([
      ["FILE", "KIND", "PUBLISHER"],
      ...files.map(({ path, kind, url }) => [path, kind, url ?? "none: put it into the bundle by hand"]),
    ]),
    columns([
      ["NODES", "FOR", "IMAGE"],
      ...images.map((image) => [where(image), image.source, image.reference]),
      ...unresolved.map(({ name }) => ["?", "?", name.includes(" ") ? name : `${name}:?`]),
    ]),
    [
      `${files.length} files and ${images.length + unresolved.length} images for ${architectures.join(" and ")}.`,
      ...unresolved.map(({ name, reason }) => `${name}: ${reason}`),
      ...images.flatMap(({ reference, assumed }) => (assumed ? [`${reference}: ${assumed}`] : [])),
      ...notes,
    ].join("\n"),
  ].join("\n\n");
}

/** Only copies that are this stack's: another's mirror may hold another chart of the same name. */
async function chartsAtHand(site: Site): Promise<ChartContents> {
  const caches = [USUAL_BUNDLE, join(PROJECT_ROOT, CACHE_FOLDER)].map((folder) => new FileCache(site, folder));
  const copyOf = async (file: FileArtifact | undefined): Promise<Buffer | undefined> =>
    file && (await Promise.all(caches.map((cache) => cache.current(file)))).find(Boolean);
  const charts = chartsInUse(site).map(async (key) => {
    const copy = await copyOf(chartFile(site.versions, key));
    return copy ? [[key, await readChart(copy)] as const] : [];
  });
  const addons = await renderedImages(site, (path) => copyOf(chartFiles(site).find((file) => file.path === path)));
  return { ...Object.fromEntries((await Promise.all(charts)).flat()), addons };
}

export async function listArtifacts(site: Site, { arch, bundle, json }: ArtifactsOptions): Promise<string> {
  if (bundle !== undefined && !existsSync(join(bundle, "charts"))) {
    throw new Error(`${bundle} has no charts folder. Give --bundle the folder that \`gpuplane bundle\` wrote.`);
  }
  const charts = await (bundle === undefined ? chartsAtHand(site) : readBundledCharts(site, bundle));
  const listed = inventory(site, arch ?? site.mirror.lock?.architectures ?? ARCHITECTURES, { charts });
  const unread = chartsInUse(site).flatMap((key) => (charts[key] ? [] : [LAYERS[key].name]));
  const unrendered = site.apps.addons.flatMap(({ name, version }) => (version && !charts.addons?.[name] ? [name] : []));
  const notes = [
    unrendered.length > 0 &&
      `The charts of the add-ons ${unrendered.join(", ")} are not at hand, so their own images are not listed. Run \`gpuplane bundle\` first.`,
    unread.length > 0 &&
      `The images of ${unread.join(", ")} are given by version alone. For the charts' own tags and digests, run \`gpuplane bundle\`, and pass its folder as --bundle.`,
    staleLock(site, arch)?.message,
  ].filter((note) => typeof note === "string");
  return (json ? asJson : asText)(site, listed, notes);
}
