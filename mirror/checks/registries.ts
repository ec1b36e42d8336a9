import type { Site } from "../../config/site";
import type { MirrorClient } from "../http/client";
import { caught, MirrorError } from "../finding";
import { Registry } from "../images/registry";
import type { ImageReference } from "../inventory/types";
import { isRouted, publisherRoot, registryRoot, stylesToTry, type UrlStyle } from "../layout";
import { checkStore, type ImageResults, type NeededImage } from "./images";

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
export async function checkRegistries(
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
