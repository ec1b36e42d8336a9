import { existsSync } from "node:fs";
import { run } from "../support/process";
import { allFinished } from "../support/wait";
import { buildDebian, type Debian } from "./debian";
import { goBuildFolder } from "./go";
import { fromGo, programSources, replacement, type Source } from "./sources";

export interface Programs extends Debian {
  readonly has: (name: string) => boolean;
  readonly path: (name: string) => string;
  /** One line per origin, naming the programs that come from it. */
  readonly summary: readonly string[];
}

/** Builds or fetches whatever is missing, side by side. */
export async function obtainPrograms(): Promise<Programs> {
  const kubeVip = replacement("kube-vip");
  const sources = programSources();
  if (kubeVip) sources.push(["kube-vip", kubeVip]);
  const found = new Map(await allFinished(sources.map(async ([name, { obtain }]) => [name, await obtain()] as const)));
  return {
    ...(await buildDebian()),
    has: (name) => found.has(name),
    path: (name) => {
      const path = found.get(name);
      if (path === undefined) throw new Error(`The sandbox has no program "${name}".`);
      return path;
    },
    summary: summarise(kubeVip ? sources : [...sources, ["kube-vip", { origin: "stand-in" }]]),
  };
}

function summarise(sources: readonly [string, Pick<Source, "origin">][]): string[] {
  const names = new Map<string, string[]>();
  for (const [name, { origin }] of sources) names.set(origin, [...(names.get(origin) ?? []), name]);
  return [...names].map(([origin, programs]) => `${origin}: ${programs.join(", ")}`);
}

/** kubeadm 1.36 and containerd 2.3, to judge rendered configuration. Needs Go, and neither root nor a sandbox. */
export async function configConsumers(): Promise<{ kubeadm: string; containerd: string }> {
  const build = existsSync(goBuildFolder("kubernetes")) ? "kubernetes" : "kubeadm";
  const [kubeadm, containerd] = await Promise.all([fromGo(build, "kubeadm").obtain(), fromGo("containerd").obtain()]);
  return { kubeadm, containerd };
}

/** The versions of what the mirror serves, spelled as in the stack file. */
export interface Versions {
  readonly kubernetes: string;
  readonly containerd: string;
  readonly runc: string;
  readonly crictl: string;
  readonly cniPlugins: string;
}

export async function programVersions(programs: Programs): Promise<Versions> {
  const reported = async (name: string, ...args: string[]): Promise<string> => {
    const output = await run([programs.path(name), ...args]);
    const version = /\d+\.\d+\.\d+/.exec(output)?.[0];
    if (version === undefined) throw new Error(`${programs.path(name)} reports no version, only: ${output}`);
    return version;
  };
  return {
    kubernetes: `v${await reported("kubeadm", "version", "--output=short")}`,
    containerd: await reported("containerd", "--version"),
    runc: `v${await reported("runc", "--version")}`,
    // These two builds do not know their own version: it is that of sandbox/go/crictl and of Debian 13's package.
    crictl: "v1.34.0",
    cniPlugins: "v1.1.1",
  };
}
