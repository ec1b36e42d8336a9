import { serveDevices } from "../device-plugin/server";
import { gpus } from "../host/gpus";
import { reportReady, start } from "../host/program";

start(async () => {
  const plugin = {
    resourceName: "nvidia.com/gpu",
    socket: "nvidia-gpu.sock",
    deviceIds: gpus().map(({ uuid }) => uuid),
    environment: (ids: readonly string[]) => ({ NVIDIA_VISIBLE_DEVICES: ids.join(",") }),
  };
  await serveDevices([plugin], reportReady);
});
