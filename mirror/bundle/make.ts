import type { Architecture, Lock } from "../../config/mirror";
import type { Site } from "../../config/site";
import { type FileArtifact, type ImageArtifact, publishedDigest } from "../inventory";
import { isOnSite } from "../layout";
import { type BundledFile, type Contents, readContents, writeContents } from "./contents";
import type { Download, Place } from "./download/file";
import type { Publishers } from "./download/publishers";
import { type BundleFolder, withBundleFolder } from "./folder";
import { type BundledImage, ImageLayout } from "./images/layout";
import type { WantedImage } from "./images/pull";
import { Skopeo } from "./images/skopeo";
import { packOperator } from "./operator/archive";
import type { OperatorKit } from "./operator/downloads";
import { Run } from "./run";
import { type Outcome, type Pace, refuseIfAny } from "./transfers";

export function downloadsOf(files: readonly FileArtifact[]): Download[] {
  return files.flatMap(({ path, url, optional, checksum }) => {
    const published = checksum && { url: checksum.url, find: (text: string) => publishedDigest(checksum, text) };
    return url ? [{ path, url, optional, checksum: published }] : [];
  });
}

/** An image in one of the site's own registries is already where it is needed. */
export function wantedImages(
  site: Site,
  images: readonly ImageArtifact[],
  architectures: readonly Architecture[],
  lock: Lock | undefined,
): WantedImage[] {
  return images
    .filter(({ registry }) => !isOnSite(site, registry))
    .map(({ reference, registry, name, tag, digest, architecture, optional, assumed, source }) => ({
      reference,
      registry,
      repository: name,
      tag,
      digest: digest ?? lock?.images[reference]?.digest,
      architectures: architecture ? [architecture] : architectures,
      // The site asked for these by name.
      optional: optional && source !== "mirror.extraImages",
      assumed,
    }));
}

/** Earlier entries stay, so that a version which hosts still run, or go back to, is still pinned. */
export function lockAfter(lock: Lock | undefined, { contents, operatorFiles }: Made): Lock {
  const files = [...contents.files, ...operatorFiles].map(
    ({ path, sha256, size }) => [path, { sha256, size }] as const,
  );
  const images = contents.images.map(({ reference, digest }) => [reference, { digest }] as const);
  return {
    architectures: [...contents.architectures],
    files: { ...lock?.files, ...Object.fromEntries(files) },
    images: { ...lock?.images, ...Object.fromEntries(images) },
  };
}

export interface Order {
  readonly architectures: Contents["architectures"];
  readonly files: readonly Download[];
  /** The paths of files that have no URL, which the user puts into the folder. */
  readonly byHand: readonly string[];
  /** Asked once the files are there, since the charts name some of the images. */
  readonly imagesOf: (root: string) => Promise<readonly WantedImage[]>;
  readonly withImages: boolean;
  readonly operatorKits: readonly OperatorKit[];
  readonly lock: Place["lock"];
}

export interface Made {
  readonly contents: Contents;
  /** What went into the operator's archives. */
  readonly operatorFiles: readonly BundledFile[];
  readonly operatorArchives: readonly string[];
  /** What is optional and not published, each with its reason. */
  readonly leftOut: readonly string[];
}

function requireAll(...outcomes: readonly Outcome<unknown>[]): void {
  refuseIfAny(
    outcomes.flatMap(({ problems }) => problems),
    "The bundle is not complete:",
    "The lock was not changed. What did arrive is kept, and the same command goes on from there.",
  );
}

/** A run without `--images` does not take out of the bundle what an earlier run put in and the site still runs. */
function stillWanted(before: readonly BundledImage[], wanted: readonly WantedImage[]): BundledImage[] {
  return before.filter(({ reference, digest }) =>
    wanted.some((each) => each.reference === reference && (each.digest ?? digest) === digest),
  );
}

async function fill(folder: BundleFolder, order: Order, publishers: Publishers, run: Run): Promise<Made> {
  const { root, cache, scratch } = folder;
  const before = await readContents(root);
  const skopeo = order.withImages ? await Skopeo.find(scratch) : undefined;
  const place = { root, cache, publishers, lock: order.lock };

  const files = await run.download(order.files, place);
  const byHand = await run.takeByHand(order.byHand, place);
  const parts = order.operatorKits.flatMap((kit) => kit.parts);
  const tools = await run.download(parts, { ...place, root: cache });
  requireAll(files, byHand, tools);

  const layout = new ImageLayout(root);
  const wanted = skopeo || before?.images.length ? await order.imagesOf(root) : [];
  const pulled = skopeo && (await run.pull(wanted, { skopeo, layout, scratch }));
  if (pulled) requireAll(pulled);
  const images = pulled?.results.flat() ?? stillWanted(before?.images ?? [], wanted);
  if (pulled) await layout.writeIndex(images);

  const operatorArchives: string[] = [];
  for (const kit of order.operatorKits) {
    run.tell("packing", `the operator's archive for ${kit.platform.os}-${kit.platform.architecture}`);
    operatorArchives.push(await packOperator(folder, kit));
  }
  const contents = { architectures: order.architectures, files: [...files.results.flat(), ...byHand.results], images };
  writeContents(root, contents);
  return { contents, operatorFiles: tools.results.flat(), operatorArchives, leftOut: run.leftOut.sort() };
}

export function makeBundle(root: string, order: Order, publishers: Publishers, pace: Pace): Promise<Made> {
  return withBundleFolder(root, (folder) => fill(folder, order, publishers, new Run(pace)));
}
