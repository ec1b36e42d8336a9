import type { Site } from "../../config/site";
import { type VersionKey, withoutV } from "../../config/versions";
import { elsewhere } from "../address";
import { MirrorError } from "../finding";
import type { FileArtifact, PublisherChecksum } from "../inventory/types";
import { bundleUrl, CHECKSUMS } from "../layout";
import type { Contents } from "./contents";

/** A path under the bundle's folder to its SHA-256. */
export type Checksums = ReadonlyMap<string, string>;

export interface Expected {
  readonly sha256: string;
  /** The file that says so. */
  readonly by: string;
}

export interface Location {
  readonly url: string;
  /** Under which the bundle lists it. */
  readonly listedAs?: string;
  readonly expected?: Expected;
  /** A program must hold this text, since neither its name nor a lock says which version it is. */
  readonly version?: string;
  /** Where to ask, if nothing is expected yet. */
  readonly checksum?: PublisherChecksum;
}

export const PUSH_AGAIN = "Run `gpuplane bundle` again, and `gpuplane bundle push` or copy its folder to the hosts.";

export function versionAdvice(site: Site, key: VersionKey): string {
  return `Check that versions.${key}, ${site.versions[key]}, is a release that exists.`;
}

export function isListed(checksums: Checksums, { path, olderPath = path }: FileArtifact): boolean {
  return checksums.has(path) || checksums.has(olderPath);
}

function nowhere(site: Site, { path, versionKey }: FileArtifact): MirrorError {
  const bundle = bundleUrl(site.mirror);
  if (!bundle)
    return new MirrorError(
      "mirror-artifact",
      `${path} has no source, and there is no mirror.`,
      "Give the add-on a `source`.",
    );
  const neededBy = versionKey ? `versions.${versionKey} (${site.versions[versionKey]})` : "an add-on";
  const found = `${bundle}/${path} is missing: ${CHECKSUMS} does not list ${path}, which ${neededBy} needs.`;
  return new MirrorError("mirror-artifact", found, `${PUSH_AGAIN} Or name a version that the bundle holds.`);
}

/** The choice that lib/download.sh makes on a host. */
export function locate(site: Site, file: FileArtifact, checksums: Checksums): Location {
  const { lock } = site.mirror;
  const entry = lock?.files[file.path];
  const locked = lock && entry && { sha256: entry.sha256, by: lock.file };
  for (const listedAs of [file.path, ...(file.olderPath ? [file.olderPath] : [])]) {
    const sha256 = checksums.get(listedAs);
    if (sha256 === undefined) continue;
    const url = `${bundleUrl(site.mirror)}/${listedAs}`;
    if (locked?.sha256 === sha256) return { url, listedAs, expected: locked };
    const version = listedAs !== file.path && file.versionKey ? withoutV(site.versions[file.versionKey]) : undefined;
    if (!locked) return { url, listedAs, expected: { sha256, by: CHECKSUMS }, version };
    throw new MirrorError(
      "mirror-lock",
      `The mirror's ${CHECKSUMS} gives ${url} the SHA-256 ${sha256}, but ${locked.by} says ${locked.sha256}.`,
      "The mirror holds other bytes than were bundled. Find out why, and push the bundle that the lock was made with.",
    );
  }
  const other = elsewhere(site.mirror, file);
  if (!other) throw nowhere(site, file);
  return { ...other, expected: locked };
}

/** Throws unless the bytes are the expected ones, and for the right machine. */
export function requireIntact(file: FileArtifact, { url, expected, version }: Location, contents: Contents): void {
  const { sha256, size, machines, damage } = contents;
  const foreign = machines.filter((machine) => machine !== file.architecture);
  const differs = expected && expected.sha256 !== sha256;
  const mismatch = `has SHA-256 ${sha256} (${size} bytes), but ${expected?.by} says ${expected?.sha256}`;
  const replace = `Remove it from the mirror and from any cache in front of it. ${PUSH_AGAIN}`;
  if (file.architecture && foreign.length > 0) {
    const found = `${url} is for the wrong architecture: ${foreign.join(" and ")}, not ${file.architecture}.`;
    throw new MirrorError("mirror-platform", differs ? `${found} It ${mismatch}.` : found, replace);
  }
  if (differs) throw new MirrorError("mirror-artifact", `${url} is corrupt or was replaced: it ${mismatch}.`, replace);
  if (damage) throw new MirrorError("mirror-artifact", `${url} is a corrupt archive: ${damage}.`, replace);
  if (file.architecture && machines.length === 0) {
    throw new MirrorError("mirror-artifact", `${url} holds no Linux binary (${size} bytes).`, replace);
  }
  if (version && !contents.mentions) {
    const found = `The bundle lacks ${file.path}, and ${url} is not version ${version}, which versions.${file.versionKey} names.`;
    throw new MirrorError("mirror-artifact", found, PUSH_AGAIN);
  }
}
