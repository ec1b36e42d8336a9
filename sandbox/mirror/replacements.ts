// Real charts and images from the user's own folders, served in place of those of the same name.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Catalog, type ImageRepository, locate } from "../stand-ins/nexus/catalog";
import { folderIn } from "../support/files";

interface Descriptor {
  readonly mediaType: string;
  readonly digest: string;
  readonly annotations?: Readonly<Record<string, string>>;
}

/** An index or an image's manifest. */
interface Listing {
  readonly manifests?: readonly Descriptor[];
  readonly config?: Descriptor;
  readonly layers?: readonly Descriptor[];
}

/** The archives in `SANDBOX_CHARTS`, by their paths in the bundle. */
export function replacementCharts(): Record<string, string> {
  const folder = folderIn("SANDBOX_CHARTS");
  if (!folder) return {};
  const archives = readdirSync(folder).filter((name) => name.endsWith(".tgz"));
  if (archives.length === 0) throw new Error(`SANDBOX_CHARTS names ${folder}, which holds no NAME-VERSION.tgz.`);
  return Object.fromEntries(archives.map((name) => [`charts/${name}`, join(folder, name)]));
}

function addManifest(repository: ImageRepository, layout: string, { mediaType, digest }: Descriptor): void {
  const fileOf = (blob: string): string => join(layout, "blobs", blob.replace(":", "/"));
  const text = readFileSync(fileOf(digest), "utf8");
  repository.manifests[digest] = { mediaType, text };
  const { manifests = [], config, layers = [] } = JSON.parse(text) as Listing;
  // An index may name platforms that were not copied.
  for (const child of manifests) if (existsSync(fileOf(child.digest))) addManifest(repository, layout, child);
  for (const blob of config ? [config, ...layers] : []) repository.blobs[blob.digest] = { file: fileOf(blob.digest) };
}

/** Adds the images of the OCI layout in `SANDBOX_IMAGES`, under their tags and their digests. Returns their names. */
export function addReplacementImages(catalog: Catalog): string[] {
  const layout = folderIn("SANDBOX_IMAGES");
  if (!layout) return [];
  const index = join(layout, "index.json");
  if (!existsSync(index))
    throw new Error(`SANDBOX_IMAGES names ${layout}, which is no OCI layout: it has no index.json.`);
  const { manifests = [] } = JSON.parse(readFileSync(index, "utf8")) as Listing;
  return manifests.map((descriptor) => {
    const name = descriptor.annotations?.["org.opencontainers.image.ref.name"] ?? descriptor.digest;
    const { key, tag } = locate(name);
    const repository = (catalog.images[key] ??= { manifests: {}, blobs: {} });
    addManifest(repository, layout, descriptor);
    Object.assign(repository.manifests, { [tag]: repository.manifests[descriptor.digest] });
    return name;
  });
}
