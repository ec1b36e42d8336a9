import type { UpstreamSources } from "../programs/go";

/** An image that the sandbox's mirror serves. */
export interface ImageSpec {
  /** Full names, such as `ghcr.io/kube-vip/kube-vip:v1.2.3`. */
  readonly references: readonly string[];
  /** Folders that become one layer each, lowest first. Images that name the same folder share the layer. */
  readonly layers: readonly string[];
  readonly entrypoint: readonly string[];
  readonly env?: readonly string[];
  readonly user?: string;
}

/** What the in-cluster stand-ins are built from. */
export interface StandInInputs {
  /** An empty folder to build in. */
  readonly workDir: string;
  /** The hosts' root file system: a source of libc, ip, iptables and Busybox. */
  readonly rootfs: string;
  /** The path of a program that the sandbox built or found, such as `helm` or `kube-proxy`. */
  readonly program: (name: string) => string;
  /** The real kube-vip, when `SANDBOX_PROGRAMS` holds one. */
  readonly realKubeVip: string | undefined;
  readonly sources: UpstreamSources;
  /** Real CRDs to install in place of open schemas. */
  readonly upstreamDir: string | undefined;
  /** With a leading `v`. */
  readonly kubernetesVersion: string;
}

export interface StandInArtifacts {
  readonly images: readonly ImageSpec[];
  /** Files for the mirror's bundle folder: path under that folder (`charts/…`, `crds/…`) to path on disk. */
  readonly bundleFiles: Readonly<Record<string, string>>;
}
