import type { Site } from "../../config/site";
import { type MirrorClient, withClient } from "../client";
import { type DirectoryListing, DirectorySource } from "../files/directory";
import { WebSource } from "../files/source";
import { caught, MirrorError, type MirrorFinding } from "../finding";
import { OciLayout } from "../images/oci-layout";
import { type ChartContents, type Inventory, inventory } from "../inventory";
import { fileInventory } from "../inventory/files";
import { bundleDirectory, bundleUrl, isOnSite, isRouted, pauseImage } from "../layout";
import { isRequired } from "../sources";
import { checkDocuments, checkPrograms, wantedFiles } from "./files";
import { checkStore, type NeededImage, neededImages } from "./images";
import { staleLock } from "./lock";
import { architecturesOf, isComplete, isInstalling, type Needs } from "./needs";
import { Receipts } from "./receipts";
import { checkRegistries } from "./registries";

export interface Access {
  readonly password?: string;
  /** Where verified charts and receipts are kept. Without it nothing is written, and everything is asked for. */
  readonly cacheFolder?: string;
  /** By node, where the mirror is a directory on the hosts. The first holds the charts' and CRDs' bytes. */
  readonly directories?: ReadonlyMap<string, DirectoryListing>;
  /** Told what was looked for, once the charts have been read. */
  readonly onInventory?: (inventory: Inventory) => void;
}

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

async function checkPulledImages(
  client: MirrorClient,
  images: readonly NeededImage[],
  needs: Needs,
  { cacheFolder }: Access,
): Promise<readonly MirrorFinding[]> {
  const { site } = client;
  const receipts = cacheFolder === undefined ? undefined : await Receipts.read(site, cacheFolder);
  const installing = Object.entries(needs.hosts).flatMap(([name, host]) => (isInstalling(host) ? [name] : []));
  // Any run of the runtime step pulls the pause image.
  const asked = images.filter(
    (image) =>
      !receipts?.covers(image) ||
      image.reference === pauseImage(site.versions) ||
      image.nodes.some((node) => installing.includes(node)),
  );
  const { findings, passed } = await checkRegistries(client, asked);
  receipts?.update(asked, passed);
  return findings;
}

async function checkImages(
  client: MirrorClient,
  needs: Needs,
  access: Access,
  charts: ChartContents = {},
): Promise<MirrorFinding[]> {
  const { site } = client;
  const systems = Object.fromEntries(Object.entries(needs.hosts).map(([name, { system }]) => [name, system]));
  const all = inventory(site, architecturesOf(needs), { charts, systems });
  const { images, unresolved } = all;
  const wanted = images.filter((image) => !image.optional || isComplete(needs));
  const isImported = ({ registry }: { registry: string }): boolean =>
    bundleDirectory(site.mirror) !== undefined && !isRouted(site, registry) && !isOnSite(site, registry);
  const imported = [...(access.directories ?? [])].map(async ([node, listing]) => {
    const host = needs.hosts[node];
    const own = neededImages(wanted.filter(isImported), { hosts: host ? { [node]: host } : {} });
    const { findings } = await checkStore(site, new OciLayout(`${bundleUrl(site.mirror)}`, listing), own);
    return findings.map((finding) => ({ ...finding, nodes: [node] }));
  });
  const pulled = neededImages(
    wanted.filter((image) => !isImported(image)),
    needs,
  );
  access.onInventory?.({ ...all, files: all.files.filter((file) => isRequired(site.mirror, file)) });
  const unnamed = (isComplete(needs) ? unresolved : []).map(({ name, reason }) =>
    new MirrorError("mirror-image", `${name} was not looked for.`, reason).toFinding([], "warn"),
  );
  return [...(await Promise.all([checkPulledImages(client, pulled, needs, access), ...imported])).flat(), ...unnamed];
}

function missingPassword({ mirror }: Site, { password }: Access): MirrorError | undefined {
  if (!mirror.username || password) return undefined;
  const remedy =
    "Run `pulumi config set --secret gpuplane:mirrorPassword`. The gpuplane command also reads GPUPLANE_MIRROR_PASSWORD.";
  return new MirrorError("mirror-login", `mirror.username is ${mirror.username}, but no password is set.`, remedy);
}

/** Asks for the real files and manifests: a mirror's front page says nothing about them. */
export async function checkMirror(site: Site, needs: Needs, access: Access = {}): Promise<MirrorFinding[]> {
  const early = [missingPassword(site, access), staleLock(site, architecturesOf(needs))];
  if (early.some(Boolean)) return early.flatMap((error) => error?.toFinding() ?? []);
  const findings = await withClient(site, access.password, async (client) => {
    const files = await (bundleDirectory(site.mirror)
      ? checkDirectories(site, needs, access)
      : checkServedFiles(client, needs, access));
    return [...files.findings, ...(files.hopeless ? [] : await checkImages(client, needs, access, files.charts))];
  });
  return [...new Map(findings.map((each) => [`${each.found} ${each.nodes.join()}`, each])).values()];
}
