import type { Site } from "../../config/site";
import { MirrorError } from "../finding";
import { parseChecksums } from "../inventory/files";
import type { FileArtifact } from "../inventory/types";
import { bundleUrl, CHECKSUMS } from "../layout";
import type { Contents } from "./contents";
import { type Checksums, locate, requireIntact } from "./locate";
import type { FileSource } from "./source";

export const COPY_AGAIN = "Copy the whole folder that `gpuplane bundle` writes to that place on the host.";

/** What one host has in the bundle's folder, by path. */
export interface DirectoryListing {
  readonly contents: ReadonlyMap<string, Contents>;
  /** Of the small files that were asked for, and of the images' manifests. */
  readonly bytes: ReadonlyMap<string, Buffer>;
  /** The digests of the blobs in its OCI layout. */
  readonly blobs: ReadonlySet<string>;
}

export class DirectorySource implements FileSource {
  constructor(
    private readonly site: Site,
    private readonly listing: DirectoryListing,
  ) {}

  checksums(): Promise<Checksums> {
    const checksums = parseChecksums(this.listing.bytes.get(CHECKSUMS)?.toString() ?? "");
    return checksums.size > 0 ? Promise.resolve(checksums) : Promise.reject(this.missing(CHECKSUMS));
  }

  async read(file: FileArtifact): Promise<Buffer> {
    await this.verify(file);
    const bytes = this.listing.bytes.get(file.path);
    if (!bytes) throw this.missing(file.path);
    return bytes;
  }

  async verify(file: FileArtifact): Promise<void> {
    const location = locate(this.site, file, await this.checksums());
    const path = location.listedAs ?? file.path;
    const contents = this.listing.contents.get(path);
    if (!contents) throw this.missing(path);
    requireIntact(file, location, contents);
  }

  private missing(path: string): MirrorError {
    return new MirrorError(
      "mirror-artifact",
      `${bundleUrl(this.site.mirror)}/${path} is missing or empty.`,
      COPY_AGAIN,
    );
  }
}
