import type { Site } from "../../config/site";
import { FileCache } from "../files/cache";
import { isListed, PUSH_AGAIN } from "../files/locate";
import type { FileSource } from "../files/source";
import { caught, MirrorError, type MirrorFinding } from "../finding";
import type { ChartContents } from "../inventory/charts/archive";
import type { ChartDefaults } from "../inventory/charts/rule";
import type { FileArtifact } from "../inventory/types";
import { isRequired } from "../sources";
import { replaceIfPossible } from "../write-file";
import { chartDefaults } from "./chart-defaults";
import { type Needs, nodesThatInstall } from "./needs";

/** Without the optional files that the mirror does not have. */
export async function wantedFiles(
  site: Site,
  source: FileSource,
  files: readonly FileArtifact[],
): Promise<FileArtifact[]> {
  const checksums = await source.checksums();
  return files.filter((file) => isRequired(site.mirror, file) || (!site.mirror.lock && isListed(checksums, file)));
}

/** Hashes each program and archive that some host is about to install, and no other. */
export async function checkPrograms(
  source: FileSource,
  files: readonly FileArtifact[],
  needs: Needs,
): Promise<MirrorFinding[]> {
  const findings = files.map(async (file) => {
    const nodes = nodesThatInstall(needs, file);
    if (nodes.length === 0 && !needs.architectures?.some((each) => each === file.architecture)) return [];
    return source.verify(file).then(
      () => [],
      (error: unknown) => [caught(error).toFinding(nodes)],
    );
  });
  return (await Promise.all(findings)).flat();
}

export interface Caching {
  readonly folder?: string;
  /** Asks the mirror even for what has a verified copy. */
  readonly refresh: boolean;
}

/** Checks charts and CRDs, and gives what the charts say of their images. */
export async function checkDocuments(
  site: Site,
  source: FileSource,
  files: readonly FileArtifact[],
  { folder, refresh }: Caching,
): Promise<{ findings: MirrorFinding[]; charts: ChartContents }> {
  const cache = folder === undefined ? undefined : new FileCache(site, folder, source);
  const findings: MirrorFinding[][] = [];
  const charts: Record<string, ChartDefaults> = {};

  async function check(file: FileArtifact): Promise<void> {
    const copy = refresh ? undefined : await cache?.current(file);
    const content = copy ?? (await source.read(file));
    if (file.kind === "chart") {
      const chart = await chartDefaults(content, folder).catch((error: Error) => {
        throw new MirrorError("mirror-artifact", `${file.path} is not a Helm chart: ${error.message}.`, PUSH_AGAIN);
      });
      if (file.versionKey) charts[file.versionKey] = chart;
    }
    if (!copy) cache?.keep(file, content, replaceIfPossible);
  }

  await Promise.all(
    files.map((file, index) => check(file).catch((error: unknown) => (findings[index] = [caught(error).toFinding()]))),
  );
  return { findings: findings.flat(), charts };
}
