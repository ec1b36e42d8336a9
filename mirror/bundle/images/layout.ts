import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { replaceFile } from "../../../lib/write-file";
import { OCI_INDEX, OCI_MANIFEST, Platform } from "../../images/store";
import { IMAGES_FOLDER } from "../../layout";
import { hashFile, moveTo } from "../disk";

export const Digest = z.string().regex(/^sha256:[\da-f]{64}$/);

const Descriptor = z.object({ digest: Digest, platform: Platform.optional() });
const Manifest = z.object({
  schemaVersion: z.literal(2),
  mediaType: z.string().optional(),
  manifests: z.array(Descriptor).optional(),
  config: Descriptor.optional(),
  layers: z.array(Descriptor).default([]),
});

/** An image's manifest, or an index of several. */
export interface Manifest {
  readonly digest: string;
  readonly bytes: Buffer;
  readonly mediaType: string;
  readonly children: readonly z.infer<typeof Descriptor>[];
  readonly config: string | undefined;
  /** The config and the layers. */
  readonly blobs: readonly string[];
}

function parseManifest(digest: string, bytes: Buffer): Manifest {
  const parsed = Manifest.safeParse(JSON.parse(bytes.toString()));
  if (!parsed.success) throw new Error(`${digest} is neither an OCI manifest nor one of Docker's schema 2.`);
  const { mediaType, manifests, config, layers } = parsed.data;
  return {
    digest,
    bytes,
    mediaType: mediaType ?? (manifests ? OCI_INDEX : OCI_MANIFEST),
    children: manifests ?? [],
    config: config?.digest,
    blobs: [...(config ? [config] : []), ...layers].map((each) => each.digest),
  };
}

function platformOfConfig(bytes: Buffer): z.infer<typeof Platform> | undefined {
  return Platform.safeParse(JSON.parse(bytes.toString())).data;
}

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

  async manifest(digest: string): Promise<Manifest> {
    return parseManifest(digest, await readFile(this.pathOf(digest)));
  }

  /** The first part of an image that is missing or damaged. */
  async flawOf(digest: string): Promise<string | undefined> {
    if (!(await this.holds(digest))) return digest;
    const { blobs, children } = await this.manifest(digest);
    for (const blob of blobs) if (!(await this.holds(blob))) return blob;
    for (const child of children) {
      const flaw = await this.flawOf(child.digest);
      if (flaw) return flaw;
    }
    return undefined;
  }

  async linuxArchitectures(digest: string): Promise<string[]> {
    const { config, children } = await this.manifest(digest);
    const platforms = config
      ? [platformOfConfig(await readFile(this.pathOf(config)))]
      : children.map((child) => child.platform);
    return [...new Set(platforms.flatMap((each) => (each?.os === "linux" ? [each.architecture] : [])))];
  }

  async writeIndex(images: readonly BundledImage[]): Promise<void> {
    const manifests = await Promise.all(
      images.map(async (image) => {
        const { mediaType, digest, bytes } = await this.manifest(image.digest);
        const annotations = { "org.opencontainers.image.ref.name": image.reference };
        return { mediaType, digest, size: bytes.length, annotations };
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
