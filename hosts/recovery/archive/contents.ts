import { parseAllDocuments } from "yaml";
import { z } from "zod";
import type { SecretKey, Secrets } from "../../../config/secrets";
import { sha256 } from "../../../lib/digest";
import { Report } from "../../survey/report";

const BACKUP_FORMAT = 1;
export const SNAPSHOT = "snapshot.db";

/** The secret keys that make up the Gateway's certificate authority. A backup holds each in a file of its name. */
export const GATEWAY_CA_KEYS = [
  "rootCaCertificate",
  "rootCaKey",
  "intermediateCaCertificate",
  "intermediateCaKey",
  "nextRootCaCertificate",
  "previousRootCaCertificate",
] as const satisfies readonly SecretKey[];
type GatewayCa = Pick<Secrets, (typeof GATEWAY_CA_KEYS)[number]>;

/** All that `gpuplane backup` adds to a host's backup. */
const CARRIED_KEYS = [...GATEWAY_CA_KEYS, "backupKey"] as const;
export type CarriedKeys = Pick<Secrets, (typeof CARRIED_KEYS)[number]>;

const SHARED_PKI = ["ca", "front-proxy-ca", "etcd/ca"].flatMap((ca) => [`${ca}.crt`, `${ca}.key`]);
const REQUIRED = ["info", "kubeadm-init.yaml", SNAPSHOT, ...[...SHARED_PKI, "sa.key", "sa.pub"].map((f) => `pki/${f}`)];

/** What a backup holds, all but the snapshot's bytes. */
export interface Contents {
  readonly time: Date;
  readonly node: string;
  readonly revision: number;
  readonly kubernetes: string;
  /** The addresses of etcd's members. */
  readonly members: readonly string[];
  /** The digest of the cluster's CA certificate, as in a survey. */
  readonly clusterId: string;
  readonly cluster: Readonly<Record<"name" | "apiAddress" | "podCidr" | "serviceCidr" | "dnsDomain", string>>;
  readonly snapshot: { readonly size: number; readonly sha256: string };
  /** By path under /etc/kubernetes/pki. */
  readonly pki: ReadonlyMap<string, Buffer>;
  readonly gatewayCa: GatewayCa;
  readonly backupKey?: string;
}

export interface ArchivedFile {
  readonly size: number;
  readonly sha256: string;
  /** Empty for the snapshot. */
  readonly content: Buffer;
}

export class NewerFormat extends Error {}

const info = z.object({
  time: z.coerce.number().transform((seconds) => new Date(seconds * 1000)),
  node: z.string(),
  revision: z.coerce.number().int(),
  kubernetes: z.string().regex(/^v\d+\.\d+\.\d+/),
});

const clusterConfiguration = z.object({
  clusterName: z.string(),
  controlPlaneEndpoint: z.string(),
  networking: z.object({ podSubnet: z.string(), serviceSubnet: z.string(), dnsDomain: z.string() }),
});

export function carriedFiles(keys: CarriedKeys): Map<string, string> {
  const files = CARRIED_KEYS.flatMap((key) => (keys[key] ? [[`gateway-ca/${key}.pem`, keys[key]] as const] : []));
  const sums = files.map(([path, text]) => `${sha256(text)}  ${path}\n`);
  return new Map([["gateway-ca/SHA256SUMS", sums.join("")], ...files]);
}

function verifyChecksums(files: ReadonlyMap<string, ArchivedFile>): void {
  const isList = (path: string): boolean => /^(gateway-ca\/)?SHA256SUMS$/.test(path);
  const lists = [...files].flatMap(([path, { content }]) => (isList(path) ? [content.toString()] : []));
  const sums = new Map([...lists.join("").matchAll(/^(\w{64}) {2}(.+)$/gm)].map(([, sum, path = ""]) => [path, sum]));
  const missing = [...REQUIRED, ...sums.keys()].find((path) => !files.has(path));
  if (missing) throw new Error(`it lacks ${missing}`);
  for (const [path, file] of files) {
    if (path.split("/").includes("..")) throw new Error(`it holds the path ${path}`);
    if (!isList(path) && sums.get(path) !== file.sha256) throw new Error(`${path} does not match its checksum`);
  }
}

function clusterIn(kubeadmConfig: string): Contents["cluster"] {
  const found = parseAllDocuments(kubeadmConfig).map((document) => clusterConfiguration.safeParse(document.toJS()));
  const config = found.find(({ success }) => success)?.data;
  if (!config) throw new Error("its kubeadm-init.yaml describes no cluster");
  const { podSubnet: podCidr, serviceSubnet: serviceCidr, dnsDomain } = config.networking;
  const apiAddress = config.controlPlaneEndpoint.replace(/:\d+$/, "");
  return { name: config.clusterName, apiAddress, podCidr, serviceCidr, dnsDomain };
}

export function contentsOf(files: ReadonlyMap<string, ArchivedFile>): Contents {
  const file = (path: string): ArchivedFile => files.get(path) ?? { size: 0, sha256: "", content: Buffer.alloc(0) };
  const text = (path: string): string => file(path).content.toString();
  const report = new Report(text("info"));
  if (Number(report.value("format")) > BACKUP_FORMAT) throw new NewerFormat();
  verifyChecksums(files);
  const described = info.safeParse(Object.fromEntries(Object.keys(info.shape).map((key) => [key, report.value(key)])));
  if (!described.success) throw new Error("its file info is incomplete");
  return {
    ...described.data,
    members: report.values("member"),
    clusterId: file("pki/ca.crt").sha256,
    cluster: clusterIn(text("kubeadm-init.yaml")),
    snapshot: { size: file(SNAPSHOT).size, sha256: file(SNAPSHOT).sha256 },
    pki: new Map(
      [...files].flatMap(([path, { content }]) => (path.startsWith("pki/") ? [[path.slice(4), content]] : [])),
    ),
    gatewayCa: Object.fromEntries(
      GATEWAY_CA_KEYS.map((key) => [key, text(`gateway-ca/${key}.pem`)] as const).filter(([, pem]) => pem),
    ),
    backupKey: text("gateway-ca/backupKey.pem") || undefined,
  };
}
