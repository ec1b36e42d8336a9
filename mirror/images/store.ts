import { sha256 } from "../../lib/digest";
import { MirrorError } from "../finding";
import type { ImageReference } from "../inventory/types";
import { type Manifest, parseManifest, type Platform, platformOfConfig } from "./manifest";

export interface Stored {
  readonly url: string;
  readonly body: Buffer;
}

/** A registry, or an OCI layout. What it lacks is a `MirrorError`. */
export interface ImageStore {
  /** The image's own, or one that its index names. */
  manifest(image: ImageReference, digest?: string): Promise<Stored>;
  blob(image: ImageReference, digest: string): Promise<Stored>;
  /** Only where that costs no request. A registry takes no manifest without its blobs. */
  has?(digest: string): boolean;
  /** Told of each layer that a node will pull. */
  warm?(image: ImageReference, digest: string): Promise<void>;
}

export interface ImageFacts {
  readonly url: string;
  readonly digest: string;
  /** Such as `linux/amd64`. Absent when the image does not say. */
  readonly platforms?: readonly string[];
}

const COPY_WHOLE =
  "Copy the image again, whole and unchanged: `gpuplane bundle --images`, or `skopeo copy --all --preserve-digests`.";

function intact(image: ImageReference, { url, body }: Stored, digest: string | undefined): Buffer {
  const actual = `sha256:${sha256(body)}`;
  if (!digest?.startsWith("sha256:") || digest === actual) return body;
  throw new MirrorError("mirror-image", `${image.reference}: ${url} is corrupt: its digest is ${actual}.`, COPY_WHOLE);
}

async function wholeManifest(
  store: ImageStore,
  image: ImageReference,
  stored: Stored,
  digest: string | undefined,
): Promise<Manifest> {
  const manifest = parseManifest(intact(image, stored, digest));
  if (!manifest) {
    const found = `${image.reference}: ${stored.url} is no manifest (${stored.body.toString("utf8", 0, 200).trim() || "empty"}).`;
    throw new MirrorError("mirror-image", found, "Check that the repository is of the Docker format.");
  }
  const lacking = manifest.blobs.find((blob) => store.has?.(blob) === false);
  if (lacking)
    throw new MirrorError("mirror-image", `${image.reference}: its blob ${lacking} is missing.`, COPY_WHOLE, 404);
  for (const layer of manifest.layers) await store.warm?.(image, layer.digest);
  return manifest;
}

/** An index may name a platform whose manifest was not copied, so those of `architectures` are fetched too. */
export async function examine(
  store: ImageStore,
  image: ImageReference,
  architectures: readonly string[],
): Promise<ImageFacts> {
  const top = await store.manifest(image);
  const { config, manifests = [] } = await wholeManifest(store, image, top, image.digest);
  const facts = { url: top.url, digest: `sha256:${sha256(top.body)}` };
  const nameOf = ({ os, architecture }: Platform): string => `${os}/${architecture}`;
  if (config) {
    const platform = platformOfConfig(intact(image, await store.blob(image, config.digest), config.digest));
    return { ...facts, platforms: platform && [nameOf(platform)] };
  }
  const platforms = new Set<string>();
  for (const { digest, platform } of manifests) {
    if (!platform) return facts;
    const name = nameOf(platform);
    if (!platforms.has(name) && architectures.some((each) => name === `linux/${each}`)) {
      const stored = await store.manifest(image, digest).catch((error: unknown) => {
        if (!(error instanceof MirrorError) || error.status !== 404) throw error;
        throw new MirrorError(
          "mirror-platform",
          `The manifest for ${name} is missing. ${error.found}`,
          COPY_WHOLE,
          404,
        );
      });
      await wholeManifest(store, image, stored, digest);
    }
    platforms.add(name);
  }
  return { ...facts, platforms: [...platforms].filter((name) => !name.startsWith("unknown")) };
}
