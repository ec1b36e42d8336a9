import { gte } from "semver";
import { stringify } from "smol-toml";
import { mergeOverrides } from "../../config/merge";
import { REGISTRIES, type Mirror, type Site } from "../../config/site";
import { pauseImage, registryRoot, stylesToTry, type UrlStyle } from "../../mirror/layout";
import { HEADER, managedFile, type HostFile } from "./host-file";

export const CRI_SOCKET = "unix:///run/containerd/containerd.sock";
const REGISTRY_DIR = "/etc/containerd/certs.d";
const MIRROR_CA = "/etc/containerd/mirror-ca.crt";

function tomlFile(path: string, settings: object): HostFile {
  return { path, content: `${HEADER}${stringify(settings).trimEnd()}\n` };
}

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

/** `server` is the last resort, so naming the mirror there leaves no way to the internet. */
function registryFiles(mirror: Mirror, style: UrlStyle): HostFile[] {
  return REGISTRIES.map((registry) => ({
    ...tomlFile(`${REGISTRY_DIR}/${registry}/hosts.toml`, {
      server: registryRoot(mirror, registry, style),
      capabilities: ["pull", "resolve"],
      override_path: true,
      ...(mirror.caCertificate ? { ca: MIRROR_CA } : {}),
    }),
    group: style,
  }));
}

const UNIT = managedFile(
  "/etc/systemd/system/containerd.service",
  [
    "[Unit]",
    "Description=containerd",
    "After=network.target dbus.service",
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
    "# RDMA pins memory, and containers inherit this limit.",
    "LimitMEMLOCK=infinity",
    "TasksMax=infinity",
    "OOMScoreAdjust=-999",
    "",
    "[Install]",
    "WantedBy=multi-user.target",
  ],
  "reload-systemd",
  "restart-containerd",
);

export function runtimeFiles(site: Site): HostFile[] {
  const { mirror } = site;
  return [
    config(site),
    UNIT,
    managedFile("/etc/crictl.yaml", [
      `runtime-endpoint: ${CRI_SOCKET}`,
      `image-endpoint: ${CRI_SOCKET}`,
      "timeout: 30",
    ]),
    // containerd reads this at each pull; the system's trust store it reads only once.
    ...(mirror.caCertificate ? [{ path: MIRROR_CA, content: mirror.caCertificate }] : []),
    ...stylesToTry(mirror).flatMap((style) => registryFiles(mirror, style)),
  ];
}
