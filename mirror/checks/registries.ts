import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Site } from "../../config/site";
import { sha256 } from "../../lib/digest";
import { replaceIfPossible } from "../../lib/write-file";
import { isRequired } from "../address";
import { caught, MirrorError, type MirrorFinding } from "../finding";
import type { MirrorClient } from "../http/mirror";
import { OciLayout } from "../images/oci-layout";
import { Registry } from "../images/registry";
import { type ChartContents, inventory } from "../inventory";
import { APPS, routedRegistries } from "../inventory/images";
import type { ImageReference } from "../inventory/types";
import {
  bundleDirectory,
  bundleUrl,
  isOnSite,
  isRouted,
  pauseImage,
  publisherRoot,
  registryRoot,
  stylesToTry,
  type UrlStyle,
} from "../layout";
import { checkStore, type ImageResults, imagesByNode, type NeededImage, neededImages } from "./images";
import { type Access, architecturesOf, isComplete, isInstalling, type Needs } from "./needs";
import { checkPrivateRegistry } from "./private-registries";

/** The images that this mirror has been seen to serve. A run that installs nothing asks only for the others. */
class Receipts {
  private constructor(
    private readonly path: string,
    private readonly lines: ReadonlySet<string>,
  ) {}

  static async read({ mirror }: Site, folder: string): Promise<Receipts> {
    const { url, address, style, username, registries, imageRepository, lock } = mirror;
    const settings = JSON.stringify([url, address, style, username, registries, imageRepository, lock?.images]);
    const path = join(folder, "images", `${sha256(settings).slice(0, 16)}.verified`);
    return new Receipts(path, new Set((await readFile(path, "utf8").catch(() => "")).split("\n").filter(Boolean)));
  }

  covers(image: NeededImage): boolean {
    return linesOf(image).every((line) => this.lines.has(line));
  }

  update(asked: readonly NeededImage[], passed: readonly NeededImage[]): void {
    const lines = new Set(this.lines);
    for (const line of asked.flatMap(linesOf)) lines.delete(line);
    for (const line of passed.flatMap(linesOf)) lines.add(line);
    if (lines.size === this.lines.size && [...lines].every((line) => this.lines.has(line))) return;
    replaceIfPossible(this.path, [...lines].sort().join("\n"));
  }
}

function linesOf({ reference, architectures }: NeededImage): string[] {
  return [...architectures.keys()].map((architecture) => `${reference} ${architecture}`);
}

const STYLES: readonly UrlStyle[] = ["repository", "path-routing"];
const SCOUTS = 3;

function adviceFor(site: Site, image: ImageReference & { readonly source?: string }): string {
  const { registry, digest, source = "its name" } = image;
  const exists = `Check ${source}, which brings this image.`;
  const pinned = digest ? " It is pulled by digest, which a copy must preserve." : "";
  if (!isRouted(site, registry)) return exists;
  const push = "Push it with `gpuplane bundle --images` and `gpuplane bundle push`";
  if (!site.mirror.registries[registry]) return `${exists} ${push}.${pinned}`;
  return (
    `${exists} The repository for ${registry} in mirror.registries must be a proxy that reaches it, and mirror.style ` +
    `must fit the server. A Nexus Community Edition that is over its daily limit fetches nothing new. Without a proxy: ${push}.${pinned}`
  );
}

/** Asks for each image where containerd will. */
async function checkRegistries(
  client: MirrorClient,
  images: readonly NeededImage[],
  warm?: boolean,
): Promise<ImageResults> {
  const { site } = client;
  const { mirror } = site;
  const rootOf = (registry: string, style: UrlStyle): string =>
    isRouted(site, registry) ? registryRoot(mirror, registry, style) : publisherRoot(registry);
  const stores = new Map<string, Registry>();
  const storeOf = (registry: string, style: UrlStyle): Registry => {
    const root = rootOf(registry, style);
    const store = stores.get(root) ?? new Registry(client, root, (image) => adviceFor(site, image), warm);
    stores.set(root, store);
    return store;
  };

  // One style serves a whole mirror, so the first image that is found settles it for the rest.
  async function findStyle(): Promise<UrlStyle | MirrorError> {
    const allowed = stylesToTry(mirror);
    const scouts = images.filter(({ registry }) => new Set(STYLES.map((style) => rootOf(registry, style))).size > 1);
    const failures = new Map<UrlStyle, MirrorError>();
    for (const scout of scouts.slice(0, SCOUTS)) {
      for (const style of new Set([...allowed, ...STYLES])) {
        const answer = await storeOf(scout.registry, style).manifest(scout).catch(caught);
        if (answer instanceof MirrorError) {
          if (!failures.has(style)) failures.set(style, answer);
          continue;
        }
        if (allowed.includes(style)) return style;
        const found = `mirror.style is ${mirror.style}, but the server answers at ${answer.url}. ${failures.get(allowed[0] ?? style)?.found}`;
        return new MirrorError("mirror-style", found, `Set mirror.style to ${style}, or to auto.`);
      }
    }
    // A 404 is what the wrong style gives, so any other failure names the cause better.
    return allowed.find((style) => failures.get(style)?.status !== 404) ?? allowed[0] ?? "repository";
  }

  const style = await findStyle();
  if (style instanceof MirrorError) return { findings: [style.toFinding()], passed: [] };
  const results = await Promise.all(
    [...new Set(images.map(({ registry }) => registry))].map((registry) =>
      checkStore(
        site,
        storeOf(registry, style),
        images.filter((image) => image.registry === registry),
      ),
    ),
  );
  return { findings: results.flatMap(({ findings }) => findings), passed: results.flatMap(({ passed }) => passed) };
}

async function checkPulledImages(
  client: MirrorClient,
  images: readonly NeededImage[],
  needs: Needs,
  { cacheFolder, warm }: Access,
): Promise<readonly MirrorFinding[]> {
  const { site } = client;
  const receipts = cacheFolder === undefined ? undefined : await Receipts.read(site, cacheFolder);
  const installing = new Set(Object.entries(needs.hosts).flatMap(([name, host]) => (isInstalling(host) ? [name] : [])));
  // Any run of the runtime step pulls the pause image.
  const asked = images.filter(
    (image) =>
      !receipts?.covers(image) ||
      image.reference === pauseImage(site.versions) ||
      image.nodes.some((node) => installing.has(node)),
  );
  const { findings, passed } = await checkRegistries(client, asked, warm);
  receipts?.update(asked, passed);
  return findings;
}

/** An add-on's chart may name any registry. Nodes would seek such an image on the internet, so it is not asked for there. */
function strandedImages(site: Site, images: readonly NeededImage[]): Map<NeededImage, MirrorFinding> {
  if (!site.mirror.url) return new Map();
  const routed = routedRegistries(site);
  const remedy = site.mirror.imageRepository
    ? "List it in its add-on's `images`."
    : "Name its proxy in mirror.otherRegistries, list it under registries, or choose another image in the add-on.";
  return new Map(
    images
      .filter(({ registry, source }) => source === APPS && !routed.includes(registry) && !isOnSite(site, registry))
      .map((image) => {
        const found = `Nodes have no way to ${image.registry}, for ${image.reference}.`;
        return [image, new MirrorError("mirror-image", found, remedy).toFinding()];
      }),
  );
}

/** In the registries, and in each host's folder for those that are imported from there. */
export async function checkImages(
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
  const local = imagesByNode(neededImages(wanted.filter(isImported), needs));
  const imported = [...(access.directories ?? [])].map(async ([node, listing]) => {
    const layout = new OciLayout(`${bundleUrl(site.mirror)}`, listing);
    const { findings } = await checkStore(site, layout, local.get(node) ?? []);
    return findings.map((finding) => ({ ...finding, nodes: [node] }));
  });
  const remote = neededImages(
    wanted.filter((image) => !isImported(image)),
    needs,
  );
  const ofPrivate = site.registries.map((each) => checkPrivateRegistry(site, each, remote, access.secrets));
  const stranded = strandedImages(site, remote);
  const pulled = remote.filter(
    (image) => !stranded.has(image) && !site.registries.some(({ name }) => name === image.registry),
  );
  access.onInventory?.({ ...all, files: all.files.filter((file) => isRequired(site.mirror, file)) });
  const unnamed = (isComplete(needs) ? unresolved : []).map(({ name, reason }) =>
    new MirrorError("mirror-image", `${name} was not looked for.`, reason).toFinding([], "warn"),
  );
  return [
    ...(await Promise.all([checkPulledImages(client, pulled, needs, access), ...imported, ...ofPrivate])).flat(),
    ...stranded.values(),
    ...unnamed,
  ];
}
