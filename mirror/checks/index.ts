import type { Site } from "../../config/site";
import { fetchChecksums } from "../checksums";
import { withClient } from "../client";
import { caught, MirrorError, type MirrorFinding } from "../finding";
import { checkBundle, checkKubernetes } from "./files";
import { type ArchByNode, checkImages } from "./images";

/** Asks the mirror for real files and manifests: its front page says nothing about them. */
export async function checkMirror(site: Site, archByNode: ArchByNode): Promise<MirrorFinding[]> {
  const architectures = [...new Set(Object.values(archByNode))].sort();
  const served = await withClient(site, async (client) => {
    const checksums = await fetchChecksums(client, site).catch(caught);
    if (checksums instanceof MirrorError && checksums.id !== "mirror-artifact") return [checksums.toFinding()];
    const [bundle, kubernetes, images] = await Promise.all([
      checksums instanceof MirrorError ? [checksums] : checkBundle(client, site, architectures, checksums),
      checkKubernetes(client, site, architectures),
      checkImages(client, site, archByNode),
    ]);
    return [...[...bundle, ...kubernetes].map((problem) => problem.toFinding()), ...images];
  });
  return [...new Map(served.map((each) => [each.found, each])).values()];
}
