import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { sha256 } from "../../../lib/digest";
import { replaceFile } from "../../../lib/write-file";
import { chartDigest, chartReference, isOciChart } from "../../images/oci-chart";
import { RegistryClient } from "../../images/registry-client";
import { publisherRoot } from "../../layout";
import { type Algorithm, hashFile, ifMissing, moveTo, sizeOf } from "../disk";
import type { Meter } from "../transfers";
import { bodyOf, type Publishers } from "./publishers";
import { completePartial, discardPartial, type Source } from "./resume";

/** Where to download a chart that is in a registry, with the token for that. */
async function locateOciChart(publishers: Publishers, chart: string): Promise<Source & { sha256: string }> {
  const { registry, name, tag } = chartReference(chart);
  const client = new RegistryClient(publishers, publisherRoot(registry));
  const digest = chartDigest(bodyOf(await client.send(name, `manifests/${tag}`)));
  if (!digest) throw new Error(`${chart} is not a Helm chart.`);
  const { root, authorization } = client;
  return { url: `${root}/${name}/blobs/${digest}`, authorization, sha256: digest.slice("sha256:".length) };
}

const ALGORITHMS: Readonly<Record<number, Algorithm>> = { 40: "sha1", 64: "sha256", 128: "sha512" };

export interface Download {
  readonly path: string;
  readonly url: string;
  /** Left out if its publisher has no such file. */
  readonly optional?: boolean | undefined;
  /** Absent where the publisher gives none. */
  readonly checksum?: { readonly url: string; readonly find: (text: string) => string | undefined } | undefined;
}

export interface Place {
  /** The folder that `Download.path` is under. */
  readonly root: string;
  readonly cache: string;
  readonly publishers: Publishers;
  readonly lock: { readonly name: string; readonly files: ReadonlyMap<string, string> };
}

export interface Obtained {
  readonly sha256: string;
  readonly how: "kept" | "downloaded" | "resumed";
}

async function statedChecksum({ url, checksum }: Download, publishers: Publishers): Promise<string | undefined> {
  if (!checksum) return undefined;
  const stated = checksum.find(await publishers.text(checksum.url))?.toLowerCase() ?? "";
  if (stated.length in ALGORITHMS) return stated;
  throw new Error(`${checksum.url} holds no checksum for ${url}, so the file was not taken.`);
}

/** Says how `file` differs from what its publisher states, if it does. */
async function againstPublisher(url: string, file: string, stated: string | undefined): Promise<string | undefined> {
  if (!stated) return (await sizeOf(file)) > 0 ? undefined : `${url} is empty.`;
  const algorithm = ALGORITHMS[stated.length];
  const actual = await hashFile(file, algorithm);
  if (actual === stated) return undefined;
  return `${url} has ${algorithm} ${actual}, but its publisher states ${stated}. It was discarded: look for a proxy that alters downloads.`;
}

function againstLock({ path, url }: Download, actual: string, lock: Place["lock"]): string | undefined {
  const locked = lock.files.get(path);
  if (locked === undefined || locked === actual) return undefined;
  return `${url} has SHA-256 ${actual}, but ${lock.name} pins ${locked} for the same version. It was discarded. Find out why it changed; to accept it, delete its entry from the lock.`;
}

/** A file gets its name in the bundle only once it agrees with its publisher's checksum and with the lock. */
export async function obtain(download: Download, place: Place, meter: Meter): Promise<Obtained> {
  const { publishers, lock } = place;
  const target = join(place.root, download.path);
  const key = join(place.cache, sha256(download.url));
  // The receipt covers a file that an interrupted run verified and did not get to lock.
  const [partial, receipt] = [`${key}.part`, `${key}.verified`];

  const present = await hashFile(target);
  const trusted = lock.files.get(download.path) ?? (await readFile(receipt, "utf8").catch(ifMissing));
  if (present !== undefined && present === trusted) return { sha256: present, how: "kept" };

  const layer = isOciChart(download.url) ? await locateOciChart(publishers, download.url) : undefined;
  for (let attempt = 1; ; attempt++) {
    const wasResumed = await completePartial(publishers, layer ?? download, partial, meter);
    const actual = (await hashFile(partial)) ?? "";
    const stated = layer?.sha256 ?? (await statedChecksum(download, publishers));
    const fault = (await againstPublisher(download.url, partial, stated)) ?? againstLock(download, actual, lock);
    if (!fault) {
      replaceFile(receipt, actual);
      await moveTo(target, partial);
    }
    await discardPartial(partial);
    if (!fault) return { sha256: actual, how: wasResumed ? "resumed" : "downloaded" };
    // The fault may be in what was kept from before.
    if (!wasResumed || attempt > 1) throw new Error(fault);
  }
}
