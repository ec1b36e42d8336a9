import type { Site } from "../../config/site";
import { type DirectoryListing, DirectorySource } from "../files/directory";
import { WebSource } from "../files/source";
import { caught, MirrorError, type MirrorFinding } from "../finding";
import type { MirrorClient } from "../http/client";
import type { ChartContents } from "../inventory";
import { fileInventory } from "../inventory/files";
import { bundleDirectory } from "../layout";
import type { Access } from "./access";
import { checkDocuments, checkPrograms, wantedFiles } from "./files";
import { architecturesOf, isInstalling, type Needs } from "./needs";

interface FileResults {
  readonly findings: readonly MirrorFinding[];
  readonly charts?: ChartContents;
  /** The server refuses everything, so nothing more is asked of it. */
  readonly hopeless?: boolean;
}

async function checkServedFiles(client: MirrorClient, needs: Needs, { cacheFolder }: Access): Promise<FileResults> {
  const { site } = client;
  const source = new WebSource(client);
  const files = await wantedFiles(site, source, fileInventory(site, architecturesOf(needs))).catch(caught);
  if (files instanceof MirrorError) return { findings: [files.toFinding()], hopeless: files.id !== "mirror-artifact" };
  const caching = { folder: cacheFolder, refresh: Object.values(needs.hosts).some(isInstalling) };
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
  { directories = new Map(), cacheFolder }: Access,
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
