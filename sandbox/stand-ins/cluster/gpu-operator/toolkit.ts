import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { log, onStop, reportReady, requiredEnv, retry, start } from "../host/program";
import { DROP_INS, RUNTIME_BINARY, toolkitFiles } from "./containerd-config";

const ROOT_FILE = "/etc/containerd/config.toml";
const DROP_IN = `${DROP_INS}/99-nvidia.toml`;
/** Long enough for the pods that use the runtime to end first. */
const STOP_MS = 5_000;

/** True if that changed the file. */
function save(path: string, text: string, mode = 0o644): boolean {
  if (existsSync(path) && readFileSync(path, "utf8") === text) return false;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, text, { mode });
  renameSync(`${path}.new`, path);
  return true;
}

/** The containerd that the host's init started. */
function containerdPid(): number | undefined {
  const pid = readdirSync("/proc").find((entry) => {
    try {
      return /^\d+ \(containerd\) [^Z] 1 /.test(readFileSync(`/proc/${entry}/stat`, "utf8"));
    } catch {
      return false;
    }
  });
  return pid ? Number(pid) : undefined;
}

/** SIGHUP ends containerd, so only a unit with `Restart=always` brings it back. */
function hangUp(pid: number): void {
  process.kill(pid, "SIGHUP");
  log(`sent SIGHUP to containerd, process ${pid}`);
}

function waitForContainerd(otherThan?: number): Promise<number> {
  return retry(() => {
    const pid = containerdPid();
    if (!pid || pid === otherThan) throw new Error("containerd has not started yet");
    return pid;
  });
}

start(async () => {
  const files = toolkitFiles(readFileSync(ROOT_FILE, "utf8"), requiredEnv("CDI_ENABLED") === "true");
  onStop(async () => {
    await sleep(STOP_MS);
    const pid = containerdPid();
    // Without containerd the host is shutting down, and this pod will be back.
    if (!pid) return;
    rmSync(DROP_IN, { force: true });
    hangUp(pid);
  });
  save(RUNTIME_BINARY, `#!/bin/sh\nexec '${files.runc}' "$@"\n`, 0o755);
  save(ROOT_FILE, files.root);
  if (save(DROP_IN, files.dropIn)) {
    const old = await waitForContainerd();
    hangUp(old);
    await waitForContainerd(old);
  }
  reportReady();
});
