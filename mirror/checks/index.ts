import type { Site } from "../../config/site";
import { MirrorError, type MirrorFinding } from "../finding";
import { withClient } from "../http/mirror";
import { checkFiles } from "./files";
import { staleLock } from "./lock";
import { type Access, architecturesOf, type Needs } from "./needs";
import { checkImages } from "./registries";

export type { Access };

function missingPassword({ mirror }: Site, { password }: Access): MirrorError | undefined {
  if (!mirror.username || password) return undefined;
  const remedy =
    "Run `pulumi config set --secret gpuplane:mirrorPassword`. The gpuplane command also reads GPUPLANE_MIRROR_PASSWORD.";
  return new MirrorError("mirror-login", `mirror.username is ${mirror.username}, but no password is set.`, remedy);
}

/** Asks for the real files and manifests: a mirror's front page says nothing about them. */
export async function checkMirror(site: Site, needs: Needs, access: Access = {}): Promise<MirrorFinding[]> {
  const early = [missingPassword(site, access), staleLock(site, architecturesOf(needs))];
  if (early.some(Boolean)) return early.flatMap((error) => error?.toFinding() ?? []);
  const findings = await withClient(site, access.password, async (client) => {
    const files = await checkFiles(client, needs, access);
    return [...files.findings, ...(files.hopeless ? [] : await checkImages(client, needs, access, files.charts))];
  });
  return [...new Map(findings.map((each) => [`${each.found} ${each.nodes.join()}`, each])).values()];
}
