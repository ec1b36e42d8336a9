// How somebody else has set up a node and its cluster.
import { gunzipSync } from "node:zlib";
import { valid } from "semver";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml, parseAllDocuments } from "yaml";
import { z } from "zod";
import { CA_ISSUER, CA_SECRET } from "../../config/issuer";
import { byKey } from "../../config/layers";
import { valueAt } from "../../lib/merge";
import type { KubernetesObject } from "../../manifests/object";
import { assignments } from "../ssh/shell";
import { shellSource, withNeeds } from "../steps/step";
import { OBJECT_RESOURCES } from "../survey/objects";
import { Report } from "../survey/report";

export const SETUP_SECONDS = 480;

const STATIC_PODS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-vip"] as const;
type StaticPod = (typeof STATIC_PODS)[number];

/** A program's settings, and those that it has when nobody sets any. */
export interface Configured {
  readonly live: object;
  readonly defaults: object;
}

export interface HostSetup {
  /** By their keys in `versions`. */
  readonly versions: Readonly<Partial<Record<string, string>>>;
  readonly containerd: Configured;
  readonly kubelet: Configured;
  /** Those that kubelet runs with, but for kubeadm's. */
  readonly kubeletFlags: Readonly<Record<string, string>>;
  /** Where each registry's pulls go. */
  readonly registries: Readonly<Record<string, string>>;
  readonly hostsFile: string;
  readonly resolvConf: string;
  /** With their prefix lengths. */
  readonly addresses: readonly string[];
  readonly timeServers: readonly string[];
  readonly hasFirewall: boolean;
  readonly enforcesSelinux: boolean;
  readonly mirrorCa?: string;
  /** Each one's container. */
  readonly pods: Readonly<Record<StaticPod, unknown>>;
  readonly servingCertificate: string;
  readonly hasExternalCa: boolean;
  readonly usesKms: boolean;
  /** A digest of the keys that encrypt Secrets. */
  readonly keys?: string;
}

export interface LiveRelease {
  readonly name: string;
  readonly namespace: string;
  readonly chart: string;
  readonly version: string;
  readonly values: object;
  readonly objects: readonly KubernetesObject[];
}

export interface ClusterSetup {
  /** Its ClusterConfiguration. */
  readonly kubeadm: unknown;
  readonly corefile: string;
  readonly releases: readonly LiveRelease[];
  /** Nodes, DaemonSets, and the custom resources that the layers make. */
  readonly objects: readonly KubernetesObject[];
  readonly gatewayApiVersion?: string;
  /** The certificate with which the ClusterIssuer under our name signs. */
  readonly signer?: string;
}

export function setupScript(wanted: { readonly cluster: boolean; readonly mirrorCa?: boolean }): string {
  const parameters = assignments({
    DESCRIBE_CLUSTER: wanted.cluster,
    MIRROR_CA_WANTED: wanted.mirrorCa ?? false,
    RESOURCES: Object.values(OBJECT_RESOURCES).filter((resource) => resource.includes(".")),
    CA_ISSUER,
    CA_NAMESPACE: CA_SECRET.namespace,
  });
  return `${parameters}${shellSource(withNeeds("adoption/setup"))}describe_setup </dev/null\n`;
}

function documents(text: string): unknown[] {
  return [...parseAllDocuments(text, { version: "1.1", uniqueKeys: false })].map((each) => each.toJS() as unknown);
}

/** `--name=value`, `--name value` and `--name`. */
export function flagsOf(words: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    words.flatMap((word, index) => {
      const [, name, value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
      const next = words[index + 1];
      return name ? [[name, value ?? (next && !next.startsWith("-") ? next : "true")]] : [];
    }),
  );
}

export function parseHostSetup(stdout: string): HostSetup {
  const report = new Report(stdout);
  // Through JSON, since a TOML table is no plain object.
  const toml = (label: string): object => JSON.parse(JSON.stringify(parseToml(report.answer(label)))) as object;
  const kubelet = (label: string): object =>
    documents(report.answer(label)).find((each) => valueAt(each, ["kind"]) === "KubeletConfiguration") ?? {};
  const pairs = (label: string): Record<string, string> =>
    Object.fromEntries(report.rows(label).flatMap(([key = "", value]) => (value ? [[key, value]] : [])));
  const flags = Object.entries(flagsOf(report.answer("kubelet-arguments").split("\n")));
  return {
    versions: Object.fromEntries(Object.entries(pairs("version")).filter(([, version]) => valid(version))),
    containerd: { live: toml("containerd"), defaults: toml("containerd-defaults") },
    kubelet: { live: kubelet("kubelet"), defaults: kubelet("kubelet-defaults") },
    kubeletFlags: Object.fromEntries(
      flags.filter(([name]) => name === "root-dir" || !report.answer("kubeadm-arguments").includes(`--${name}=`)),
    ),
    registries: pairs("registry"),
    hostsFile: report.answer("hosts"),
    resolvConf: report.answer("resolvers"),
    addresses: report.values("address"),
    timeServers: report.values("time-server"),
    hasFirewall: report.has("firewall"),
    enforcesSelinux: report.has("selinux"),
    mirrorCa: report.answer("mirror-ca") || undefined,
    pods: byKey(STATIC_PODS, (name) => valueAt(documents(report.answer(`pod-${name}`)), [0, "spec", "containers", 0])),
    servingCertificate: report.answer("serving-certificate"),
    hasExternalCa: report.has("external-ca"),
    usesKms: report.has("kms"),
    keys: report.value("keys"),
  };
}

const helmRecord = z.object({
  name: z.string(),
  namespace: z.string(),
  chart: z.object({ metadata: z.object({ name: z.string(), version: z.string() }) }),
  config: z.record(z.string(), z.unknown()).nullish(),
  manifest: z.string().default(""),
});

/** Helm packs a record in gzip and base64, and the Secret in base64 again. */
function parseRelease(secret: string): LiveRelease {
  const packed = Buffer.from(Buffer.from(secret, "base64").toString(), "base64");
  const { name, namespace, chart, config, manifest } = helmRecord.parse(JSON.parse(gunzipSync(packed).toString()));
  const objects = documents(manifest).filter((each) => valueAt(each, ["metadata"])) as KubernetesObject[];
  return {
    name,
    namespace,
    chart: chart.metadata.name,
    version: chart.metadata.version,
    values: config ?? {},
    objects,
  };
}

/** Undefined on a worker. */
export function parseClusterSetup(stdout: string): ClusterSetup | undefined {
  const report = new Report(stdout);
  if (!report.has("objects")) return undefined;
  return {
    kubeadm: parseYaml(report.answer("kubeadm")),
    corefile: report.answer("corefile"),
    releases: report.answer("releases").split("\n").filter(Boolean).map(parseRelease),
    objects: (JSON.parse(report.answer("objects")) as { items: KubernetesObject[] }).items,
    gatewayApiVersion: report.answer("gateway-api") || undefined,
    signer: Buffer.from(report.answer("signer"), "base64").toString() || undefined,
  };
}
