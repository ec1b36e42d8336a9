import { isIP } from "node:net";
import { sortKeys } from "../lib/collections";
import type { Stack } from "./schema";
import type { PrivateRegistry } from "./schema/registries";

export const REGISTRIES = ["docker.io", "registry.k8s.io", "nvcr.io", "quay.io", "ghcr.io"] as const;
export type Registry = (typeof REGISTRIES)[number];

export const DEFAULT_PROXIES: Readonly<Record<Registry, string>> = {
  "docker.io": "docker-hub",
  "registry.k8s.io": "k8s",
  "nvcr.io": "nvcr",
  "quay.io": "quay",
  "ghcr.io": "ghcr",
};

export const ARCHITECTURES = ["amd64", "arm64"] as const;
export type Architecture = (typeof ARCHITECTURES)[number];

/** What `gpuplane bundle` downloaded. */
export interface Lock {
  readonly architectures: readonly Architecture[];
  /** By path in the bundle's folder. */
  readonly files: Readonly<Record<string, { readonly sha256: string; readonly size: number }>>;
  /** By reference, as the inventory spells it. Only those whose digest is known. */
  readonly images: Readonly<Record<string, { readonly digest: string }>>;
}

export interface Mirror {
  /** The server, without a trailing slash; it may have a path. Absent with a plain directory, and with no mirror. */
  readonly url?: string;
  /** Absent where DNS resolves the mirror's name, or the URL holds an address. */
  readonly address?: string;
  readonly style: "auto" | "repository" | "path-routing";
  /** PEM. */
  readonly caCertificate?: string;
  readonly username?: string;
  /** For each registry that has a repository to itself, that repository's name or the whole URL of its API root. */
  readonly registries: Readonly<Record<string, string>>;
  /** Likewise, the one repository that holds the images of all other registries. */
  readonly imageRepository?: string;
  readonly kubernetesRepository: string;
  readonly bundleRepository: string;
  /** The folder in `bundleRepository` that holds SHA256SUMS. */
  readonly bundlePath: string;
  /** That folder, where it is not in a repository of the server: on a web server, or a `file://` on each host. */
  readonly bundleUrl?: string;
  readonly extraImages: readonly string[];
  /** Such as `ubuntu24.04`. */
  readonly hostSystems: readonly string[];
  /** The lock file beside the stack file, with its name. */
  readonly lock?: Lock & { readonly file: string };
}

export function isDirectory(url: string | undefined): url is `file://${string}` {
  return url?.startsWith("file://") ?? false;
}

export function resolveMirror(stack: Stack): Mirror {
  const { url, registries, otherRegistries, ...mirror } = stack.mirror;
  const server = isDirectory(url) ? undefined : url;
  return {
    ...mirror,
    ...(isDirectory(url) ? { bundleUrl: url } : url && { url }),
    registries: {
      ...(server && !mirror.imageRepository && DEFAULT_PROXIES),
      ...registries,
      ...sortKeys(otherRegistries),
    },
    bundlePath: mirror.bundlePath ?? `k8s-offline/${stack.versions.kubernetes}`,
  };
}

/** The server's name or address. */
export function mirrorHost(mirror: { readonly url?: string } | undefined): string | undefined {
  return (mirror?.url && new URL(mirror.url).hostname) || undefined;
}

/** The mirror's line in a hosts file, where it needs one. */
export function mirrorHostEntries(mirror: Mirror): { address: string; names: string[] }[] {
  const name = mirrorHost(mirror);
  return mirror.address && name && !isIP(name) ? [{ address: mirror.address, names: [name] }] : [];
}

/** Without its port. */
export function registryHost(registry: string): string {
  return registry.replace(/:.*/, "");
}

export function registryHostEntries(registries: readonly PrivateRegistry[]): { address: string; names: string[] }[] {
  return registries.flatMap(({ name, address }) =>
    address && !isIP(registryHost(name)) ? [{ address, names: [registryHost(name)] }] : [],
  );
}

/** Where `gpuplane bundle` writes unless it is told otherwise. */
export const USUAL_BUNDLE = "gpuplane-bundle";
