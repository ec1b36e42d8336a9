import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { ImageSpec, StandInArtifacts, StandInInputs } from "../../images/spec";
import { CILIUM_VERSION, NFD_VERSION } from "../../programs/go";
import { NFD_PROGRAMS } from "../../programs/sources";
import {
  buildBaseLayer,
  buildKubeProxyLayer,
  buildProgramLayer,
  buildSshdLayer,
  buildToolkitLayer,
} from "./packaging/binary-layers";
import { packCharts } from "./packaging/charts";
import { CRDS, crdText } from "./packaging/crds";
import { writeInto } from "./packaging/files";
import { buildScriptLayer } from "./packaging/script-layer";

/** What `stand-in NAME` runs inside an image. */
const PROGRAMS = {
  "kube-vip": "./kube-vip/main.ts",
  "cilium-agent": "./cilium/agent.ts",
  "cilium-certgen": "./cilium/certgen.ts",
  "cert-manager": "./cert-manager/controller.ts",
  "cert-manager-webhook": "./cert-manager/webhook.ts",
  "cert-manager-api-check": "./cert-manager/api-check.ts",
  "gpu-operator": "./gpu-operator/operator.ts",
  "gpu-feature-discovery": "./gpu-operator/feature-discovery.ts",
  "nvidia-validator": "./gpu-operator/validator.ts",
  "nvidia-device-plugin": "./gpu-operator/device-plugin.ts",
  "hami-device-plugin": "./hami/device-plugin.ts",
  "hami-webhook": "./hami/webhook.ts",
  "network-operator": "./network-operator/operator.ts",
  "rdma-plugin": "./network-operator/rdma-plugin.ts",
  "nfs-provisioner": "./nfs/provisioner.ts",
};

/** The guest's real chart runs these too. */
export const CILIUM_STAND_INS = {
  certgen: "quay.io/cilium/certgen:v0.4.8",
  envoy: "quay.io/cilium/cilium-envoy:v1.37.0",
} as const;

/** Names of the one shared image. A pod's command picks the program; without one it idles. */
const SHARED_IMAGE = [
  "quay.io/cilium/hubble-relay:v1.20.1",
  ...Object.values(CILIUM_STAND_INS),
  "nvcr.io/nvidia/gpu-operator:v26.7.0",
  "nvcr.io/nvidia/gpu-operator:v26.7.1",
  "nvcr.io/nvidia/k8s-device-plugin:v0.20.0",
  "nvcr.io/nvidia/k8s/dcgm-exporter:4.6.0-4.8.3-distroless",
  "nvcr.io/nvidia/cloud-native/network-operator:v26.7.0",
  ...["multus-cni", "plugins", "nvidia-k8s-ipam", "k8s-rdma-shared-dev-plugin"].map(
    (name) => `nvcr.io/nvidia/mellanox/${name}:network-operator-v26.7.0`,
  ),
  "docker.io/projecthami/hami:v2.10.0",
  ...["controller", "webhook", "cainjector", "startupapicheck", "acmesolver"].map(
    (name) => `quay.io/jetstack/cert-manager-${name}:v1.21.1`,
  ),
  ...[
    "nfsplugin:v4.13.4",
    "csi-provisioner:v6.3.0",
    "csi-resizer:v2.2.0",
    "livenessprobe:v2.19.0",
    "csi-node-driver-registrar:v2.17.0",
  ].map((name) => `registry.k8s.io/sig-storage/${name}`),
  "docker.io/library/python:3.13-slim-trixie",
];

async function buildImages({
  workDir,
  rootfs,
  program,
  realKubeVip,
  upstreamDir,
}: StandInInputs): Promise<ImageSpec[]> {
  const layer = (name: string): string => join(workDir, "layers", name);
  const base = buildBaseLayer(layer("base"), rootfs);
  const kubeProxy = buildKubeProxyLayer(layer("kube-proxy"), rootfs, program("kube-proxy"));
  const sshd = buildSshdLayer(layer("sshd"), rootfs);
  const scripts = await buildScriptLayer(layer("scripts"), PROGRAMS);
  for (const crd of CRDS.late) {
    writeInto(scripts, `stand-in/crds/${crd.plural}.json`, JSON.stringify(parse(crdText(crd, upstreamDir))));
  }

  const real = (name: string, programs: Readonly<Record<string, string>>): string =>
    buildProgramLayer(layer(name), programs);
  const ciliumOperator = real("cilium-operator", { "cilium-operator-generic": program("cilium-operator-generic") });
  const nfd = real("nfd", Object.fromEntries(NFD_PROGRAMS.map((name) => [name, program(name)])));
  const toolkit = buildToolkitLayer(layer("toolkit"), program("nvidia-ctk-installer"));

  const env = ["PATH=/usr/bin"];
  const kubeVip = realKubeVip
    ? { layers: [base, real("kube-vip", { "kube-vip": realKubeVip })], entrypoint: ["/usr/bin/kube-vip"] }
    : { layers: [base, scripts], entrypoint: ["/usr/bin/stand-in", "kube-vip"] };
  // Whatever the umask: some pods do not run as root.
  execFileSync("chmod", ["-R", "u=rwX,go=rX", join(workDir, "layers")]);
  for (const root of [base, sshd]) chmodSync(join(root, "tmp"), 0o1777);
  const entrypoint = ["/usr/bin/idle"];
  return [
    { references: ["ghcr.io/kube-vip/kube-vip:v1.2.3"], ...kubeVip, env },
    { references: ["quay.io/cilium/cilium:v1.20.1"], layers: [base, scripts, kubeProxy], entrypoint, env },
    {
      references: ["v1.20.1", `v${CILIUM_VERSION}`].map((tag) => `quay.io/cilium/operator-generic:${tag}`),
      layers: [ciliumOperator],
      entrypoint: [],
    },
    {
      references: [`registry.k8s.io/nfd/node-feature-discovery:v${NFD_VERSION}`],
      layers: [nfd],
      entrypoint: [],
      user: "65534:65534",
    },
    { references: ["nvcr.io/nvidia/k8s/container-toolkit:v1.20.0"], layers: [base, scripts, toolkit], entrypoint },
    { references: SHARED_IMAGE, layers: [base, scripts], entrypoint, env },
    // Like NGC's images, it has a PATH that only its own environment names.
    {
      references: ["docker.io/sandbox/debian-sshd:13"],
      layers: [sshd],
      entrypoint: [],
      env: ["PATH=/opt/conda/bin:/usr/bin"],
    },
  ];
}

/** Builds the images, charts and CRD files of everything that stands in inside the cluster. Needs root, for chroot. */
export async function buildClusterStandIns(inputs: StandInInputs): Promise<StandInArtifacts> {
  const { workDir, sources, upstreamDir } = inputs;
  const standard = join(sources.gatewayApi, "config/crd/standard");
  const gatewayCrds = readdirSync(standard).map(
    (file) => [`crds/gateway-api-v1.6.1/${file}`, join(standard, file)] as const,
  );
  return {
    images: await buildImages(inputs),
    bundleFiles: { ...Object.fromEntries(gatewayCrds), ...packCharts(workDir, sources, upstreamDir) },
  };
}
