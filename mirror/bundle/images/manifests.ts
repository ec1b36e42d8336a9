import { z } from "zod";
import { OCI_INDEX, OCI_MANIFEST } from "../../images/media-types";
import { Platform } from "../../images/store";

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

export function parseManifest(digest: string, bytes: Buffer): Manifest {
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

export function platformOfConfig(bytes: Buffer): z.infer<typeof Platform> | undefined {
  return Platform.safeParse(JSON.parse(bytes.toString())).data;
}
