import { gte } from "semver";
import { parse } from "yaml";
import { z } from "zod";
import { type ChartKey, CHARTS, chartsInUse, LAYERS } from "../../config/layers";
import type { Architecture } from "../../config/mirror";
import type { Site } from "../../config/site";
import { type Versions, withoutV } from "../../config/versions";
import * as layout from "../layout";
import { appReleases } from "./app-releases";
import type { FileArtifact, PublisherChecksum } from "./types";

export const KUBERNETES_PUBLISHER = "https://dl.k8s.io";

const BARE = { format: "digest" } as const;

function release(project: string, tag: string, name: string): string {
  return `https://github.com/${project}/releases/download/${tag}/${name}`;
}

export function runtimeFiles(versions: Versions, architecture: Architecture): FileArtifact[] {
  const paths = layout.runtimePaths(versions);
  const pathOf = (part: layout.RuntimePart): string => paths[part].replace(layout.ARCH, architecture);
  const archive = (part: layout.RuntimePart, project: string, tag: string, ending: string): FileArtifact => {
    const name = pathOf(part).slice("bin/".length);
    const url = release(project, tag, name);
    const checksum = {
      url: `${url}.${ending}`,
      ...(part === "crictl" ? BARE : { format: "sha256sum" as const, name }),
    };
    return { path: pathOf(part), kind: "archive", versionKey: part, architecture, url, checksum };
  };
  const runc = (name: string): string => release("opencontainers/runc", versions.runc, name);
  return [
    archive("containerd", "containerd/containerd", `v${versions.containerd}`, "sha256sum"),
    {
      path: pathOf("runc"),
      olderPath: `bin/runc.${architecture}`,
      kind: "program",
      versionKey: "runc",
      architecture,
      url: runc(`runc.${architecture}`),
      checksum: { format: "sha256sum", url: runc("runc.sha256sum"), name: `runc.${architecture}` },
    },
    archive("cniPlugins", "containernetworking/plugins", versions.cniPlugins, "sha256"),
    archive("crictl", "kubernetes-sigs/cri-tools", versions.crictl, "sha256"),
  ];
}

export function kubernetesFiles({ kubernetes }: Versions, architecture: Architecture): FileArtifact[] {
  return layout.KUBERNETES_PROGRAMS.map((program) => {
    const path = `${layout.kubernetesFolder(kubernetes).replace(layout.ARCH, architecture)}/${program}`;
    const url = `${KUBERNETES_PUBLISHER}/release/${kubernetes}/bin/linux/${architecture}/${program}`;
    const checksum = { ...BARE, url: `${url}.sha256` };
    return { path, kind: "program", versionKey: "kubernetes", architecture, url, checksum };
  });
}

export function chartFile(versions: Versions, key: ChartKey): FileArtifact {
  const chart = { name: LAYERS[key].name, version: versions[key] };
  const { repository, folder } = CHARTS[key];
  return {
    path: layout.archivePath(chart),
    kind: "chart",
    versionKey: key,
    url: `${repository}${folder}/${chart.name}-${chart.version}.tgz`,
    checksum: { format: "helm-index", url: `${repository}/index.yaml`, ...chart },
  };
}

/** `source` is the archive's URL, or an `oci://` reference without its tag. */
function extraChartFile({ name, version, source }: layout.Chart & { readonly source?: string }): FileArtifact {
  // Helm writes a version's plus sign as an underscore in a tag.
  const url = source?.startsWith("oci://") ? `${source}:${version.replace("+", "_")}` : source;
  return { path: layout.archivePath({ name, version }), kind: "chart", ...(url && { url }) };
}

export function chartFiles(site: Site): FileArtifact[] {
  return [
    ...chartsInUse(site).map((key) => chartFile(site.versions, key)),
    ...appReleases(site).flatMap(({ chart }) => (chart ? extraChartFile(chart) : [])),
  ];
}

/** The project publishes no checksums for these. */
export function gatewayApiFiles(version: string): FileArtifact[] {
  const folder = `https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/${version}/config/crd/standard`;
  const file = (kind: string): FileArtifact => {
    const path = layout.gatewayApiPath(version, kind);
    return { path, kind: "crd", versionKey: "gatewayApi", url: `${folder}${path.slice(path.lastIndexOf("/"))}` };
  };
  const optional = gte(version, "1.6.0") ? layout.OPTIONAL_GATEWAY_API_KINDS : [];
  return [...layout.GATEWAY_API_KINDS.map(file), ...optional.map((kind) => ({ ...file(kind), optional: true }))];
}

export function fileInventory(site: Site, architectures: readonly Architecture[]): FileArtifact[] {
  const { versions } = site;
  return [
    ...architectures.flatMap((each) => [...runtimeFiles(versions, each), ...kubernetesFiles(versions, each)]),
    ...chartFiles(site),
    ...(site.gatewayApi.enabled ? gatewayApiFiles(versions.gatewayApi) : []),
  ];
}

const HelmIndex = z.object({ entries: z.record(z.string(), z.unknown()) });
const Releases = z.array(z.object({ version: z.string(), digest: z.string().optional() }));

/** A path to its SHA-256, from what `sha256sum` writes. */
export function parseChecksums(text: string): Map<string, string> {
  const lines = text.matchAll(/^\uFEFF?([\da-f]{64}) [ *]?(?:\.\/)?(\S.*?)\s*$/gim);
  return new Map([...lines].map(([, digest = "", path = ""]) => [path, digest.toLowerCase()]));
}

function inHelmIndex(text: string, name: string, version: string): string | undefined {
  try {
    const { entries } = HelmIndex.parse(parse(text, { schema: "failsafe", uniqueKeys: false }));
    return Releases.parse(entries[name]).find((each) => withoutV(each.version) === withoutV(version))?.digest;
  } catch {
    return undefined;
  }
}

/** The SHA-256 that `text`, the content of `checksum.url`, gives. */
export function publishedDigest(checksum: PublisherChecksum, text: string): string | undefined {
  if (checksum.format === "sha256sum") return parseChecksums(text).get(checksum.name);
  const found = checksum.format === "digest" ? text : inHelmIndex(text, checksum.name, checksum.version);
  return /^\s*(?:sha256:)?([\da-f]{64})\b/i.exec(found ?? "")?.[1]?.toLowerCase();
}
