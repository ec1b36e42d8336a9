import type { Site } from "../../config/site";
import type { VersionKey } from "../../config/versions";
import { contentType, reasonOf, requireContent } from "../answers";
import { type Checksums, notListed, versionAdvice } from "../checksums";
import type { Answer, MirrorClient } from "../client";
import { caught, MirrorError } from "../finding";
import * as layout from "../layout";

const SAMPLE_BYTES = 1024;

/** The files that one version key brings. */
interface FileGroup {
  readonly key: VersionKey;
  readonly paths: readonly string[];
}

function bundleFiles(site: Site, architectures: readonly string[]): FileGroup[] {
  const { versions } = site;
  const crds = layout.GATEWAY_API_KINDS.map((kind) => layout.gatewayApiPath(versions.gatewayApi, kind));
  return [
    ...Object.entries(layout.runtimePaths(versions)).map(([key, path]) => ({
      key: key as layout.RuntimePart,
      paths: architectures.map((arch) => path.replace(layout.ARCH, arch)),
    })),
    ...layout.chartsInUse(site).map((key) => ({ key, paths: [layout.chartPath(versions, key)] })),
    ...(site.gatewayApi.enabled ? [{ key: "gatewayApi" as const, paths: crds }] : []),
  ];
}

export async function checkBundle(
  client: MirrorClient,
  site: Site,
  architectures: readonly string[],
  checksums: Checksums,
): Promise<MirrorError[]> {
  const problems = bundleFiles(site, architectures).map(async ({ key, paths }) => {
    const unlisted = paths.filter((path) => !checksums.has(path));
    if (unlisted.length > 0) return [notListed(site, key, unlisted)];
    return firstProblem(paths, async (path) => {
      const what = `${path} in repository ${site.mirror.bundleRepository}`;
      const ifMissing = `${layout.CHECKSUMS} lists it, so the upload is incomplete. Upload the bundle again.`;
      await probe(client, `${layout.bundleUrl(site.mirror)}/${path}`, what, ifMissing);
    });
  });
  return (await Promise.all(problems)).flat();
}

export async function checkKubernetes(
  client: MirrorClient,
  site: Site,
  architectures: readonly string[],
): Promise<MirrorError[]> {
  const { mirror, versions } = site;
  const ifMissing = `${versionAdvice(site, "kubernetes")} mirror.kubernetesRepository must be a proxy of dl.k8s.io.`;
  const files = layout.KUBERNETES_PROGRAMS.flatMap((program) => [`${program}.sha256`, program]);
  const problems = architectures.map((arch) =>
    firstProblem(files, (file) => {
      const url = `${layout.kubernetesUrl(mirror, versions.kubernetes).replace(layout.ARCH, arch)}/${file}`;
      return probe(client, url, `${file} for ${arch} in repository ${mirror.kubernetesRepository}`, ifMissing);
    }),
  );
  return (await Promise.all(problems)).flat();
}

/** Files of one kind fail together, and the mirror may count requests against a daily limit. */
async function firstProblem(files: readonly string[], check: (file: string) => Promise<void>): Promise<MirrorError[]> {
  try {
    for (const file of files) await check(file);
    return [];
  } catch (error) {
    return [caught(error)];
  }
}

/** HEAD would miss a login page that is served in the file's place, so the first bytes are fetched. */
async function probe(client: MirrorClient, url: string, what: string, ifMissing: string): Promise<void> {
  const range = url.endsWith(".sha256") ? undefined : { range: `bytes=0-${SAMPLE_BYTES - 1}` };
  const answer = await client.get(url, { headers: range, firstBytes: SAMPLE_BYTES });
  requireContent(answer, "mirror-artifact", what, ifMissing);
  if (looksRight(answer)) return;
  const found = `${what}: ${url} is something else (${contentType(answer)}: ${reasonOf(answer) || "empty"}).`;
  throw new MirrorError("mirror-artifact", found, "Remove it from the mirror, and upload or cache the real file.");
}

function looksRight({ url, body }: Answer): boolean {
  if (/\.(tgz|tar\.gz)$/.test(url)) return body[0] === 0x1f && body[1] === 0x8b;
  const start = body.toString("latin1", 0, SAMPLE_BYTES);
  if (url.endsWith(".sha256")) return /^[\da-f]{64}\b/i.test(start);
  return /^\s*[^\s{<]/.test(start);
}
