import { readFileSync } from "node:fs";
import { join } from "node:path";
import { paths, sandboxName } from "../paths";
import { hasCgroupV2 } from "../support/machine";
import type { SandboxNode } from "../topology";

/** By capability number. */
const CAPABILITIES = `CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
  NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_MODULE SYS_RAWIO SYS_CHROOT SYS_PTRACE
  SYS_PACCT SYS_ADMIN SYS_BOOT SYS_NICE SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE AUDIT_CONTROL
  SETFCAP MAC_OVERRIDE MAC_ADMIN SYSLOG WAKE_ALARM BLOCK_SUSPEND AUDIT_READ PERFMON BPF CHECKPOINT_RESTORE`.split(
  /\s+/,
);

/** These act on the machine's kernel, whichever namespace they are used in. */
const WITHHELD = ["SYS_MODULE", "SYS_TIME", "SYS_BOOT"];

export function hostCapabilities(boundingSet: bigint): string[] {
  return CAPABILITIES.filter((name, bit) => (boundingSet >> BigInt(bit)) & 1n && !WITHHELD.includes(name)).map(
    (name) => `CAP_${name}`,
  );
}

function ownBoundingSet(): bigint {
  return BigInt(`0x${/^CapBnd:\s*(\w+)/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1] ?? "0"}`);
}

export interface HostLayout {
  readonly folder: string;
  /** Everything that a reinstall wipes. */
  readonly disk: string;
  readonly rootfs: string;
  /** The host's own start-up scripts, copied at each boot. */
  readonly firmware: string;
  readonly network: string;
  readonly console: string;
  readonly cgroup: string;
}

export function hostLayout(node: SandboxNode): HostLayout {
  const folder = join(paths.hosts, node.name);
  return {
    folder,
    disk: join(folder, "disk"),
    rootfs: join(folder, "rootfs"),
    firmware: join(folder, "firmware"),
    network: join(folder, "network"),
    console: join(folder, "console.log"),
    cgroup: `${sandboxName}.${node.name}`,
  };
}

/** Plain folders, since an overlay cannot hold another overlay's layers. */
export const DATA_FOLDERS = ["containerd", "kubelet"] as const;
const SHARED_FOLDER = "/srv/shared";
const FIRMWARE_FOLDER = "/run/sandbox/firmware";

const CGROUP_V1_ARGUMENTS = ["SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1", "systemd.unified_cgroup_hierarchy=0"];

/** The host as an OCI runtime configuration. */
export function containerConfig(node: SandboxNode): object {
  const host = hostLayout(node);
  const capabilities = hostCapabilities(ownBoundingSet());
  const mount = (type: string, destination: string, ...options: string[]): object => ({
    type,
    source: type,
    destination,
    options,
  });
  const bind = (source: string, destination: string): object => ({ source, destination, options: ["bind"] });
  return {
    ociVersion: "1.1.0",
    root: { path: host.rootfs },
    process: {
      user: { uid: 0, gid: 0 },
      cwd: "/",
      args: [
        "/bin/bash",
        `${FIRMWARE_FOLDER}/boot.sh`,
        node.gpu?.model ?? "none",
        node.rdma?.vendor ?? "none",
        ...(hasCgroupV2() ? [] : CGROUP_V1_ARGUMENTS),
      ],
      env: ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "container=oci"],
      capabilities: { bounding: capabilities, effective: capabilities, permitted: capabilities },
    },
    mounts: [
      mount("proc", "/proc", "nosuid", "noexec", "nodev"),
      mount("tmpfs", "/dev", "nosuid", "mode=755"),
      mount("devpts", "/dev/pts", "nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620", "gid=5"),
      mount("tmpfs", "/dev/shm", "nosuid", "nodev", "mode=1777"),
      mount("mqueue", "/dev/mqueue", "nosuid", "noexec", "nodev"),
      mount("sysfs", "/sys", "nosuid", "noexec", "nodev", "ro"),
      mount("cgroup", "/sys/fs/cgroup", "nosuid", "noexec", "nodev", "rw"),
      mount("tmpfs", "/run", "nosuid", "nodev", "mode=755"),
      bind(host.firmware, FIRMWARE_FOLDER),
      bind(paths.sharedFolder, SHARED_FOLDER),
      ...DATA_FOLDERS.map((name) => bind(join(host.disk, name), `/var/lib/${name}`)),
    ],
    linux: {
      // Relative, so that the host stays under the caller's own cgroup and its limits.
      cgroupsPath: host.cgroup,
      rootfsPropagation: "rprivate",
      namespaces: [
        ...["pid", "ipc", "uts", "mount", "cgroup"].map((type) => ({ type })),
        { type: "network", path: host.network },
      ],
      // "All but disks" rather than "only character devices": privileged pods ask for "all", which needs this form.
      resources: {
        devices: [
          { allow: true, access: "rwm" },
          { allow: false, type: "b", access: "rw" },
        ],
      },
    },
  };
}
