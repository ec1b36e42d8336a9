import { REGISTRIES, type Site } from "../../config/site";
import { versionAdvice } from "../checksums";
import type { MirrorClient } from "../client";
import { caught, MirrorError, type MirrorFinding } from "../finding";
import { registryRoot, stylesToTry, type UrlStyle } from "../layout";
import { type NeededImage, neededImages } from "./needed-images";
import { AnonymousRegistry } from "./registry";

export type ArchByNode = Readonly<Record<string, "amd64" | "arm64">>;

type Lookup = { readonly style: UrlStyle; readonly platforms: string[] | undefined } | MirrorError;

export async function checkImages(client: MirrorClient, site: Site, archByNode: ArchByNode): Promise<MirrorFinding[]> {
  const registries = new Map<string, AnonymousRegistry>();
  const images = neededImages(site);

  async function lookUp(image: NeededImage, styles: readonly UrlStyle[]): Promise<Lookup> {
    const ifMissing =
      `${versionAdvice(site, image.versionKey)} mirror.registries["${image.registry}"] must be a proxy of ` +
      `${image.registry} that reaches it or has the image cached, and mirror.style must fit the server.`;
    const failures = new Map<string, MirrorError>();
    for (const style of styles) {
      const root = registryRoot(site.mirror, image.registry, style);
      if (failures.has(root)) continue;
      const registry = registries.get(root) ?? new AnonymousRegistry(client, root);
      registries.set(root, registry);
      try {
        return { style, platforms: await registry.platformsOf(image, ifMissing) };
      } catch (error) {
        failures.set(root, caught(error));
      }
    }
    return combine([...failures.values()]);
  }

  // One style serves a whole mirror, so the first image that depends on it settles it for the rest.
  const scout = images.find((image) => !site.mirror.registries[image.registry].includes("://")) ?? images[0];
  const scouted = await lookUp(scout, stylesToTry(site.mirror));
  const styles = scouted instanceof MirrorError ? stylesToTry(site.mirror) : [scouted.style];

  const perRegistry = REGISTRIES.map(async (registry) => {
    const findings: MirrorFinding[] = [];
    for (const image of images.filter((each) => each.registry === registry)) {
      const lookup = image === scout ? scouted : await lookUp(image, styles);
      if (!(lookup instanceof MirrorError)) {
        findings.push(...checkPlatforms(image, lookup.platforms, archByNode));
        continue;
      }
      findings.push(lookup.toFinding());
      // Anything but a missing image is the whole registry's fault.
      if (lookup.status !== 404) break;
    }
    return findings;
  });
  return (await Promise.all(perRegistry)).flat();
}

/** A 404 is what the wrong style gives, so any other failure names the cause better. */
function combine(failures: readonly MirrorError[]): MirrorError {
  const cause = failures.find((failure) => failure.status !== 404) ?? failures[0];
  if (!cause) throw new Error("No URL style was tried.");
  const found = [...new Set([cause, ...failures].map((failure) => failure.found))].join(" In the other URL style, ");
  return new MirrorError(cause.id, found, cause.remedy, cause.status);
}

function checkPlatforms(image: NeededImage, platforms: string[] | undefined, archByNode: ArchByNode): MirrorFinding[] {
  return (["amd64", "arm64"] as const).flatMap((arch) => {
    const nodes = image.nodes.filter((node) => archByNode[node] === arch);
    if (nodes.length === 0 || !platforms || platforms.includes(`linux/${arch}`)) return [];
    const offered = [...new Set(platforms)].filter((platform) => !platform.startsWith("unknown")).join(", ");
    const found = `The mirror has ${image.reference} for ${offered || "no platform"}, but not for linux/${arch}.`;
    const remedy = "Copy the image to the mirror with all its platforms (`skopeo copy --all`), or proxy its registry.";
    return [new MirrorError("mirror-platform", found, remedy).toFinding(nodes)];
  });
}
