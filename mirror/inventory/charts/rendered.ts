// An add-on's chart is not known to us, so its images are read from what it renders.
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { z } from "zod";
import { image } from "../../../config/apps/schema/formats";
import type { Site } from "../../../config/site";
import { sha256 } from "../../../lib/digest";
import { descend, parseJson, valueAt } from "../../../lib/merge";
import { replaceIfPossible } from "../../../lib/write-file";
import { archivePath } from "../../layout";
import { type AppRelease, addonReleases } from "../app-releases";

/** No chart brings these, but a layer ahead of the add-ons does. */
export const LAYERS_API_VERSIONS = ["gateway.networking.k8s.io/v1", "cilium.io/v2", "k8s.cni.cncf.io/v1"];

export interface RenderRequest {
  readonly release: AppRelease["release"];
  /** Of the chart's archive or folder. */
  readonly path: string;
  readonly values: unknown;
  readonly kubernetes: string;
  readonly apiVersions: readonly string[];
}

/** Gives a release's objects, with its hooks and without its tests. */
export type Render = (request: RenderRequest) => Promise<readonly unknown[]>;

/** By the add-on's name: its chart's images, or why they are not known. */
export type RenderedImages = Readonly<Record<string, readonly string[] | string>>;

const withHelm: Render = async ({ release, path, values, kubernetes, apiVersions }) => {
  const cluster = [`--kube-version=${kubernetes}`, `--api-versions=${apiVersions.join()}`];
  const args = ["template", release.name, path, `--namespace=${release.namespace}`, "--skip-tests", "--values=-"];
  const running = promisify(execFile)("helm", [...args, ...cluster], { maxBuffer: 2 ** 28, timeout: 120_000 });
  running.child.stdin?.on("error", () => undefined).end(JSON.stringify(values));
  const { stdout } = await running.catch(({ code, stderr, message }: NodeJS.ErrnoException & { stderr?: string }) => {
    throw new Error(code === "ENOENT" ? "helm is not on PATH" : stderr || message);
  });
  const { parseAllDocuments } = await import("yaml");
  return parseAllDocuments(stdout, { uniqueKeys: false, logLevel: "error" }).map((each) => each.toJS() as unknown);
};

/** Containers' images, and what an operator's own kinds name in full under the key `image`. */
export function imagesIn(objects: readonly unknown[]): string[] {
  const found = objects
    .filter((object) => !/^(ConfigMap|Secret|CustomResourceDefinition)$/.test(String(valueAt(object, ["kind"]))))
    .flatMap((object) => [...descend(object)])
    .flatMap(([path, value]) => {
      if (path.at(-1) !== "image" || typeof value !== "string" || value === "") return [];
      return /^(c|initC)ontainers$/.test(String(path.at(-3))) || image.safeParse(value).success ? [value] : [];
    });
  return [...new Set(found)].sort();
}

async function renderArchive(archive: Buffer, request: Omit<RenderRequest, "path">, render: Render): Promise<string[]> {
  const folder = await mkdtemp(join(tmpdir(), "gpuplane-chart-"));
  try {
    const path = join(folder, "chart.tgz");
    await writeFile(path, archive);
    return imagesIn(await render({ ...request, path }));
  } finally {
    await rm(folder, { recursive: true });
  }
}

export interface Rendering {
  readonly render?: Render;
  /** Keeps each answer, so that a run without an edit renders nothing. */
  readonly cacheFolder?: string;
}

/** `archiveAt` takes a path in the bundle. An add-on whose chart is not at hand is left out. */
export async function renderedImages(
  site: Site,
  archiveAt: (path: string) => Promise<Buffer | undefined>,
  { render = withHelm, cacheFolder }: Rendering = {},
): Promise<RenderedImages> {
  const found: Record<string, readonly string[] | string> = {};
  for (const { release, chart, values } of site.apps.addons.flatMap((addon) => addonReleases(addon))) {
    const archive = chart && (await archiveAt(archivePath(chart)));
    if (!archive) continue;
    const request = { release, values, kubernetes: site.versions.kubernetes, apiVersions: LAYERS_API_VERSIONS };
    const note = cacheFolder && join(cacheFolder, "chart-images", sha256(JSON.stringify([sha256(archive), request])));
    const kept = note && z.array(z.string()).safeParse(await readFile(note).then(parseJson, () => undefined)).data;
    const images = kept || (await renderArchive(archive, request, render).catch(({ message }: Error) => message));
    if (note && !kept && typeof images !== "string") replaceIfPossible(note, JSON.stringify(images));
    found[release.name] = images;
  }
  return found;
}
