import { ARCHITECTURES } from "../../config/mirror";
import type { SecretKey } from "../../config/secrets";
import type { Site } from "../../config/site";
import { oncePer } from "../../lib/collections";
import { elsewhere, isRequired, takesPassword } from "../../mirror/address";
import { gatewayApiFiles, kubernetesFiles, runtimeFiles } from "../../mirror/inventory/files";
import { routedRegistries } from "../../mirror/inventory/images";
import type { FileArtifact } from "../../mirror/inventory/types";
import * as layout from "../../mirror/layout";
import type { Step } from "./step";

export const DOWNLOAD_SECRETS: readonly SecretKey[] = ["mirrorPassword"];

/** How lib/download reaches the mirror. */
function access(site: Site): Step["parameters"] {
  const { mirror } = site;
  const bundle = layout.bundleUrl(mirror);
  const origins = [mirror.url, bundle].flatMap((url) => (url && takesPassword(site, url) ? [new URL(url).origin] : []));
  return {
    BUNDLE_URL: bundle ?? "",
    MIRROR_USER: mirror.username ?? "",
    PASSWORD_ORIGINS: [...new Set(origins)],
    LOCK_FILE: mirror.lock?.file ?? "",
  };
}

/** As `entry_for` in lib/download reads them. */
function entries({ mirror }: Site, files: readonly FileArtifact[]): string[] {
  return files.map((file) => {
    const other = elsewhere(mirror, file);
    const fields = [file.path, mirror.lock?.files[file.path]?.sha256, file.olderPath, other?.url, other?.checksum?.url];
    return fields.join("|");
  });
}

/** The images whose pull proves containerd's settings. */
function proofImages(site: Site): string[] {
  const { mirror, versions } = site;
  if (layout.bundleDirectory(mirror) && !layout.isRouted(site, "registry.k8s.io")) return [];
  // A registry with a URL of its own says nothing about the style of the others.
  const hasStyle = (registry: string): boolean =>
    (mirror.registries[registry] ?? mirror.imageRepository)?.includes("://") === false;
  const needsSecond = !hasStyle("registry.k8s.io") && hasStyle("ghcr.io");
  return [layout.pauseImage(versions), ...(needsSecond ? [layout.kubeVipImage(versions)] : [])];
}

export const runtimeDownloads = oncePer((site: Site): Step["parameters"] => {
  const { versions, mirror } = site;
  const paths = layout.runtimePaths(versions);
  const directory = layout.bundleDirectory(mirror);
  return {
    ...access(site),
    RUNTIME_FILES: entries(
      site,
      ARCHITECTURES.flatMap((each) => runtimeFiles(versions, each)),
    ),
    CONTAINERD_PATH: paths.containerd,
    RUNC_PATH: paths.runc,
    CRICTL_PATH: paths.crictl,
    CNI_PLUGINS_PATH: paths.cniPlugins,
    STYLES: layout.stylesToTry(mirror),
    PASSWORD_REGISTRIES: routedRegistries(site).filter((registry) =>
      takesPassword(site, layout.registryRoot(mirror, registry, "repository")),
    ),
    IMAGE_LAYOUT: directory ? `${directory}/${layout.IMAGES_FOLDER}` : "",
    PAUSE_IMAGE: layout.pauseImage(versions),
    PROOF_IMAGES: proofImages(site),
  };
});

export const kubernetesDownloads = oncePer((site: Site): Step["parameters"] => {
  const { versions } = site;
  return {
    ...access(site),
    KUBERNETES_FILES: entries(
      site,
      ARCHITECTURES.flatMap((each) => kubernetesFiles(versions, each)),
    ),
    KUBERNETES_FOLDER: layout.kubernetesFolder(versions.kubernetes),
  };
});

export function gatewayApiDownloads(site: Site): Step["parameters"] {
  const { mirror } = site;
  const files = gatewayApiFiles(site.versions.gatewayApi);
  return {
    ...access(site),
    CRD_FILES: entries(site, files),
    PATHS: files.flatMap((file) => (isRequired(mirror, file) ? [file.path] : [])),
    OPTIONAL_PATHS: files.flatMap((file) => (isRequired(mirror, file) || mirror.lock ? [] : [file.path])),
  };
}
