import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Site } from "../../config/site";
import { sha256 } from "../../lib/digest";
import { parseJson } from "../../lib/merge";
import { replaceIfPossible } from "../../lib/write-file";
import { isRequired } from "../address";
import { FileCache } from "../files/cache";
import { type DirectoryListing, DirectorySource } from "../files/directory";
import { isListed, PUSH_AGAIN } from "../files/locate";
import { type FileSource, WebSource } from "../files/source";
import { caught, MirrorError, type MirrorFinding } from "../finding";
import type { MirrorClient } from "../http/mirror";
import { type ChartContents, readChart } from "../inventory/charts/archive";
import { type Render, renderedImages } from "../inventory/charts/rendered";
import type { ChartDefaults } from "../inventory/charts/rule";
import { fileInventory } from "../inventory/files";
import type { FileArtifact } from "../inventory/types";
import { bundleDirectory } from "../layout";
import { type Access, architecturesOf, isInstalling, type Needs, nodesThatInstall } from "./needs";

/** Raise it when `readChart` comes to read an archive differently. */
const FORMAT = 1;

const Kept = z.object({
  appVersion: z.string(),
  values: z.record(z.string(), z.unknown()),
  subchartVersions: z.record(z.string(), z.string()),
});

/** Kept under the archive's digest, since parsing the charts' YAML would be most of a check that finds nothing new. */
async function chartDefaults(archive: Buffer, cacheFolder: string | undefined): Promise<ChartDefaults> {
  if (cacheFolder === undefined) return readChart(archive);
  const path = join(cacheFolder, "chart-defaults", `${sha256(archive)}.${FORMAT}.json`);
  const kept = Kept.safeParse(await readFile(path).then(parseJson, () => undefined)).data;
  if (kept) return kept;
  const defaults = await readChart(archive);
  replaceIfPossible(path, JSON.stringify(defaults));
  return defaults;
}

/** Without the optional files that the mirror does not have. */
async function wantedFiles(site: Site, source: FileSource, files: readonly FileArtifact[]): Promise<FileArtifact[]> {
  const checksums = await source.checksums();
  return files.filter((file) => isRequired(site.mirror, file) || (!site.mirror.lock && isListed(checksums, file)));
}

/** Hashes each program and archive that some host is about to install, and no other. */
async function checkPrograms(
  source: FileSource,
  files: readonly FileArtifact[],
  needs: Needs,
): Promise<MirrorFinding[]> {
  const findings = files.map(async (file) => {
    const nodes = nodesThatInstall(needs, file);
    if (nodes.length === 0 && !needs.architectures?.some((each) => each === file.architecture)) return [];
    return source.verify(file).then(
      () => [],
      (error: unknown) => [caught(error).toFinding(nodes)],
    );
  });
  return (await Promise.all(findings)).flat();
}

export interface Caching {
  readonly folder?: string;
  /** Asks the mirror even for what has a verified copy. */
  readonly refresh: boolean;
  readonly render?: Render;
}

/** Checks charts and CRDs, and gives what the charts say of their images. */
async function checkDocuments(
  site: Site,
  source: FileSource,
  files: readonly FileArtifact[],
  { folder, refresh, render }: Caching,
): Promise<{ findings: MirrorFinding[]; charts: ChartContents }> {
  const cache = folder === undefined ? undefined : new FileCache(site, folder, source);
  const findings: MirrorFinding[][] = [];
  const charts: Record<string, ChartDefaults> = {};
  const archives = new Map<string, Buffer>();

  async function check(file: FileArtifact): Promise<void> {
    const copy = refresh ? undefined : await cache?.current(file);
    const content = copy ?? (await source.read(file));
    if (file.kind === "chart") {
      const chart = await chartDefaults(content, folder).catch((error: Error) => {
        throw new MirrorError("mirror-artifact", `${file.path} is not a Helm chart: ${error.message}.`, PUSH_AGAIN);
      });
      if (file.versionKey) charts[file.versionKey] = chart;
      else archives.set(file.path, content);
    }
    if (!copy) cache?.keep(file, content, replaceIfPossible);
  }

  await Promise.all(
    files.map((file, index) => check(file).catch((error: unknown) => (findings[index] = [caught(error).toFinding()]))),
  );
  const addons = await renderedImages(site, (path) => Promise.resolve(archives.get(path)), {
    render,
    cacheFolder: folder,
  });
  return { findings: findings.flat(), charts: { ...charts, addons } };
}

interface FileResults {
  readonly findings: readonly MirrorFinding[];
  readonly charts?: ChartContents;
  /** The server refuses everything, so nothing more is asked of it. */
  readonly hopeless?: boolean;
}

async function checkServedFiles(
  client: MirrorClient,
  needs: Needs,
  { cacheFolder, render }: Access,
): Promise<FileResults> {
  const { site } = client;
  const source = new WebSource(client);
  const files = await wantedFiles(site, source, fileInventory(site, architecturesOf(needs))).catch(caught);
  if (files instanceof MirrorError) return { findings: [files.toFinding()], hopeless: files.id !== "mirror-artifact" };
  const caching = { folder: cacheFolder, render, refresh: Object.values(needs.hosts).some(isInstalling) };
  const [programs, documents] = await Promise.all([
    checkPrograms(
      source,
      files.filter((file) => file.architecture),
      needs,
    ),
    checkDocuments(
      site,
      source,
      files.filter((file) => !file.architecture),
      caching,
    ),
  ]);
  return { findings: [...programs, ...documents.findings], charts: documents.charts };
}

async function checkDirectories(
  site: Site,
  needs: Needs,
  { directories = new Map(), cacheFolder, render }: Access,
): Promise<FileResults> {
  const results = await Promise.all(
    [...directories].map(async ([node, listing]: [string, DirectoryListing], index): Promise<FileResults> => {
      const host = needs.hosts[node];
      if (!host) return { findings: [] };
      const onNode = (found: readonly MirrorFinding[]): MirrorFinding[] =>
        found.map((each) => ({ ...each, nodes: [node] }));
      const source = new DirectorySource(site, listing);
      const files = await wantedFiles(site, source, fileInventory(site, [host.architecture])).catch(caught);
      if (files instanceof MirrorError) return { findings: [files.toFinding([node])] };
      const programs = await checkPrograms(source, files, { hosts: { [node]: host } });
      const documents = files.filter((file) => !file.architecture && index === 0);
      const { findings, charts } = await checkDocuments(site, source, documents, {
        folder: cacheFolder,
        refresh: true,
        render,
      });
      return { findings: onNode([...programs, ...findings]), charts };
    }),
  );
  return { findings: results.flatMap(({ findings }) => findings), charts: results[0]?.charts };
}

/** On the server, or in each host's folder. */
export function checkFiles(client: MirrorClient, needs: Needs, access: Access): Promise<FileResults> {
  const { site } = client;
  return bundleDirectory(site.mirror) ? checkDirectories(site, needs, access) : checkServedFiles(client, needs, access);
}
