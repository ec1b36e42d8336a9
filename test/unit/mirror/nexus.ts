import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Site } from "../../../config/site";
import { addImage, type Catalog, emptyCatalog } from "../../../sandbox/stand-ins/nexus/catalog";
import { mirrorCertificates } from "../../../sandbox/stand-ins/nexus/certificates";
import { startNexus } from "../../../sandbox/stand-ins/nexus/server";
import { labSite } from "../../support/sites";

export const BUNDLE = "content/k8s-offline/v1.36.4";
export const ARCHIVE = gzipSync("an archive");
export const sha256 = (content: Buffer | string) => createHash("sha256").update(content).digest("hex");

const LAB = labSite();
const ARCHITECTURES = ["amd64", "arm64"];
const CHARTS = [
  "cilium-1.20.1",
  "gpu-operator-v26.7.0",
  "network-operator-26.7.0",
  "hami-2.10.0",
  "cert-manager-v1.21.1",
];
const CRDS = "gatewayclasses gateways httproutes grpcroutes tlsroutes referencegrants backendtlspolicies listenersets";
const IMAGES = [
  "registry.k8s.io/pause:3.10.2",
  ...["apiserver", "controller-manager", "scheduler"].map((part) => `registry.k8s.io/kube-${part}:v1.36.4`),
  "ghcr.io/kube-vip/kube-vip:v1.2.3",
  "quay.io/cilium/cilium:v1.20.1",
  "quay.io/jetstack/cert-manager-controller:v1.21.1",
  "nvcr.io/nvidia/gpu-operator:v26.7.0",
  "nvcr.io/nvidia/cloud-native/network-operator:v26.7.0",
  "docker.io/projecthami/hami:v2.10.0",
];

/** What the lab needs, spelt out apart from the code under test. */
function labCatalog(folder: string): Catalog {
  const catalog = emptyCatalog();
  const archive = join(folder, "archive");
  writeFileSync(archive, ARCHIVE);
  const paths = [
    ...ARCHITECTURES.flatMap((arch) => [
      `bin/containerd-2.3.5-linux-${arch}.tar.gz`,
      `bin/runc.${arch}`,
      `bin/cni-plugins-linux-${arch}-v1.9.1.tgz`,
      `bin/crictl-v1.36.0-linux-${arch}.tar.gz`,
    ]),
    ...CHARTS.map((chart) => `charts/${chart}.tgz`),
    ...CRDS.split(" ").map((kind) => `crds/gateway-api-v1.6.1/gateway.networking.k8s.io_${kind}.yaml`),
  ];
  for (const path of paths) catalog.files[`${BUNDLE}/${path}`] = { file: archive };
  catalog.files[`${BUNDLE}/SHA256SUMS`] = { text: paths.map((path) => `${sha256(ARCHIVE)}  ./${path}\n`).join("") };
  for (const arch of ARCHITECTURES) {
    for (const program of ["kubeadm", "kubelet", "kubectl"]) {
      const path = `k8s-release/release/v1.36.4/bin/linux/${arch}/${program}`;
      catalog.files[path] = { text: "\x7fELF".padEnd(100_000) };
      catalog.files[`${path}.sha256`] = { text: sha256("") };
    }
  }
  addImage(catalog, { references: IMAGES, architectures: ARCHITECTURES });
  return catalog;
}

export const certificates = mirrorCertificates(["mirror.test"]);

export async function startMirror(folder: string) {
  const { caCertificate, ...identity } = await certificates;
  const catalog = labCatalog(folder);
  const nexus = await startNexus({ catalog, ...identity });
  const mirror = { ...LAB.mirror, url: `https://mirror.test:${nexus.port}`, address: "127.0.0.1", caCertificate };
  const site: Site = { ...LAB, mirror };
  return { ...nexus, catalog, site };
}

export type TestMirror = Awaited<ReturnType<typeof startMirror>>;
