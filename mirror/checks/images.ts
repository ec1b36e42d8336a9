import type { Architecture } from "../../config/mirror";
import type { Site } from "../../config/site";
import { caught, MirrorError, type MirrorFinding } from "../finding";
import { examine, type ImageFacts, type ImageStore } from "../images/store";
import type { ImageArtifact } from "../inventory/types";
import { isOnSite, isRouted } from "../layout";
import type { Needs } from "./needs";

export interface NeededImage extends ImageArtifact {
  /** Each with the nodes that have it. */
  readonly architectures: ReadonlyMap<Architecture, readonly string[]>;
}

/** Leaves out an image that none of the hosts can run. */
export function neededImages(images: readonly ImageArtifact[], needs: Needs): NeededImage[] {
  return images.flatMap((image) => {
    const architectures = new Map<Architecture, string[]>((needs.architectures ?? []).map((each) => [each, []]));
    for (const node of image.nodes) {
      const architecture = needs.hosts[node]?.architecture;
      if (!architecture) continue;
      if (!architectures.has(architecture)) architectures.set(architecture, []);
      architectures.get(architecture)?.push(node);
    }
    const own = [...architectures].filter(([each]) => each === (image.architecture ?? each));
    return own.length > 0 ? [{ ...image, architectures: new Map(own) }] : [];
  });
}

/** Each node's own images, each for that node alone. */
export function imagesByNode(images: readonly NeededImage[]): Map<string, NeededImage[]> {
  const byNode = new Map<string, NeededImage[]>();
  for (const image of images) {
    for (const [architecture, nodes] of image.architectures) {
      for (const node of nodes) {
        if (!byNode.has(node)) byNode.set(node, []);
        byNode.get(node)?.push({ ...image, architectures: new Map([[architecture, [node]]]) });
      }
    }
  }
  return byNode;
}

function judge({ mirror }: Site, image: NeededImage, { url, digest, platforms }: ImageFacts): MirrorFinding[] {
  const locked = mirror.lock?.images[image.reference]?.digest;
  if (locked && locked !== digest) {
    const found = `${image.reference}: ${url} has the digest ${digest}, but ${mirror.lock?.file} says ${locked}.`;
    const remedy =
      "Push the bundle's images again. If the publisher has moved the tag, run `gpuplane bundle --images` for a new lock.";
    return [new MirrorError("mirror-lock", found, remedy).toFinding()];
  }
  return [...image.architectures].flatMap(([architecture, nodes]) => {
    if (!platforms || platforms.includes(`linux/${architecture}`)) return [];
    const found = `The mirror has ${image.reference} for ${platforms.join(", ") || "no platform"}, but not for linux/${architecture} (${url}).`;
    const remedy =
      "Copy the image to the mirror with all its platforms (`gpuplane bundle --images`, or `skopeo copy --all`), or proxy its registry.";
    return [new MirrorError("mirror-platform", found, remedy).toFinding(nodes)];
  });
}

function toFinding(site: Site, image: NeededImage, error: MirrorError): MirrorFinding {
  if (image.assumed && error.status === 404) return { ...error.toFinding([], "warn"), remedy: image.assumed };
  // Its pods may have a pull secret, and the hosts a CA, that the stack file knows nothing of.
  const ownAccess = !isRouted(site, image.registry) && isOnSite(site, image.registry) && error.status !== 404;
  return error.toFinding([], ownAccess ? "warn" : "refuse");
}

function isOfWholeStore({ found, status = 200 }: MirrorError, image: NeededImage, servedOthers: boolean): boolean {
  return !found.includes(image.reference) || (status >= 400 && status !== 404 && !servedOthers);
}

export interface ImageResults {
  readonly findings: readonly MirrorFinding[];
  readonly passed: readonly NeededImage[];
}

/** One at a time, since a fault of the whole store is told once, and a mirror may count requests. */
export async function checkStore(site: Site, store: ImageStore, images: readonly NeededImage[]): Promise<ImageResults> {
  const findings: MirrorFinding[] = [];
  const passed: NeededImage[] = [];
  for (const image of images) {
    const facts = await examine(store, image, [...image.architectures.keys()]).catch(caught);
    const found = facts instanceof MirrorError ? [toFinding(site, image, facts)] : judge(site, image, facts);
    findings.push(...found);
    if (found.length === 0) passed.push(image);
    if (facts instanceof MirrorError && isOfWholeStore(facts, image, passed.length > 0)) break;
  }
  return { findings, passed };
}
