import { existsSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { paths } from "../paths";
import { bundleProvider } from "../stand-ins/providers/bundle";
import { findOnPath, isExecutable } from "../support/process";
import { folderIn } from "../support/files";
import { condaInstall } from "./conda";
import { buildDebian } from "./debian";
import { GO_KUBERNETES_VERSION, goBuild, type GoBuildName } from "./go";

export interface Source {
  readonly origin: string;
  readonly obtain: () => Promise<string>;
}

export const PLUGINS = ["command", "kubernetes", "random", "tls"] as const;
export const CONTROL_PLANE_PROGRAMS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"] as const;
export const NODE_PROGRAMS = ["kubeadm", "kubelet", "kubectl"] as const;
export const KUBERNETES_PROGRAMS = [...NODE_PROGRAMS, ...CONTROL_PLANE_PROGRAMS, "kube-proxy"] as const;
export const NFD_PROGRAMS = ["nfd-master", "nfd-worker", "nfd-gc"] as const;
export const CONTAINERD_PROGRAMS = ["containerd", "containerd-shim-runc-v2", "ctr"] as const;

/** Without a leading `v`. */
export function kubernetesVersion(): string {
  const wanted = process.env.SANDBOX_KUBERNETES || "1.34.3";
  const version = /^v?(\d+\.\d+\.\d+)$/.exec(wanted)?.[1];
  if (version) return version;
  throw new Error(
    `SANDBOX_KUBERNETES is "${wanted}", which is no full version. ` +
      `Use ${GO_KUBERNETES_VERSION}, or one that conda-forge has, such as 1.34.3.`,
  );
}

/** The version that the program's SDK asks the engine for. */
export function pluginVersion(plugin: string): string {
  const manifest = join(paths.project, "node_modules", "@pulumi", plugin, "package.json");
  return (JSON.parse(readFileSync(manifest, "utf8")) as { version: string }).version;
}

/** The file of this name in `SANDBOX_PROGRAMS`. */
export function replacement(name: string): Source | undefined {
  const folder = folderIn("SANDBOX_PROGRAMS");
  if (!folder) return undefined;
  const path = resolve(folder, name);
  if (!existsSync(path)) return undefined;
  if (!isExecutable(path)) throw new Error(`${path} is in SANDBOX_PROGRAMS but cannot be run. Use chmod +x on it.`);
  return { origin: "SANDBOX_PROGRAMS", obtain: () => Promise.resolve(path) };
}

export function fromGo(build: GoBuildName, file: string = build): Source {
  return { origin: "built from Go modules", obtain: async () => join(await goBuild(build), file) };
}

function fromConda(name: string, packages: readonly string[], file: string = name): Source {
  return { origin: "conda-forge", obtain: async () => join(await condaInstall(name, packages), file) };
}

function fromDebian(tree: "rootfs" | "tools", file: string): Source {
  return { origin: "Debian 13", obtain: async () => join((await buildDebian())[tree], "usr/bin", file) };
}

function installedAt(path: string | undefined): Source | undefined {
  if (path === undefined || !isExecutable(path)) return undefined;
  return { origin: "already installed", obtain: () => Promise.resolve(realpathSync(path)) };
}

function installedPlugin(plugin: string): Source | undefined {
  const file = `pulumi-resource-${plugin}`;
  const { PULUMI_HOME } = process.env;
  const home = PULUMI_HOME && PULUMI_HOME !== paths.pulumiHome ? PULUMI_HOME : join(homedir(), ".pulumi");
  const inHome = join(home, "plugins", `resource-${plugin}-v${pluginVersion(plugin)}`, file);
  return installedAt(findOnPath(file)) ?? installedAt(inHome);
}

function providerStandIn(plugin: "command" | "random" | "tls"): Source {
  return { origin: "stand-in", obtain: () => bundleProvider(plugin, pluginVersion(plugin)) };
}

function pulumiSources(): Record<string, Source> {
  const installed = installedAt(findOnPath("pulumi", paths.bin));
  return {
    pulumi: installed ?? fromGo("pulumi"),
    // An installed engine brings its own language host.
    ...(installed ? {} : { "pulumi-language-nodejs": fromGo("pulumi-language-nodejs") }),
    "pulumi-resource-kubernetes": installedPlugin("kubernetes") ?? fromGo("pulumi-resource-kubernetes"),
    "pulumi-resource-command": installedPlugin("command") ?? providerStandIn("command"),
    "pulumi-resource-random": installedPlugin("random") ?? providerStandIn("random"),
    "pulumi-resource-tls": installedPlugin("tls") ?? providerStandIn("tls"),
  };
}

export function kubernetesPackages(version: string): string[] {
  return ["server", "node", "client"].map((part) => `kubernetes-${part}=${version}`);
}

function kubernetesSource(file: string): Source {
  const version = kubernetesVersion();
  if (version === GO_KUBERNETES_VERSION) return fromGo("kubernetes", file);
  return fromConda("kubernetes", kubernetesPackages(version), file);
}

/** Where each program comes from. */
export function programSources(): [name: string, source: Source][] {
  const defaults: Record<string, Source> = {
    ...pulumiSources(),
    ...Object.fromEntries(KUBERNETES_PROGRAMS.map((name) => [name, kubernetesSource(name)])),
    ...Object.fromEntries(CONTAINERD_PROGRAMS.map((name) => [name, fromGo("containerd", name)])),
    "cilium-operator-generic": fromGo("controllers", "operator"),
    ...Object.fromEntries(NFD_PROGRAMS.map((name) => [name, fromGo("controllers", name)])),
    "nvidia-ctk-installer": fromGo("nvidia-toolkit", "nvidia-ctk-installer"),
    crictl: fromGo("crictl"),
    coredns: fromGo("controllers", "coredns"),
    etcd: fromGo("etcd", "server"),
    runc: fromConda("runc", ["runc=1.4.1"]),
    helm: fromConda("helm", ["kubernetes-helm=3"]),
    etcdctl: fromDebian("tools", "etcdctl"),
    etcdutl: fromGo("etcd", "etcdutl"),
    busybox: fromDebian("rootfs", "busybox"),
  };
  return Object.entries(defaults).map(([name, source]) => [name, replacement(name) ?? source]);
}
