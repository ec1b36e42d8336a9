import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { serveDevices } from "../device-plugin/server";
import { gpus } from "../host/gpus";
import { reportReady, requiredEnv, retry, start } from "../host/program";
import { Client } from "../kube/client";
import { NODE } from "../kube/kinds";
import { timestamp } from "../kube/objects";

const LIBRARIES = "/usr/local/vgpu";

interface NodeConfiguration {
  readonly nodeconfig?: readonly { readonly name: string; readonly devicesplitcount?: number }[];
}

/** Read once, as in HAMi: a changed ConfigMap needs a restart. */
function splitCount(nodeName: string): number {
  const { nodeconfig = [] } = JSON.parse(readFileSync("/config/config.json", "utf8")) as NodeConfiguration;
  return (
    nodeconfig.find(({ name }) => name === nodeName)?.devicesplitcount || Number(requiredEnv("DEVICE_SPLIT_COUNT"))
  );
}

// Like HAMi's plugin, this one takes neither its files nor its annotations with it when it stops.
start(async () => {
  const name = requiredEnv("NODE_NAME");
  const cards = gpus();
  if (cards.length === 0) throw new Error("failed to initialize NVML: this node has no GPU");
  const count = splitCount(name);

  for (const folder of [`${LIBRARIES}/containers`, "/tmp/vgpulock"]) mkdirSync(folder, { recursive: true });
  // The plain name exists only inside a pod.
  writeFileSync(`${LIBRARIES}/libvgpu.so.v2.10.0`, "");
  writeFileSync(`${LIBRARIES}/ld.so.preload`, `${LIBRARIES}/libvgpu.so\n`);

  const devices = cards.map(({ uuid, product, memoryMiB }, index) => ({
    id: uuid,
    index,
    count,
    devmem: memoryMiB,
    devcore: 100,
    type: product,
    mode: "hami-core",
    health: true,
  }));
  const annotations = {
    "hami.io/node-nvidia-register": JSON.stringify(devices),
    "hami.io/node-handshake": `Requesting_${timestamp()}`,
  };
  const client = Client.inCluster();
  await retry(() => client.patch(NODE, { name }, { metadata: { annotations } }));

  const plugin = {
    resourceName: requiredEnv("RESOURCE_NAME"),
    socket: "nvidia-gpu.sock",
    deviceIds: cards.flatMap(({ uuid }) => Array.from({ length: count }, (_, share) => `${uuid}::${share}`)),
    environment: (ids: readonly string[]) => ({
      NVIDIA_VISIBLE_DEVICES: [...new Set(ids.map((id) => id.split("::")[0]))].join(","),
    }),
    // The real scheduler locks the node for each pod that it binds, and only the plugin unlocks it.
    onAllocated: () =>
      void retry(() => client.patch(NODE, { name }, { metadata: { annotations: { "hami.io/mutex.lock": null } } })),
  };
  await serveDevices([plugin], reportReady);
});
