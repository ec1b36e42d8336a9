import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { replaceFile } from "../../../lib/write-file";
import { type Manifest, parseManifest, platformOfConfig, REFERENCE_NAME } from "../../images/manifest";
import { IMAGES_FOLDER } from "../../layout";
import { hashFile, moveTo } from "../disk";

export interface BundledImage {
  /** As the inventory and the lock spell it. */
  readonly reference: string;
  readonly registry: string;
  readonly repository: string;
  readonly tag?: string | undefined;
  readonly digest: string;
}

/** The bundle's images, as one OCI image layout, in which they share their layers. */
export class ImageLayout {
  private readonly root: string;
  private readonly sound = new Set<string>();

  constructor(bundleFolder: string) {
    this.root = join(bundleFolder, IMAGES_FOLDER);
  }

  pathOf(digest: string): string {
    return join(this.root, "blobs", ...digest.split(":"));
  }

  /** Moves a file in, under the digest of what it holds. */
  async take(file: string): Promise<void> {
    const digest = `sha256:${await hashFile(file)}`;
    await moveTo(this.pathOf(digest), file);
    this.sound.add(digest);
  }

  async manifest(digest: string): Promise<Manifest & { readonly bytes: Buffer }> {
    const bytes = await readFile(this.pathOf(digest));
    const manifest = parseManifest(bytes);
    if (!manifest) throw new Error(`${digest} is neither an OCI manifest nor one of Docker's schema 2.`);
    return { ...manifest, bytes };
  }

  /** The first part of an image that is missing or damaged. */
  async flawOf(digest: string): Promise<string | undefined> {
    if (!(await this.holds(digest))) return digest;
    const { blobs, manifests = [] } = await this.manifest(digest);
    for (const blob of blobs) if (!(await this.holds(blob))) return blob;
    for (const child of manifests) {
      const flaw = await this.flawOf(child.digest);
      if (flaw) return flaw;
    }
    return undefined;
  }

  async linuxArchitectures(digest: string): Promise<string[]> {
    const { config, manifests = [] } = await this.manifest(digest);
    const platforms = config
      ? [platformOfConfig(await readFile(this.pathOf(config.digest)))]
      : manifests.map((child) => child.platform);
    return [...new Set(platforms.flatMap((each) => (each?.os === "linux" ? [each.architecture] : [])))];
  }

  async writeIndex(images: readonly BundledImage[]): Promise<void> {
    const manifests = await Promise.all(
      images.map(async ({ digest, reference }) => {
        const { mediaType, bytes } = await this.manifest(digest);
        return { mediaType, digest, size: bytes.length, annotations: { [REFERENCE_NAME]: reference } };
      }),
    );
    replaceFile(join(this.root, "oci-layout"), JSON.stringify({ imageLayoutVersion: "1.0.0" }));
    replaceFile(join(this.root, "index.json"), JSON.stringify({ schemaVersion: 2, manifests }, null, 2));
  }

  private async holds(digest: string): Promise<boolean> {
    if (!this.sound.has(digest) && `sha256:${await hashFile(this.pathOf(digest))}` === digest) this.sound.add(digest);
    return this.sound.has(digest);
  }
}
