import { posix } from "node:path";
import { gte } from "semver";
import { CONTAINERD_FOLDER } from "../../config/changes/fields";
import type { Site } from "../../config/site";
import { oncePer } from "../../lib/collections";
import { mergeOverrides } from "../../lib/merge";
import { routedRegistries } from "../../mirror/inventory/images";
import { pauseImage, publisherRoot, registryRoot, stylesToTry, type UrlStyle } from "../../mirror/layout";
import { type HostFile, managedFile, tomlFile } from "./host-file";
import { MULTUS_TOKEN_UNITS } from "./multus";

export const REGISTRY_DIR = "/etc/containerd/certs.d";
const MIRROR_CA = "/etc/containerd/mirror-ca.crt";

/** `server` is the last resort, so naming the mirror there leaves no way to the internet. */
function registryFiles(site: Site, style: UrlStyle): HostFile[] {
  const { mirror } = site;
  return routedRegistries(site).map((registry) => ({
    ...tomlFile(`${REGISTRY_DIR}/${registry}/hosts.toml`, {
      server: registryRoot(mirror, registry, style),
      capabilities: ["pull", "resolve"],
      override_path: true,
      ...(mirror.caCertificate ? { ca: MIRROR_CA } : {}),
    }),
    group: style,
  }));
}

export function mirrorFiles(site: Site): HostFile[] {
  const { mirror } = site;
  return [
    // containerd reads this at each pull; the system's trust store it reads only once.
    ...(mirror.caCertificate ? [{ path: MIRROR_CA, content: mirror.caCertificate, group: "mirror" }] : []),
    ...stylesToTry(mirror).flatMap((style) => registryFiles(site, style)),
  ];
}

/** The step adds the password. Each CA lies beside the one file that names it. */
function privateRegistryFiles({ registries }: Site): HostFile[] {
  return registries.flatMap(({ name, caCertificate, username }) => {
    const ca = `${REGISTRY_DIR}/${name}/ca.crt`;
    const settings = { server: new URL(publisherRoot(name)).origin, capabilities: ["pull", "resolve"] };
    const hosts = tomlFile(`${REGISTRY_DIR}/${name}/hosts.toml`, { ...settings, ...(caCertificate && { ca }) });
    return [
      ...(caCertificate ? [{ path: ca, content: caCertificate }] : []),
      { ...hosts, ...(username && { group: "login" }) },
    ];
  });
}

export const CRI_SOCKET = "unix:///run/containerd/containerd.sock";
export const NVIDIA_DROP_IN = "/etc/containerd/conf.d/99-nvidia.toml";
/** Not infinity, which is a billion: some programs close every possible descriptor when they start. */
export const OPEN_FILES = 1_048_576;

export const containerdConfiguration = oncePer((site: Site): Record<string, unknown> => {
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
  return mergeOverrides(ours, site.containerd.config);
});

function config(site: Site): HostFile {
  return {
    ...tomlFile("/etc/containerd/config.toml", containerdConfiguration(site)),
    actions: ["restart-containerd"],
    group: "config",
  };
}

/** Where containerd keeps its images. */
export function imageFolder(site: Site): string {
  const { root } = site.containerd.config;
  return typeof root === "string" && root.startsWith("/") ? posix.resolve(root) : CONTAINERD_FOLDER;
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
    ...privateRegistryFiles(site),
  ];
});
