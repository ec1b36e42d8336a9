import { sha256 } from "../../lib/digest";
import { MirrorError } from "../finding";
import type { MirrorClient } from "../http/mirror";
import { type ImageReference, parseReference } from "../inventory/types";
import { publisherRoot } from "../layout";
import { parseManifest } from "./manifest";
import { Registry } from "./registry";

const SCHEME = "oci://";
const CHART_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

export function isOciChart(url: string): boolean {
  return url.startsWith(SCHEME);
}

export function chartReference(url: string): ImageReference {
  return parseReference(url.slice(SCHEME.length));
}

/** A chart in a registry is one layer, whose digest is the publisher's checksum. */
export function chartDigest(manifest: Buffer): string | undefined {
  return parseManifest(manifest)?.layers.find(({ mediaType }) => mediaType === CHART_LAYER)?.digest;
}

/** A chart's archive from `oci://registry/name:tag`. */
export async function pullChart(client: MirrorClient, url: string): Promise<Buffer> {
  const chart = chartReference(url);
  const remedy = "Check the add-on's version and source.";
  const registry = new Registry(client, publisherRoot(chart.registry), () => remedy);
  const digest = chartDigest((await registry.manifest(chart)).body);
  if (!digest) throw new MirrorError("mirror-artifact", `${url} is not a Helm chart.`, remedy);
  const { body } = await registry.blob(chart, digest);
  if (digest === `sha256:${sha256(body)}`) return body;
  throw new MirrorError(
    "mirror-artifact",
    `${url} has SHA-256 ${sha256(body)}, but its manifest says ${digest}.`,
    "Try again.",
  );
}
