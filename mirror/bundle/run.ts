import { join } from "node:path";
import { isOciChart } from "../images/oci-chart";
import type { BundledFile } from "./contents";
import { hashFile, sizeOf } from "./disk";
import { type Download, obtain, type Place } from "./download/file";
import { NotPublished } from "./download/publishers";
import type { BundledImage } from "./images/layout";
import { type ImageSource, pullImage, type WantedImage } from "./images/pull";
import { type Outcome, type Pace, transferAll } from "./transfers";

/** The transfers of one `gpuplane bundle`: each is reported, and what is optional may be left out. */
export class Run {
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
