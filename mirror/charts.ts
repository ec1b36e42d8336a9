import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Site } from "../config/site";
import { requireContent } from "./answers";
import { type Checksums, fetchChecksums, notListed } from "./checksums";
import { type MirrorClient, withClient } from "./client";
import { caught, MirrorError } from "./finding";
import { bundleUrl, CHART_NAMES, type ChartKey, chartPath, CHECKSUMS } from "./layout";
import { sha256 } from "./sha256";

const ATTEMPTS = 3;

const checksumsOf = new WeakMap<Site, Promise<Checksums>>();

/** Relative, because it is an input of the Helm release: every checkout must give the same one. */
export function cachedChartPath(site: Site, chart: ChartKey): string {
  return `.gpuplane/${chartPath(site.versions, chart)}`;
}

/** Returns `cachedChartPath`, once the file there is the one that the mirror's SHA256SUMS names. */
export function fetchChart(site: Site, chart: ChartKey): Promise<string> {
  const inBundle = chartPath(site.versions, chart);
  const url = `${bundleUrl(site.mirror)}/${inBundle}`;
  const path = cachedChartPath(site, chart);
  // Says what was verified, and from where: another stack's mirror may hold another file of this name.
  const receiptPath = `${path}.verified`;
  const receipt = (digest: string): string => `${digest}  ${url}\n`;

  return withClient(site, async (client) => {
    const cached = await readFile(path).then(sha256, () => undefined);
    const recorded = await readFile(receiptPath, "utf8").catch(() => undefined);
    const checksums = await sharedChecksums(client, site).catch(caught);
    if (checksums instanceof MirrorError) {
      if (cached !== undefined && recorded === receipt(cached)) return path;
      throw checksums;
    }
    const expected = checksums.get(inBundle);
    if (expected === undefined) throw notListed(site, chart, [inBundle]);
    if (cached !== expected) await replace(path, await download(client, url, expected, CHART_NAMES[chart]));
    if (recorded !== receipt(expected)) await replace(receiptPath, receipt(expected));
    return path;
  });
}

/** Charts that are fetched together share one request. */
function sharedChecksums(client: MirrorClient, site: Site): Promise<Checksums> {
  const pending = checksumsOf.get(site) ?? fetchChecksums(client, site).finally(() => checksumsOf.delete(site));
  checksumsOf.set(site, pending);
  return pending;
}

async function download(client: MirrorClient, url: string, expected: string, name: string): Promise<Buffer> {
  for (let attempt = 1; ; attempt++) {
    const answer = await client.get(url).catch((error: unknown) => {
      const { id, found, remedy } = caught(error);
      throw new MirrorError(id, `${found} Its SHA-256 should be ${expected}.`, remedy);
    });
    requireContent(answer, "mirror-artifact", `The ${name} chart`, "Upload the bundle again.");
    const actual = sha256(answer.body);
    if (actual === expected) return answer.body;
    if (attempt < ATTEMPTS) continue;
    throw new MirrorError(
      "mirror-artifact",
      `${url} has SHA-256 ${actual} (${answer.body.length} bytes), but ${CHECKSUMS} says ${expected}.`,
      "Upload the bundle again, and clear any cache in front of the mirror.",
    );
  }
}

async function replace(path: string, content: Buffer | string): Promise<void> {
  const temporary = `${path}.${randomUUID()}.part`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(temporary, content);
    await rename(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}
