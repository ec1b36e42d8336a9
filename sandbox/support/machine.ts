import { existsSync } from "node:fs";

export const architecture = process.arch === "arm64" ? "arm64" : "amd64";

export function hasCgroupV2(): boolean {
  return existsSync("/sys/fs/cgroup/cgroup.controllers");
}
