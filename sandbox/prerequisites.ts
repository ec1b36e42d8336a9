import { existsSync, readFileSync } from "node:fs";
import { attempt, findOnPath, run } from "./support/process";
import { withProgress } from "./support/progress";

const INOTIFY_INSTANCES_NEEDED = 256;

/** The programs that the sandbox runs on this machine, and the apt package of each. */
const APT_PACKAGES = {
  mmdebstrap: "mmdebstrap",
  ip: "iproute2",
  nsenter: "util-linux",
  "ssh-keygen": "openssh-client",
  curl: "curl",
} as const;
const DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";

export interface Machine {
  readonly platform: string;
  readonly architecture: string;
  readonly isRoot: boolean;
  readonly has: (program: string) => boolean;
  readonly hasBridgeNetfilter: boolean;
  readonly inotifyInstances: number;
}

/** What the sandbox cannot provide for itself, each with its remedy. */
export function unmetPrerequisites(machine: Machine): string[] {
  if (machine.platform !== "linux") {
    return [`This is ${machine.platform}, and the hosts are Linux containers. Run the sandbox in a Linux VM.`];
  }
  const rules: [met: boolean, problem: string][] = [
    [
      ["x64", "arm64"].includes(machine.architecture),
      `This machine is ${machine.architecture}. Use an amd64 or arm64 machine.`,
    ],
    [machine.isRoot, 'Only root can make namespaces and mounts. Put `sudo env "PATH=$PATH"` before the command.'],
    [machine.has("go"), "Go is not on PATH; it builds containerd, etcd and Pulumi. See https://go.dev/doc/install."],
    [
      machine.has("micromamba"),
      "micromamba is not on PATH; it fetches Kubernetes, runc and Helm from conda-forge. " +
        "See https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html.",
    ],
    [
      machine.has("apt-get"),
      "apt-get is not on PATH; the hosts' disks are built with it. Use a Debian or Ubuntu machine or VM.",
    ],
    [
      machine.hasBridgeNetfilter,
      "The kernel has not loaded br_netfilter, and hosts may not load modules. Run `sudo modprobe br_netfilter`.",
    ],
    [
      machine.inotifyInstances >= INOTIFY_INSTANCES_NEEDED,
      `fs.inotify.max_user_instances is ${String(machine.inotifyInstances)}, and five hosts share it. ` +
        "Run `sudo sysctl fs.inotify.max_user_instances=1024`.",
    ],
  ];
  return rules.filter(([met]) => !met).map(([, problem]) => problem);
}

export function checkPrerequisites(): void {
  const inotifyLimit = "/proc/sys/fs/inotify/max_user_instances";
  const problems = unmetPrerequisites({
    platform: process.platform,
    architecture: process.arch,
    isRoot: process.getuid?.() === 0,
    has: (program) => findOnPath(program) !== undefined,
    hasBridgeNetfilter: existsSync("/proc/sys/net/bridge"),
    inotifyInstances: existsSync(inotifyLimit) ? Number(readFileSync(inotifyLimit, "utf8")) : 0,
  });
  if (problems.length > 0) throw new Error(["The sandbox cannot run here yet:", ...problems].join("\n- "));
}

export async function installAptPackages(): Promise<void> {
  const missing: string[] = Object.entries(APT_PACKAGES)
    .filter(([program]) => findOnPath(program) === undefined)
    .map(([, name]) => name);
  if (!existsSync(DEBIAN_KEYRING)) missing.push("debian-archive-keyring");
  if (missing.length === 0) return;
  await withProgress(`install ${missing.join(", ")} with apt`, async () => {
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
    // One unreachable source fails the update; the install says whether that matters.
    await attempt(["apt-get", "update"], { env });
    await run(["apt-get", "install", "--yes", "--no-install-recommends", ...missing], { env });
  });
}
