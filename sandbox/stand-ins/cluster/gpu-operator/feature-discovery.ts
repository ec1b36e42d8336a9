import { release } from "node:os";
import { gpus } from "../host/gpus";
import { pciDevices } from "../host/pci";
import { requiredEnv, retry, start } from "../host/program";
import { Client } from "../kube/client";
import { NODE, Node } from "../kube/kinds";
import { Labels } from "../kube/objects";

const FEATURE = "feature.node.kubernetes.io/";
const GPU_FEATURES = /^nvidia\.com\/gpu\.(count|product|memory)$/;

function nodeFeatures(): Labels {
  const classes = requiredEnv("PCI_CLASSES").split(",");
  const devices = pciDevices().filter(({ deviceClass }) => classes.some((prefix) => deviceClass.startsWith(prefix)));
  return {
    [`${FEATURE}kernel-version.major`]: release().split(".")[0] ?? "",
    ...Object.fromEntries(devices.map(({ vendor }) => [`${FEATURE}pci-${vendor}.present`, "true"])),
  };
}

function gpuFeatures(): Labels {
  const cards = gpus();
  if (!cards[0]) return {};
  return {
    "nvidia.com/gpu.count": String(cards.length),
    "nvidia.com/gpu.product": cards[0].product.replaceAll(" ", "-"),
    "nvidia.com/gpu.memory": String(cards[0].memoryMiB),
  };
}

/** Replaces the node's labels for which `isOurs` holds. */
function relabel(client: Client, node: Node, isOurs: (label: string) => boolean, wanted: Labels): Promise<void> {
  const old = Object.keys(node.metadata.labels ?? {}).filter(isOurs);
  const labels = { ...Object.fromEntries(old.map((label) => [label, null])), ...wanted };
  return client.patch(NODE, node.metadata, { metadata: { labels } });
}

// Node Feature Discovery (`node`), GPU Feature Discovery (`gpus`) and the former's post-delete hook (`prune`).
// Each runs once, so that no Node process stays behind on every host.
start(async () => {
  const client = Client.inCluster();
  const isNodeFeature = (label: string): boolean => label.startsWith(FEATURE);
  const isGpuFeature = (label: string): boolean => GPU_FEATURES.test(label);
  const task = process.argv[2];
  await retry(async () => {
    for (const node of await client.list(NODE)) {
      if (task === "prune") await relabel(client, node, (label) => isNodeFeature(label) || isGpuFeature(label), {});
      else if (node.metadata.name !== requiredEnv("NODE_NAME")) continue;
      else if (task === "gpus") await relabel(client, node, isGpuFeature, gpuFeatures());
      else await relabel(client, node, isNodeFeature, nodeFeatures());
    }
  });
});
