import { type ChartKey, LAYERS } from "../config/layers";
import { isDirectory, mirrorHost, registryHost } from "../config/mirror";
import type { Mirror, Site } from "../config/site";
import { minorOf, PAUSE_TAGS, type Versions } from "../config/versions";

/** Stands for `amd64` or `arm64` in a path; the host fills it in. */
export const ARCH = "@ARCH@";
export const CHECKSUMS = "SHA256SUMS";

/** A path in a bundle goes into both a file's name and a URL, so no part of it may climb or need escaping. */
export const PLAIN_PATH = /^\w[-\w.+~@]*(\/\w[-\w.+~@]*)*$/;

/** The OCI layout in a bundle's folder. */
export const IMAGES_FOLDER = "images";

/** The folder that holds SHA256SUMS. Absent where files come from their publishers. */
export function bundleUrl(mirror: Mirror): string | undefined {
  return mirror.bundleUrl ?? (mirror.url && `${mirror.url}/repository/${mirror.bundleRepository}/${mirror.bundlePath}`);
}

/** The bundle's folder on each host, where that is the mirror. */
export function bundleDirectory(mirror: Mirror): string | undefined {
  return isDirectory(mirror.bundleUrl) ? new URL(mirror.bundleUrl).pathname : undefined;
}

export const KUBERNETES_PROGRAMS = ["kubeadm", "kubelet", "kubectl"] as const;

/** The folder in the bundle that holds `KUBERNETES_PROGRAMS`. */
export function kubernetesFolder(version: string): string {
  return `bin/kubernetes-${version}-linux-${ARCH}`;
}

export type RuntimePart = "containerd" | "runc" | "cniPlugins" | "crictl";

/** Paths under the bundle folder, named as their projects publish them but for runc, whose name has no version. */
export function runtimePaths(versions: Versions): Record<RuntimePart, string> {
  return {
    containerd: `bin/containerd-${versions.containerd}-linux-${ARCH}.tar.gz`,
    runc: `bin/runc-${versions.runc}.${ARCH}`,
    cniPlugins: `bin/cni-plugins-linux-${ARCH}-${versions.cniPlugins}.tgz`,
    crictl: `bin/crictl-${versions.crictl}-linux-${ARCH}.tar.gz`,
  };
}

export interface Chart {
  readonly name: string;
  readonly version: string;
}

export function archivePath({ name, version }: Chart): string {
  return `charts/${name}-${version}.tgz`;
}

export function chartPath(versions: Versions, chart: ChartKey): string {
  return archivePath({ name: LAYERS[chart].name, version: versions[chart] });
}

/** The seven that Cilium requires, and ListenerSet. */
export const GATEWAY_API_KINDS = [
  "gatewayclasses",
  "gateways",
  "httproutes",
  "grpcroutes",
  "tlsroutes",
  "referencegrants",
  "backendtlspolicies",
  "listenersets",
] as const;

/** The rest of the standard channel: installed when the bundle has them. */
export const OPTIONAL_GATEWAY_API_KINDS = ["tcproutes", "udproutes"] as const;

export function gatewayApiPath(version: string, kind: string): string {
  return `crds/gateway-api-${version}/gateway.networking.k8s.io_${kind}.yaml`;
}

export type UrlStyle = Exclude<Mirror["style"], "auto">;

/** In the order in which they are tried. */
export function stylesToTry(mirror: Mirror): UrlStyle[] {
  if (!mirror.url) return ["repository"];
  return mirror.style === "auto" ? ["repository", "path-routing"] : [mirror.style];
}

/** A registry at the site itself, which hosts reach by its own name. */
export function isOnSite({ mirror, network, registries }: Site, registry: string): boolean {
  const host = registryHost(registry);
  return (
    registries.some(({ name }) => name === registry) ||
    host === mirrorHost(mirror) ||
    Object.hasOwn(network.extraHosts, host)
  );
}

/** Whether pulls from this registry go to the mirror. */
export function isRouted(site: Site, registry: string): boolean {
  const { registries, imageRepository } = site.mirror;
  return Object.hasOwn(registries, registry) || (imageRepository !== undefined && !isOnSite(site, registry));
}

/** The API root of the registry itself. */
export function publisherRoot(registry: string): string {
  return `https://${registry === "docker.io" ? "registry-1.docker.io" : registry}/v2`;
}

/** The URL that `/<image>/manifests/<tag>` is appended to, for a registry that `isRouted`. */
export function registryRoot(mirror: Mirror, registry: string, style: UrlStyle): string {
  const rootOf = (repository: string): string => {
    if (repository.includes("://")) return repository;
    return style === "repository" ? `${mirror.url}/repository/${repository}/v2` : `${mirror.url}/v2/${repository}`;
  };
  const own = mirror.registries[registry];
  if (own !== undefined) return rootOf(own);
  if (mirror.imageRepository === undefined) return publisherRoot(registry);
  // An image's name may not hold the colon before a port.
  return `${rootOf(mirror.imageRepository)}/${registry.replace(":", "-")}`;
}

export function pauseImage(versions: Versions): string {
  const tag = PAUSE_TAGS[minorOf(versions.kubernetes)];
  if (!tag) throw new Error(`No pause image is known for Kubernetes ${versions.kubernetes}.`);
  return `registry.k8s.io/pause:${tag}`;
}

export function kubeVipImage(versions: Versions): string {
  return `ghcr.io/kube-vip/kube-vip:${versions.kubeVip}`;
}

/** Removes a layer's files from the nodes when the layer is switched off. */
export const SWEEPER_IMAGE = "docker.io/library/busybox:1.37.0";
