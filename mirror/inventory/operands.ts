import { parse } from "semver";
import type { Site } from "../../config/site";
import { connectXNodes, gpuNodes, isControlPlane, memberNodes } from "../../config/topology";
import { minorOf } from "../../config/versions";
import { descend, isMapping } from "../../lib/merge";
import { nicClusterPolicy } from "../../manifests/network-operator";
import { rdmaPlugin } from "../../manifests/rdma-plugin";
import { nicClusterPolicySettings, rdmaPluginSettings } from "../../manifests/settings";
import { kubeVipImage, pauseImage } from "../layout";
import type { WantedImage } from "./types";

interface Tags {
  /** The first and the last patch release whose constants were read. */
  readonly patches: readonly [number, number];
  readonly etcd: string;
  readonly coreDns: string;
}

/** From cmd/kubeadm/app/constants/constants.go. */
const KUBEADM_TAGS: Readonly<Record<string, readonly Tags[]>> = {
  "1.33": [
    { patches: [0, 5], etcd: "3.5.21-0", coreDns: "v1.12.0" },
    { patches: [6, 13], etcd: "3.5.24-0", coreDns: "v1.12.0" },
  ],
  "1.34": [
    { patches: [0, 1], etcd: "3.6.4-0", coreDns: "v1.12.1" },
    { patches: [2, 10], etcd: "3.6.5-0", coreDns: "v1.12.1" },
  ],
  "1.35": [{ patches: [0, 12], etcd: "3.6.6-0", coreDns: "v1.13.1" }],
  "1.36": [{ patches: [0, 8], etcd: "3.6.8-0", coreDns: "v1.14.2" }],
};

/** A release outside the table gets the tags of the nearest one before it, marked as assumed. */
function tagsOf(version: string): Tags & { readonly assumed?: string } {
  const { patch = 0, prerelease = [] } = parse(version) ?? {};
  const known = KUBEADM_TAGS[minorOf(version)] ?? [];
  const tags = known.filter(({ patches }) => patches[0] <= patch).at(-1) ?? known[0];
  if (!tags) throw new Error(`No images are known for Kubernetes ${version}.`);
  if (patch >= tags.patches[0] && patch <= tags.patches[1] && prerelease.length === 0) return tags;
  const assumed =
    `The tag is that of kubeadm v${minorOf(version)}.${tags.patches[1]}. Put any other that ` +
    `\`kubeadm config images list\` of ${version} shows into mirror.extraImages.`;
  return { ...tags, assumed };
}

/** Without kube-proxy, which Cilium replaces. The pause image is the first. */
export function kubeadmImages(site: Site): WantedImage[] {
  const { versions } = site;
  const { etcd, coreDns, assumed } = tagsOf(versions.kubernetes);
  const source = "versions.kubernetes";
  const everywhere = memberNodes(site).map(({ name }) => name);
  const nodes = memberNodes(site).flatMap((node) => (isControlPlane(node) ? [node.name] : []));
  return [
    { reference: pauseImage(versions), source, nodes: everywhere },
    ...["apiserver", "controller-manager", "scheduler"].map((part) => ({
      reference: `registry.k8s.io/kube-${part}:${versions.kubernetes}`,
      source,
      nodes,
    })),
    { reference: `registry.k8s.io/etcd:${etcd}`, source, nodes, ...(assumed && { assumed }) },
    { reference: `registry.k8s.io/coredns/coredns:${coreDns}`, source, nodes: everywhere, ...(assumed && { assumed }) },
    { reference: kubeVipImage(versions), source: "versions.kubeVip", nodes },
  ];
}

const source = "versions.networkOperator";

function policyImages(site: Site): WantedImage[] {
  const settings = nicClusterPolicySettings(site);
  return [...descend(settings && nicClusterPolicy(settings))].flatMap(([path, part]): WantedImage[] => {
    if (!isMapping(part) || typeof part.image !== "string") return [];
    const reference = `${String(part.repository)}/${part.image}:${String(part.version)}`;
    const onConnectX = path.includes("ofedDriver") || path.includes("rdmaSharedDevicePlugin");
    const nodes = (onConnectX ? connectXNodes(site) : memberNodes(site)).map(({ name }) => name);
    if (!path.includes("ofedDriver")) return [{ reference, source, nodes }];
    return [{ reference, source: "rdma.connectXDriver.version", nodes, suffix: "system-architecture" }];
  });
}

function pluginImages(site: Site): WantedImage[] {
  const settings = rdmaPluginSettings(site);
  const nodes = settings?.nodes.map(({ name }) => name) ?? [];
  // Every node's objects name the same image.
  const objects = settings && rdmaPlugin({ ...settings, nodes: settings.nodes.slice(0, 1) });
  return [...descend(objects)].flatMap(([path, reference]) =>
    path.at(-1) === "image" && typeof reference === "string" ? [{ reference, source, nodes }] : [],
  );
}

/** Read out of the very objects that are applied, so that the two cannot differ. */
export function operandImages(site: Site): WantedImage[] {
  return [...policyImages(site), ...pluginImages(site)];
}

/** The images of `gpuplane verify`, each with the names of the nodes that run it. */
export function verifyImages(site: Site): { reference: string; nodes: readonly string[] }[] {
  const { busybox, gpu } = site.verify.images;
  return [
    { reference: busybox, nodes: site.nodes.map(({ name }) => name) },
    { reference: gpu, nodes: site.gpu.enabled ? gpuNodes(site).map(({ name }) => name) : [] },
  ].filter(({ nodes }) => nodes.length > 0);
}
