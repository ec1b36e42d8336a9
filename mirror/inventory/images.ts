import { type Architecture, ARCHITECTURES, REGISTRIES } from "../../config/mirror";
import { controlPlaneMembers } from "../../config/placement";
import type { Site } from "../../config/site";
import { memberNodes } from "../../config/topology";
import { isRouted, SWEEPER_IMAGE } from "../layout";
import { appImages, unrenderedAddons } from "./app-artifacts";
import { chartImages } from "./charts";
import type { ChartContents } from "./charts/archive";
import { kubeadmImages, operandImages, verifyImages } from "./operands";
import { type ImageArtifact, type Inventory, parseReference, type WantedImage } from "./types";

/** The source of the images of storage, add-ons and workspaces. */
export const APPS = "apps";

const NO_SYSTEM = "Its tag ends in the hosts' system. Set mirror.hostSystems, as in [ubuntu24.04].";

export interface Knowledge {
  /** From `readCharts`. Only an archive tells Cilium's digests, and the tags that do not follow the chart's version. */
  readonly charts?: ChartContents;
  /** Such as `ubuntu24.04`, by node. Other nodes are taken to run any of `mirror.hostSystems`. */
  readonly systems?: Readonly<Record<string, string | undefined>>;
}

type Variant = WantedImage & { readonly architecture?: Architecture };

function wantedImages(site: Site, charts: ChartContents): WantedImage[] {
  const nodes = memberNodes(site).map(({ name }) => name);
  const copiesBackups = site.backup.enabled && nodes.length > 1 && controlPlaneMembers(site).length === 1;
  return [
    ...kubeadmImages(site),
    ...chartImages(site, charts),
    ...operandImages(site),
    ...appImages(site, charts.addons).map((image) => ({ source: APPS, ...image })),
    copiesBackups
      ? { reference: SWEEPER_IMAGE, source: "the backups' copy", nodes }
      : { reference: SWEEPER_IMAGE, source: "a layer's removal", nodes, optional: true },
    ...verifyImages(site).map((image) => ({ ...image, source: "verify.images", optional: true })),
    ...site.mirror.extraImages.map((reference) => ({ reference, source: "mirror.extraImages", nodes, optional: true })),
  ].filter((image) => image.nodes.length > 0);
}

/** A node that was not asked counts for each of `mirror.hostSystems`, or, without any, for `undefined`. */
function nodesBySystem(site: Site, nodes: readonly string[], known: Knowledge): Map<string | undefined, string[]> {
  const { hostSystems } = site.mirror;
  const presumed = hostSystems.length > 0 ? hostSystems : [undefined];
  const groups = new Map<string | undefined, string[]>();
  for (const node of nodes) {
    const observed = known.systems?.[node];
    for (const system of observed ? [observed] : presumed) {
      if (!groups.has(system)) groups.set(system, []);
      groups.get(system)?.push(node);
    }
  }
  return groups;
}

/** A driver is built for one system, which its operator puts into the tag. */
function variantsOf(
  site: Site,
  image: WantedImage,
  architectures: readonly Architecture[],
  known: Knowledge,
): Variant[] {
  if (!image.suffix || image.unresolved || image.reference.includes("@")) return [image];
  return [...nodesBySystem(site, image.nodes, known)].flatMap(([system, nodes]): Variant[] => {
    if (!system) return [{ ...image, unresolved: NO_SYSTEM }];
    const reference = `${image.reference}-${system}`;
    if (image.suffix === "system") return [{ ...image, nodes, reference }];
    return architectures.map((each) => ({ ...image, nodes, architecture: each, reference: `${reference}-${each}` }));
  });
}

function merged(variants: readonly Variant[]): ImageArtifact[] {
  const images = new Map<string, Omit<ImageArtifact, "nodes"> & { readonly nodes: Set<string> }>();
  for (const { reference, source, nodes, architecture, optional, assumed } of variants) {
    const parsed = parseReference(reference);
    const earlier = images.get(parsed.reference);
    images.set(parsed.reference, {
      ...parsed,
      source: earlier?.source ?? source,
      nodes: nodes.reduce((all, node) => all.add(node), earlier?.nodes ?? new Set<string>()),
      ...(architecture && { architecture }),
      ...(optional && (!earlier || earlier.optional) && { optional }),
      ...(assumed && { assumed }),
    });
  }
  return [...images.values()].map((image) => ({ ...image, nodes: [...image.nodes].sort() }));
}

export function imageInventory(
  site: Site,
  architectures: readonly Architecture[],
  known: Knowledge = {},
): Pick<Inventory, "images" | "unresolved"> {
  const variants = wantedImages(site, known.charts ?? {}).flatMap((image) =>
    variantsOf(site, image, architectures, known),
  );
  const unresolved = new Map(
    variants.flatMap(({ reference, unresolved: reason }) => {
      const { registry, name } = parseReference(reference);
      return reason ? [[`${registry}/${name}`, reason] as const] : [];
    }),
  );
  return {
    images: merged(variants.filter((image) => !image.unresolved)),
    unresolved: [
      ...[...unresolved].map(([name, reason]) => ({ name, reason })),
      ...unrenderedAddons(site, known.charts?.addons),
    ],
  };
}

/** The registries whose pulls go to the mirror. */
export function routedRegistries(site: Site): string[] {
  const { registries, imageRepository } = site.mirror;
  const inUse = imageRepository ? imageInventory(site, ARCHITECTURES).images.map(({ registry }) => registry) : [];
  const names = new Set([...REGISTRIES, ...Object.keys(registries), ...inUse.sort()]);
  return [...names].filter((registry) => isRouted(site, registry));
}
