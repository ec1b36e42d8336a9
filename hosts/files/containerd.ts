import { posix } from "node:path";
import { gte } from "semver";
import { mergeOverrides } from "../../config/merge";
import { oncePer } from "../../config/once";
import type { Site } from "../../config/site";
import { pauseImage } from "../../mirror/layout";
import { managedFile, type HostFile } from "./host-file";
import { MULTUS_TOKEN_UNITS } from "./multus";
import { mirrorFiles, REGISTRY_DIR } from "./registries";
import { tomlFile } from "./toml-file";

export const CRI_SOCKET = "unix:///run/containerd/containerd.sock";
export const NVIDIA_DROP_IN = "/etc/containerd/conf.d/99-nvidia.toml";
/** Not infinity, which is a billion: some programs close every possible descriptor when they start. */
export const OPEN_FILES = 1_048_576;

function config(site: Site): HostFile {
  const ours = {
    // NVIDIA's drop-in has containerd's native version, and containerd refuses a drop-in newer than this file.
    version: gte(site.versions.containerd, "2.3.0-0") ? 4 : 3,
    imports: ["/etc/containerd/conf.d/*.toml"],
    plugins: {
      "io.containerd.cri.v1.images": {
        pinned_images: { sandbox: pauseImage(site.versions) },
        // One folder: the transfer service reads the default pair as a single path and pulls from the internet.
        registry: { config_path: REGISTRY_DIR },
      },
      "io.containerd.cri.v1.runtime": {
        enable_selinux: site.os.selinux === "enforcing",
        containerd: {
          runtimes: { runc: { runtime_type: "io.containerd.runc.v2", options: { SystemdCgroup: true } } },
        },
      },
    },
  };
  return {
    ...tomlFile("/etc/containerd/config.toml", mergeOverrides(ours, site.containerd.config)),
    actions: ["restart-containerd"],
    group: "config",
  };
}

/** Where containerd keeps its images. */
export function imageFolder(site: Site): string {
  const { root } = site.containerd.config;
  return typeof root === "string" && root.startsWith("/") ? posix.resolve(root) : "/var/lib/containerd";
}

function unit(site: Site): HostFile {
  return managedFile(
    "/etc/systemd/system/containerd.service",
    [
      "[Unit]",
      "Description=containerd",
      "After=network.target dbus.service",
      `RequiresMountsFor=${JSON.stringify(imageFolder(site).replaceAll("%", "%%"))}`,
      "",
      "[Service]",
      "Type=notify",
      "ExecStart=/usr/local/bin/containerd",
      "# NVIDIA's toolkit restarts containerd with a signal, and containers must outlive that.",
      "Restart=always",
      "RestartSec=2",
      "KillMode=process",
      "Delegate=yes",
      "LimitNPROC=infinity",
      "LimitCORE=infinity",
      "# Containers inherit these. RDMA pins memory, and systemd's own 1024 files are too few for 200 cores' workers.",
      "LimitMEMLOCK=infinity",
      `LimitNOFILE=${OPEN_FILES}`,
      "TasksMax=infinity",
      "OOMScoreAdjust=-999",
      "",
      "[Install]",
      "WantedBy=multi-user.target",
    ],
    "reload-systemd",
    "restart-containerd",
  );
}

export const runtimeFiles = oncePer((site: Site): readonly HostFile[] => {
  return [
    config(site),
    unit(site),
    ...MULTUS_TOKEN_UNITS,
    managedFile("/etc/crictl.yaml", [
      `runtime-endpoint: ${CRI_SOCKET}`,
      `image-endpoint: ${CRI_SOCKET}`,
      "timeout: 30",
    ]),
    ...mirrorFiles(site),
  ];
});
