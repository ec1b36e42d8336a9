import { createHash, randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { Header } from "tar";
import type { Site } from "../../../config/site";
import { listedNodes } from "../../../config/topology";
import { initFile } from "../../../hosts/files/kubeadm";
import { Refused } from "../../../hosts/recovery/refusal";
import type { Hosts, RecoveryFacts } from "../../../hosts/recovery/survey";
import { fixedSettings } from "../../../hosts/steps/host";
import { labSite } from "../../support/sites";

export const LAB = labSite();
export const NOW = new Date("2030-01-01T00:00:00Z");
export const sha256 = (data) => createHash("sha256").update(data).digest("hex");
export const OURS = sha256("ca.crt");
export const inDays = (days) => new Date(NOW.getTime() + days * 86_400_000);

export function backupFiles(): Record<string, string | Buffer> {
  const pki =
    "ca.crt ca.key sa.key sa.pub front-proxy-ca.crt front-proxy-ca.key etcd/ca.crt etcd/ca.key encryption.yaml";
  const planes = LAB.nodes.filter(({ role }) => role === "control-plane");
  const members = planes.map(({ address }) => `member\t${address}\n`).join("");
  return {
    info: `format\t1\ntime\t1800000000\nnode\tk8s-cp1\nrevision\t4711\nkubernetes\t${LAB.versions.kubernetes}\n${members}`,
    "kubeadm-init.yaml": initFile(LAB, planes[0]).content,
    ...Object.fromEntries(pki.split(" ").map((name) => [`pki/${name}`, name])),
    "snapshot.db": randomBytes(300_000),
  };
}

/** As a host writes it. `afterwards` replaces files once their checksums have been taken; null drops one. */
export function hostArchive(files = backupFiles(), afterwards = {}) {
  const SHA256SUMS = Object.entries(files)
    .map(([path, data]) => `${sha256(data)}  ${path}\n`)
    .join("");
  const blocks = Object.entries({ SHA256SUMS, ...files, ...afterwards }).flatMap(([path, data]) => {
    if (data === null) return [];
    const [header, content] = [Buffer.alloc(512), Buffer.from(data)];
    new Header({ path, type: "File", size: content.length }).encode(header, 0);
    return [header, content, Buffer.alloc(-content.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

export async function* streamOf(data: Buffer, size = 10_007) {
  for (let at = 0; at < data.length; at += size) yield data.subarray(at, at + size);
}

export async function collect(stream: AsyncIterable<Buffer>) {
  const chunks: Buffer[] = [];
  for await (const chunk of stream) chunks.push(chunk);
  return Buffer.concat(chunks);
}

export const BLANK = {
  membership: "blank",
  prepared: false,
  clusterId: undefined,
  joinedWith: {},
  traces: [],
  kubernetes: undefined,
  whole: false,
  hasQuorum: false,
  certificates: [],
} as const;

/** A healthy cluster, but for `changes`. A host that is "off" does not answer. */
export function hostsOf(site: Site, changes: Record<string, Partial<RecoveryFacts> | "off"> = {}): Hosts {
  const asked = listedNodes(site).filter(({ state }) => state === "present" || state === "absent");
  const member = (node): RecoveryFacts => ({
    node,
    membership: "member",
    clusterId: OURS,
    joinedWith: fixedSettings(site, node),
    traces: ["/etc/kubernetes/kubelet.conf"],
    busy: false,
    prepared: true,
    cleaning: false,
    kubernetes: node.role === "worker" ? undefined : site.versions.kubernetes,
    whole: node.role !== "worker",
    hasQuorum: node.role !== "worker",
    certificates: [
      { name: "kubelet-client", daysLeft: 200 },
      { name: "ca", daysLeft: 3000 },
    ],
    backups: [],
  });
  const finding = (node) => ({
    id: "ssh-unreachable",
    severity: "refuse" as const,
    nodes: [node.name],
    found: "",
    why: "",
    remedy: "",
  });
  return {
    reached: asked
      .filter(({ name }) => changes[name] !== "off")
      .map((node) => ({ ...member(node), ...(changes[node.name] as object) })),
    unreached: asked.filter(({ name }) => changes[name] === "off").map((node) => ({ node, finding: finding(node) })),
  };
}

/** As `id node`. */
export function refusalsOf(decide: () => unknown) {
  try {
    decide();
    return [];
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return error.findings.map(({ id, nodes }) => [id, ...nodes].join(" "));
  }
}
