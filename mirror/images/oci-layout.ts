import { COPY_AGAIN, type DirectoryListing } from "../files/directory";
import { MirrorError } from "../finding";
import type { ImageReference } from "../inventory/types";
import { IMAGES_FOLDER } from "../layout";
import { type Manifest, parseManifest, REFERENCE_NAME } from "./manifest";
import type { ImageStore, Stored } from "./store";

export const LAYOUT_INDEX = `${IMAGES_FOLDER}/index.json`;

/** The images in the bundle's folder on one host. */
export class OciLayout implements ImageStore {
  private readonly entries: Manifest["manifests"];

  constructor(
    private readonly folderUrl: string,
    private readonly listing: DirectoryListing,
  ) {
    const index = listing.bytes.get(LAYOUT_INDEX);
    this.entries = index && parseManifest(index)?.manifests;
  }

  manifest(image: ImageReference, digest?: string): Promise<Stored> {
    const wanted =
      digest ?? this.entries?.find(({ annotations }) => annotations?.[REFERENCE_NAME] === image.reference)?.digest;
    if (wanted) return this.blob(image, wanted);
    const index = `${this.folderUrl}/${LAYOUT_INDEX}`;
    const remedy = `Run \`gpuplane bundle --images\`. ${COPY_AGAIN} Or name a registry's URL in mirror.registries.`;
    return Promise.reject(
      this.entries
        ? new MirrorError("mirror-image", `${image.reference} is missing: ${index} does not list it.`, remedy, 404)
        : new MirrorError("mirror-image", `${index} is missing or damaged.`, remedy),
    );
  }

  blob(image: ImageReference, digest: string): Promise<Stored> {
    const path = `${IMAGES_FOLDER}/blobs/${digest.replace(":", "/")}`;
    const [url, body] = [`${this.folderUrl}/${path}`, this.listing.bytes.get(path)];
    if (body) return Promise.resolve({ url, body });
    return Promise.reject(new MirrorError("mirror-image", `${image.reference}: ${url} is missing.`, COPY_AGAIN, 404));
  }

  has(digest: string): boolean {
    return this.listing.blobs.has(digest);
  }
}
