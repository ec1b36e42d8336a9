import { gpus } from "../host/gpus";
import { requiredEnv, retry, start } from "../host/program";
import { Client } from "../kube/client";
import { NODE } from "../kube/kinds";

// It runs once, so that no Node process stays behind on every GPU host.
start(async () => {
  const cards = gpus();
  if (!cards[0]) throw new Error("failed to initialize NVML: this node has no GPU");
  const labels = {
    "nvidia.com/gpu.count": String(cards.length),
    "nvidia.com/gpu.product": cards[0].product.replaceAll(" ", "-"),
    "nvidia.com/gpu.memory": String(cards[0].memoryMiB),
  };
  await retry(() => Client.inCluster().patch(NODE, { name: requiredEnv("NODE_NAME") }, { metadata: { labels } }));
});
