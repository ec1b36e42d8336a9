import { join } from "node:path";
import { type Contents, readContents, writeContents } from "./contents";
import { hashFile, sizeOf } from "./disk";
import { type Download, obtain, type Place } from "./download/file";
import { NotPublished } from "./download/not-published";
import { isOciChart } from "./download/oci-chart";
import type { Publishers } from "./download/publishers";
import { type BundleFolder, withBundleFolder } from "./folder";
import { type BundledImage, ImageLayout } from "./images/layout";
import { type ImageSource, pullImage, type WantedImage } from "./images/pull";
import { Skopeo } from "./images/skopeo";
import { packOperator } from "./operator/archive";
import type { OperatorKit } from "./operator/downloads";
import { type Outcome, type Pace, refuseIfAny, transferAll } from "./transfers";

type BundledFile = Contents["files"][number];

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

class Run {
  readonly leftOut: string[] = [];

  constructor(private readonly pace: Pace) {}

  download(downloads: readonly Download[], place: Place): Promise<Outcome<BundledFile[]>> {
    return transferAll(
      downloads,
      ({ path }) => path,
      this.pace,
      async (download, meter) => {
        const { path, url, checksum, optional } = download;
        const obtained = await obtain(download, place, meter).catch((error: Error) => this.omit(path, optional, error));
        if (!obtained) return [];
        this.tell(obtained.how, path);
        const size = await sizeOf(join(place.root, path));
        return [
          { path, sha256: obtained.sha256, size, url, checksumUrl: checksum?.url ?? (isOciChart(url) ? url : null) },
        ];
      },
    );
  }

  takeByHand(paths: readonly string[], { root, lock }: Place): Promise<Outcome<BundledFile>> {
    return transferAll(paths, String, this.pace, async (path) => {
      const file = join(root, path);
      const [sha256, locked] = [await hashFile(file), lock.files.get(path)];
      if (!sha256) throw new Error(`The stack file gives no URL for it. Give one, or put the file at ${file}.`);
      if (locked && locked !== sha256)
        throw new Error(`${file} has SHA-256 ${sha256}, but ${lock.name} pins ${locked}.`);
      this.tell("kept", path);
      return { path, sha256, size: await sizeOf(file), url: null, checksumUrl: null };
    });
  }

  pull(images: readonly WantedImage[], source: ImageSource): Promise<Outcome<BundledImage[]>> {
    return transferAll(
      images,
      ({ reference }) => reference,
      this.pace,
      async (wanted, meter) => {
        const { reference, optional, assumed } = wanted;
        const pulled = await pullImage(wanted, source, meter).catch((error: Error) => {
          if (assumed && error instanceof NotPublished) error.message += ` ${assumed}`;
          return this.omit(reference, optional, error);
        });
        if (!pulled) return [];
        if (assumed) this.tell("warning", `${reference}: ${assumed}`);
        const { image, how, lacking } = pulled;
        this.tell(how, lacking.length > 0 ? `${reference} (not published for ${lacking.join(", ")})` : reference);
        return [image];
      },
    );
  }

  tell(verb: string, name: string): void {
    this.pace.progress.say(`${verb.padEnd(10)} ${name}`);
  }

  private omit(name: string, optional: boolean | undefined, error: Error): undefined {
    if (!optional || !(error instanceof NotPublished)) throw error;
    this.leftOut.push(`${name}: ${error.message}`);
    return undefined;
  }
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
