import type { Mirror, Registry, Site } from "../config/site";
import { usesHami } from "../config/topology";
import { minorOf, PAUSE_TAGS, type Versions } from "../config/versions";

/** Stands for `amd64` or `arm64` in a path; the host fills it in. */
export const ARCH = "@ARCH@";
export const CHECKSUMS = "SHA256SUMS";

export function bundleUrl(mirror: Mirror): string {
  return `${mirror.url}/repository/${mirror.bundleRepository}/${mirror.bundlePath}`;
}

export const KUBERNETES_PROGRAMS = ["kubeadm", "kubelet", "kubectl"] as const;

/** The folder that holds `KUBERNETES_PROGRAMS`, each with a `.sha256` beside it. */
export function kubernetesUrl(mirror: Mirror, version: string): string {
  return `${mirror.url}/repository/${mirror.kubernetesRepository}/release/${version}/bin/linux/${ARCH}`;
}

export type RuntimePart = "containerd" | "runc" | "cniPlugins" | "crictl";

/** Paths under the bundle folder, named as their projects publish them. */
export function runtimePaths(versions: Versions): Record<RuntimePart, string> {
  return {
    containerd: `bin/containerd-${versions.containerd}-linux-${ARCH}.tar.gz`,
    runc: `bin/runc.${ARCH}`,
    cniPlugins: `bin/cni-plugins-linux-${ARCH}-${versions.cniPlugins}.tgz`,
    crictl: `bin/crictl-${versions.crictl}-linux-${ARCH}.tar.gz`,
  };
}

export const CHART_NAMES = {
  cilium: "cilium",
  gpuOperator: "gpu-operator",
  networkOperator: "network-operator",
  hami: "hami",
  certManager: "cert-manager",
} as const;

export type ChartKey = keyof typeof CHART_NAMES;

export function chartPath(versions: Versions, chart: ChartKey): string {
  return `charts/${CHART_NAMES[chart]}-${versions[chart]}.tgz`;
}

export function chartsInUse(site: Site): ChartKey[] {
  const inUse: Record<ChartKey, boolean> = {
    cilium: site.cilium.enabled,
    gpuOperator: site.gpu.enabled,
    networkOperator: site.networkOperator.enabled,
    hami: usesHami(site),
    certManager: site.certManager.enabled,
  };
  return (Object.keys(inUse) as ChartKey[]).filter((chart) => inUse[chart]);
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
  return mirror.style === "auto" ? ["repository", "path-routing"] : [mirror.style];
}

/** The URL that `/<image>/manifests/<tag>` is appended to. */
export function registryRoot(mirror: Mirror, registry: Registry, style: UrlStyle): string {
  const repository = mirror.registries[registry];
  if (repository.includes("://")) return repository;
  return style === "repository" ? `${mirror.url}/repository/${repository}/v2` : `${mirror.url}/v2/${repository}`;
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
