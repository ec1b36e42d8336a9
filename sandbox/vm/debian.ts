import { join } from "node:path";
import { buildWithDebian } from "../programs/debian";
import type { CommandLine } from "../support/process";

export type SecurityModule = "apparmor" | "selinux";

const SELINUX_PACKAGES = ["selinux-basics", "selinux-policy-default", "auditd"];
const AGENT_PACKAGES = "bash busybox util-linux mount iproute2 iptables ipset kmod bpftool clang-19".split(" ");

/** What the guest's disk starts as. */
export function guestRootfs(security: SecurityModule): Promise<string> {
  const packages = security === "selinux" ? SELINUX_PACKAGES : [];
  return buildWithDebian("guest", "build the guest's Debian 13 disk", join(__dirname, "build-rootfs.sh"), packages);
}

export const UNPACK = join(__dirname, "unpack-packages.sh");

/** The programs that Cilium's agent calls. */
export function agentTools(): Promise<string> {
  return buildWithDebian("agent-tools", "fetch clang and the other tools of Cilium's agent", UNPACK, AGENT_PACKAGES);
}

/** Debian 13's QEMU, whatever this machine's archive has. */
export function emulator(): Promise<string> {
  return buildWithDebian("qemu", "fetch QEMU", UNPACK, ["qemu-system-x86"]);
}

/** Runs a program of such a folder with the folder's own libraries. */
export function programIn(folder: string, path: string): CommandLine {
  const libraries = join(folder, "usr/lib/x86_64-linux-gnu");
  return [join(libraries, "ld-linux-x86-64.so.2"), "--library-path", libraries, join(folder, path)];
}
