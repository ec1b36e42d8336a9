import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { parseJson } from "../http/answers";
import { readChart } from "../inventory/charts/archive";
import type { ChartDefaults } from "../inventory/charts/rule";
import { sha256 } from "../sha256";
import { replaceIfPossible } from "../write-file";

/** Raise it when `readChart` comes to read an archive differently. */
const FORMAT = 1;

const Kept = z.object({
  appVersion: z.string(),
  values: z.record(z.string(), z.unknown()),
  subchartVersions: z.record(z.string(), z.string()),
});

/** Kept under the archive's digest, since parsing the charts' YAML would be most of a check that finds nothing new. */
export async function chartDefaults(archive: Buffer, cacheFolder: string | undefined): Promise<ChartDefaults> {
  if (cacheFolder === undefined) return readChart(archive);
  const path = join(cacheFolder, "chart-defaults", `${sha256(archive)}.${FORMAT}.json`);
  const kept = Kept.safeParse(await readFile(path).then(parseJson, () => undefined)).data;
  if (kept) return kept;
  const defaults = await readChart(archive);
  replaceIfPossible(path, JSON.stringify(defaults));
  return defaults;
}
