import { z } from "zod";
import { parseJson } from "../../lib/merge";

const OCI_INDEX = "application/vnd.oci.image.index.v1+json";
const OCI_MANIFEST = "application/vnd.oci.image.manifest.v1+json";

/** For `Accept`. */
export const ANY_MANIFEST = [
  OCI_INDEX,
  OCI_MANIFEST,
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");

/** The annotation by which an image layout's index names an image. */
export const REFERENCE_NAME = "org.opencontainers.image.ref.name";

const Platform = z.object({ os: z.string(), architecture: z.string() });
export type Platform = z.infer<typeof Platform>;

const Descriptor = z.object({
  // It becomes a path.
  digest: z.string().regex(/^\w+:\w+$/),
  mediaType: z.string().optional(),
  platform: Platform.optional(),
  annotations: z.record(z.string(), z.string()).nullish(),
});

const Manifest = z
  .object({
    mediaType: z.string().optional(),
    manifests: z.array(Descriptor).optional(),
    config: Descriptor.optional(),
    layers: z.array(Descriptor).default([]),
  })
  .refine(({ manifests, config }) => manifests ?? config)
  .transform(({ mediaType, ...parts }) => ({
    ...parts,
    mediaType: mediaType ?? (parts.manifests ? OCI_INDEX : OCI_MANIFEST),
    blobs: [...(parts.config ? [parts.config] : []), ...parts.layers].map(({ digest }) => digest),
  }));

/** That of an image or a chart, or an index, which has `manifests`. */
export type Manifest = z.infer<typeof Manifest>;

export function parseManifest(bytes: Buffer): Manifest | undefined {
  return Manifest.safeParse(parseJson(bytes)).data;
}

export function platformOfConfig(bytes: Buffer): Platform | undefined {
  return Platform.safeParse(parseJson(bytes)).data;
}
