import type { Containerd } from "../../config/upstream";
import { captures, moduleFolder, read, structOf } from "./go";

export function containerdOf(version: string): Containerd {
  const folder = moduleFolder(`github.com/containerd/containerd/v2@v${version}`);
  const cri = read(folder, "internal/cri/config/config.go");
  const plugins = {
    "io.containerd.cri.v1.images": structOf(cri, "ImageConfig", "toml"),
    "io.containerd.cri.v1.runtime": structOf(cri, "RuntimeConfig", "toml"),
    "io.containerd.grpc.v1.cri": structOf(cri, "ServerConfig", "toml"),
    "*": { "*": "any" },
  } as const;
  return {
    config: { ...structOf(read(folder, "cmd/containerd/server/config/config.go"), "Config", "toml"), plugins },
    pluginTypes: captures(read(folder, "plugins/types.go"), /plugin\.Type = "([^"]+)"/g),
  };
}
