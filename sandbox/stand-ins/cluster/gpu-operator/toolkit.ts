import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { log, onStop, reportReady, requiredEnv, retry, start } from "../host/program";
import { DROP_INS, RUNTIME_BINARY, toolkitFiles } from "./containerd-config";

const ROOT_FILE = "/etc/containerd/config.toml";
const DROP_IN = `${DROP_INS}/99-nvidia.toml`;

/** True if that changed the file. */
function save(path: string, text: string, mode = 0o644): boolean {
  if (existsSync(path) && readFileSync(path, "utf8") === text) return false;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, text, { mode });
  renameSync(`${path}.new`, path);
  return true;
}

/** The containerd that the host's init started. */
function containerdPid(): number {
  const pid = readdirSync("/proc").find((entry) => {
    try {
      return /^\d+ \(containerd\) [^Z] 1 /.test(readFileSync(`/proc/${entry}/stat`, "utf8"));
    } catch {
      return false;
    }
  });
  if (!pid) throw new Error("containerd is not running");
  return Number(pid);
}

/** SIGHUP ends containerd, so only a unit with `Restart=always` brings it back. */
function signalContainerd(): Promise<number> {
  return retry(() => {
    const pid = containerdPid();
    process.kill(pid, "SIGHUP");
    log(`sent SIGHUP to containerd, process ${pid}`);
    return pid;
  });
}

start(async () => {
  const files = toolkitFiles(readFileSync(ROOT_FILE, "utf8"), requiredEnv("CDI_ENABLED") === "true");
  onStop(async () => {
    rmSync(DROP_IN, { force: true });
    await signalContainerd();
  });
  save(RUNTIME_BINARY, `#!/bin/sh\nexec '${files.runc}' "$@"\n`, 0o755);
  save(ROOT_FILE, files.root);
  if (save(DROP_IN, files.dropIn)) {
    const old = await signalContainerd();
    await retry(() => {
      if (containerdPid() === old) throw new Error("containerd has not restarted yet");
    });
  }
  reportReady();
});
