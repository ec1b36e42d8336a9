import type { Site } from "../config/site";
import type { VersionKey } from "../config/versions";
import { contentType, reasonOf, requireContent } from "./answers";
import type { MirrorClient } from "./client";
import { MirrorError } from "./finding";
import { bundleUrl, CHECKSUMS } from "./layout";

/** A path under the bundle's folder to its SHA-256. */
export type Checksums = ReadonlyMap<string, string>;

export function parseChecksums(text: string): Checksums {
  const lines = text.matchAll(/^\uFEFF?([\da-f]{64}) [ *]?(?:\.\/)?(\S.*?)\s*$/gim);
  return new Map([...lines].map(([, digest = "", path = ""]) => [path, digest.toLowerCase()]));
}

export async function fetchChecksums(client: MirrorClient, site: Site): Promise<Checksums> {
  const { mirror, versions } = site;
  const answer = await client.get(`${bundleUrl(mirror)}/${CHECKSUMS}`);
  const what = `${CHECKSUMS} in repository ${mirror.bundleRepository}`;
  const version = mirror.bundlePath.includes(versions.kubernetes) ? `${versionAdvice(site, "kubernetes")} ` : "";
  const ifMissing = `${version}Upload the bundle, or point mirror.bundleRepository and mirror.bundlePath at it.`;
  requireContent(answer, "mirror-artifact", what, ifMissing);
  const checksums = parseChecksums(answer.body.toString());
  if (checksums.size > 0) return checksums;
  const found = `${what}: ${answer.url} holds no checksum (${contentType(answer)}: ${reasonOf(answer) || "empty"}).`;
  throw new MirrorError("mirror-artifact", found, "Upload the bundle again.");
}

export function versionAdvice(site: Site, key: VersionKey): string {
  return `Check that versions.${key}, ${site.versions[key]}, is a release that exists.`;
}

export function notListed(site: Site, key: VersionKey, paths: readonly string[]): MirrorError {
  return new MirrorError(
    "mirror-artifact",
    `${bundleUrl(site.mirror)}/${CHECKSUMS} does not list ${paths.join(", ")}, which versions.${key} (${site.versions[key]}) needs.`,
    "Name a version that the bundle holds, or upload a bundle that holds this one.",
  );
}
