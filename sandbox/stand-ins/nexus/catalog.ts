import { createHash } from "node:crypto";

/** A small body held in the catalog, or a large one on disk. */
export type Content = { readonly text: string } | { readonly file: string };

export interface Manifest {
  readonly mediaType: string;
  readonly text: string;
}

export interface ImageRepository {
  /** By tag and by digest. */
  readonly manifests: Record<string, Manifest>;
  /** By digest. */
  readonly blobs: Record<string, Content>;
}

/** Everything that the mirror serves. Plain data, so that it can be saved as JSON. */
export interface Catalog {
  /** By path under `/repository/`. */
  readonly files: Record<string, Content>;
  /** By Nexus repository and image name, such as `docker-hub/library/busybox`. */
  readonly images: Record<string, ImageRepository>;
}

/** The Nexus repository of each upstream registry. */
export const REGISTRIES: Readonly<Record<string, string>> = {
  "registry.k8s.io": "k8s",
  "docker.io": "docker-hub",
  "nvcr.io": "nvcr",
  "quay.io": "quay",
  "ghcr.io": "ghcr",
};

export interface Image {
  /** Full names, such as `registry.k8s.io/pause:3.10`. */
  readonly references: readonly string[];
  /** The index lists one manifest for each, all with the same layers. */
  readonly architectures: readonly string[];
  /** Uncompressed tar files. */
  readonly layers?: readonly { readonly file: string; readonly digest: string; readonly size: number }[];
  /** The OCI configuration's `config` member. */
  readonly config?: object;
}

export function emptyCatalog(): Catalog {
  return { files: {}, images: {} };
}

export function digestOf(text: string): string {
  return `sha256:${createHash("sha256").update(text).digest("hex")}`;
}

export function locate(reference: string): { key: string; tag: string } {
  const [, registry = "", name, tag] = /^([^/]+)\/([^:@]+):([^:@]+)$/.exec(reference) ?? [];
  const repository = REGISTRIES[registry];
  if (repository && name && tag) return { key: `${repository}/${name}`, tag };
  throw new Error(`"${reference}" is not REGISTRY/NAME:TAG with one of ${Object.keys(REGISTRIES).join(", ")}.`);
}

function describe(mediaType: string, text: string): { mediaType: string; digest: string; size: number } {
  return { mediaType, digest: digestOf(text), size: Buffer.byteLength(text) };
}

function manifest(kind: "manifest" | "index", members: object): Manifest {
  const mediaType = `application/vnd.oci.image.${kind}.v1+json`;
  return { mediaType, text: JSON.stringify({ schemaVersion: 2, mediaType, ...members }) };
}

export function addImage(catalog: Catalog, { references, architectures, layers = [], config = {} }: Image): void {
  for (const { key, tag } of references.map(locate)) {
    const { manifests, blobs } = (catalog.images[key] ??= { manifests: {}, blobs: {} });
    for (const { digest, file } of layers) blobs[digest] = { file };
    const platforms = architectures.map((architecture) => {
      const platform = { os: "linux", architecture };
      const rootfs = { type: "layers", diff_ids: layers.map(({ digest }) => digest) };
      const configText = JSON.stringify({ ...platform, config, rootfs });
      blobs[digestOf(configText)] = { text: configText };
      const image = manifest("manifest", {
        config: describe("application/vnd.oci.image.config.v1+json", configText),
        layers: layers.map(({ digest, size }) => ({
          mediaType: "application/vnd.oci.image.layer.v1.tar",
          digest,
          size,
        })),
      });
      manifests[digestOf(image.text)] = image;
      return { ...describe(image.mediaType, image.text), platform };
    });
    const index = manifest("index", { manifests: platforms });
    manifests[tag] = manifests[digestOf(index.text)] = index;
  }
}
