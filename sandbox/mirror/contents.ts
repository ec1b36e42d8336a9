// The paths are spelt out here and not taken from the product, so that a mistake in its layout shows as a 404.
import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { kubernetesImages } from "../images/kubernetes";
import { layerOf, tarball } from "../images/layers";
import type { ImageSpec, StandInArtifacts } from "../images/spec";
import { paths } from "../paths";
import { type UpstreamSources, upstreamSources } from "../programs/go";
import { olderKubernetes, olderKubeVip, olderRunc, withKubernetes, withOlderRunc } from "../programs/older";
import type { Programs, Versions } from "../programs/programs";
import { CONTAINERD_PROGRAMS, NODE_PROGRAMS } from "../programs/sources";
import { buildClusterStandIns } from "../stand-ins/cluster/build";
import { addImage, type Catalog, emptyCatalog } from "../stand-ins/nexus/catalog";
import { cached, cacheFolder, fileDigest } from "../support/cache";
import { place, stage } from "../support/files";
import { architecture } from "../support/machine";
import { say } from "../support/progress";
import { allFinished } from "../support/wait";
import { realCilium } from "../vm/cilium";
import { buildExtras } from "./extras";
import { addReplacementImages, replacementCharts } from "./replacements";

const IMAGE_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

async function runtimeFiles(programs: Programs, versions: Versions, workDir: string): Promise<Record<string, string>> {
  const archive = async (name: string, files: [string, string][], members: string[]): Promise<string> =>
    tarball(await stage(join(workDir, `${name}-archive`), Object.fromEntries(files)), members);
  const cni = join(programs.tools, "usr/lib/cni");
  const [containerd, cniPlugins, crictl] = await Promise.all([
    archive(
      "containerd",
      CONTAINERD_PROGRAMS.map((name) => [`bin/${name}`, programs.path(name)]),
      ["bin"],
    ),
    archive(
      "cni",
      (await readdir(cni)).map((name) => [name, join(cni, name)]),
      ["."],
    ),
    archive("crictl", [["crictl", programs.path("crictl")]], ["crictl"]),
  ]);
  return {
    [`bin/containerd-${versions.containerd}-linux-${architecture}.tar.gz`]: containerd,
    [`bin/runc.${architecture}`]: programs.path("runc"),
    [`bin/cni-plugins-linux-${architecture}-${versions.cniPlugins}.tgz`]: cniPlugins,
    [`bin/crictl-${versions.crictl}-linux-${architecture}.tar.gz`]: crictl,
  };
}

/** Serves a file from the cache, where it outlives the folder that it was built in. Returns its digest. */
async function addFile(catalog: Catalog, path: string, source: string): Promise<string> {
  const digest = await fileDigest(source);
  const folder = await cached(cacheFolder("archives/file", [digest]), (draft) => place(source, join(draft, "file")));
  catalog.files[path] = { file: join(folder, "file") };
  return digest;
}

async function addBundle(catalog: Catalog, version: string, files: Readonly<Record<string, string>>): Promise<void> {
  const folder = `content/k8s-offline/${version}`;
  let sums = "";
  for (const [path, source] of Object.entries(files)) {
    sums += `${await addFile(catalog, `${folder}/${path}`, source)}  ${path}\n`;
  }
  catalog.files[`${folder}/SHA256SUMS`] = { text: sums };
}

async function addRelease(catalog: Catalog, programs: Programs, version: string): Promise<void> {
  for (const name of NODE_PROGRAMS) {
    const path = `k8s-release/release/${version}/bin/linux/${architecture}/${name}`;
    catalog.files[`${path}.sha256`] = { text: await addFile(catalog, path, programs.path(name)) };
  }
}

async function addImages(catalog: Catalog, images: readonly ImageSpec[]): Promise<void> {
  const folders = [...new Set(images.flatMap((image) => image.layers))];
  const packed = new Map(await allFinished(folders.map(async (folder) => [folder, await layerOf(folder)] as const)));
  for (const { references, layers, entrypoint, env = [], user } of images) {
    addImage(catalog, {
      references,
      architectures: [architecture],
      layers: layers.flatMap((folder) => packed.get(folder) ?? []),
      config: {
        ...(entrypoint.length > 0 ? { Entrypoint: entrypoint } : { Cmd: ["sh"] }),
        User: user,
        Env: env.some((variable) => variable.startsWith("PATH=")) ? env : [IMAGE_PATH, ...env],
      },
    });
  }
}

async function clusterStandIns(
  programs: Programs,
  versions: Versions,
  sources: UpstreamSources,
  workDir: string,
): Promise<StandInArtifacts> {
  await mkdir(workDir);
  return buildClusterStandIns({
    workDir,
    rootfs: programs.rootfs,
    program: programs.path,
    realKubeVip: programs.has("kube-vip") ? programs.path("kube-vip") : undefined,
    sources,
    upstreamDir: process.env.UPSTREAM_DIR ? resolve(process.env.UPSTREAM_DIR) : undefined,
    kubernetesVersion: versions.kubernetes,
  });
}

function withOlderKubeVipTag(image: ImageSpec): ImageSpec {
  const name = "ghcr.io/kube-vip/kube-vip:";
  const isKubeVip = image.references.some((reference) => reference.startsWith(name));
  return isKubeVip ? { ...image, references: [...image.references, name + olderKubeVip] } : image;
}

async function addKubernetes(catalog: Catalog, programs: Programs, version: string, workDir: string): Promise<void> {
  await addImages(catalog, await kubernetesImages(programs, version, join(workDir, version)));
  await addRelease(catalog, programs, version);
}

/** Everything that a site's mirror must hold, made from the sandbox's programs and stand-ins. Only a guest gets Cilium's agent. */
export async function buildCatalog(
  programs: Programs,
  versions: Versions,
  forGuest = false,
  withExtras = false,
): Promise<Catalog> {
  const workDir = await mkdtemp(join(paths.cache, "mirror.draft-"));
  try {
    const catalog = emptyCatalog();
    const charts = replacementCharts();
    const sources = await upstreamSources();
    const standIns = await clusterStandIns(programs, versions, sources, join(workDir, "stand-ins"));
    const cilium = forGuest ? await realCilium(sources.cilium, join(workDir, "cilium")) : undefined;
    const extras = withExtras ? await buildExtras(join(workDir, "extras"), programs.rootfs) : undefined;
    const [runtime] = await Promise.all([
      runtimeFiles(programs, versions, workDir),
      addImages(catalog, [
        ...standIns.images.map(withOlderKubeVipTag),
        ...(cilium?.images ?? []),
        ...(extras?.images ?? []),
      ]),
      addKubernetes(catalog, programs, versions.kubernetes, workDir),
    ]);
    const runc = (await withOlderRunc(programs)).path("runc");
    const files = {
      ...runtime,
      ...standIns.bundleFiles,
      ...cilium?.bundleFiles,
      ...extras?.bundleFiles,
      ...charts,
      [`bin/runc-${olderRunc.version}.${architecture}`]: runc,
    };
    await addBundle(catalog, versions.kubernetes, files);
    if (olderKubernetes) {
      await addKubernetes(catalog, await withKubernetes(programs, olderKubernetes), olderKubernetes, workDir);
      await addBundle(catalog, olderKubernetes, files);
    }
    const replaced = [...Object.keys(charts), ...addReplacementImages(catalog)];
    if (replaced.length > 0) say(`SANDBOX_CHARTS and SANDBOX_IMAGES: ${replaced.join(", ")}`);
    return catalog;
  } finally {
    await rm(workDir, { recursive: true, force: true });
  }
}
