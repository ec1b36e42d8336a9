import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { KUBERNETES_PUBLISHER } from "../../inventory/files";
import type { Download } from "../download/file";

/** A file's checksum from the output of sha256sum, or of shasum, which gives SHA-1. */
export function listedChecksum(text: string, name: string): string | undefined {
  const lines = [...text.matchAll(/^([\da-f]{40,128}) [ *]?(?:\.\/)?(\S+)\s*$/gim)];
  return lines.find(([, , listed]) => listed === name)?.[1];
}

export interface Platform {
  readonly os: string;
  readonly architecture: string;
}

export interface OperatorVersions {
  readonly node: string;
  readonly pulumi: string;
  readonly kubernetes: string;
  readonly plugins: Readonly<Record<string, string>>;
}

export interface OperatorPart extends Download {
  readonly unpackTo: string;
  /** How many leading folders its archive has. Absent where the download is the program itself. */
  readonly strip?: number;
  readonly program: string;
}

/** All that goes into one archive. */
export interface OperatorKit {
  readonly packageRoot: string;
  readonly platform: Platform;
  readonly parts: readonly OperatorPart[];
}

const HELM = "v3.21.4";
const CILIUM_CLI = "v0.20.0";

const Package = z.object({ dependencies: z.record(z.string(), z.string()) });

/** Node and the Pulumi CLI call amd64 x64, and the plugins do not. */
function nodeArchitecture({ architecture }: Platform): string {
  return architecture === "amd64" ? "x64" : architecture;
}

/** package.json takes a range of Pulumi SDKs, so that gpuplane can share a team's copy. */
export function sdkVersion(): string {
  const manifest = readFileSync(require.resolve("@pulumi/pulumi/package.json"), "utf8");
  return z.object({ version: z.string() }).parse(JSON.parse(manifest)).version;
}

/** Node is the one that runs now, and Pulumi's programs have the versions of their SDKs. */
export function operatorVersions(packageRoot: string, kubernetes: string): OperatorVersions {
  const { dependencies } = Package.parse(JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8")));
  const sdks = Object.entries(dependencies).filter(
    ([name]) => name.startsWith("@pulumi/") && name !== "@pulumi/pulumi",
  );
  const plugins = Object.fromEntries(sdks.map(([name, version]) => [name.replace("@pulumi/", ""), version]));
  return { node: process.versions.node, pulumi: sdkVersion(), kubernetes, plugins };
}

function release(folder: string, name: string, checksums: string): Download {
  const checksum = { url: `${folder}/${checksums}`, find: (text: string) => listedChecksum(text, name) };
  return { path: `operator/${name}`, url: `${folder}/${name}`, checksum };
}

/** What an administrator expects at hand. gpuplane itself runs none of them. */
function clusterTools(kubernetes: string, { os, architecture }: Platform): OperatorPart[] {
  const kubectl = `${KUBERNETES_PUBLISHER}/release/${kubernetes}/bin/${os}/${architecture}/kubectl`;
  const helm = `helm-${HELM}-${os}-${architecture}.tar.gz`;
  const cilium = `cilium-${os}-${architecture}.tar.gz`;
  const tools = [
    {
      path: `operator/kubectl-${kubernetes}-${os}-${architecture}`,
      url: kubectl,
      checksum: { url: `${kubectl}.sha256`, find: (text: string) => text.trim() },
      program: "kubectl",
    },
    { ...release("https://get.helm.sh", helm, `${helm}.sha256sum`), strip: 1, program: "helm" },
    {
      ...release(`https://github.com/cilium/cilium-cli/releases/download/${CILIUM_CLI}`, cilium, `${cilium}.sha256sum`),
      path: `operator/cilium-${CILIUM_CLI}-${os}-${architecture}.tar.gz`,
      strip: 0,
      program: "cilium",
    },
  ];
  return tools.map((tool) => ({ ...tool, unpackTo: "tools" }));
}

export function operatorParts(versions: OperatorVersions, platform: Platform): OperatorPart[] {
  const { node, pulumi, kubernetes, plugins } = versions;
  const { os, architecture } = platform;
  const ending = `${os}-${nodeArchitecture(platform)}.tar.gz`;
  const github = (project: string, version: string): string =>
    `https://github.com/pulumi/${project}/releases/download/v${version}`;
  return [
    {
      ...release(`https://nodejs.org/dist/v${node}`, `node-v${node}-${ending}`, "SHASUMS256.txt"),
      unpackTo: "node",
      strip: 1,
      program: "bin/node",
    },
    {
      ...release(github("pulumi", pulumi), `pulumi-v${pulumi}-${ending}`, `pulumi-${pulumi}-checksums.txt`),
      unpackTo: "pulumi",
      strip: 1,
      program: "pulumi",
    },
    ...Object.entries(plugins).map(([name, version]) => ({
      ...release(
        github(`pulumi-${name}`, version),
        `pulumi-resource-${name}-v${version}-${os}-${architecture}.tar.gz`,
        `pulumi-${name}_${version}_checksums.txt`,
      ),
      unpackTo: `pulumi-home/plugins/resource-${name}-v${version}`,
      strip: 0,
      program: `pulumi-resource-${name}`,
    })),
    ...clusterTools(kubernetes, platform),
  ];
}
