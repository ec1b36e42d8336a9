import { readdirSync, readFileSync } from "node:fs";

/** Processes and cgroups vanish while we look at them. */
export function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH", "ENODEV"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

export function kill(pids: readonly number[]): void {
  for (const pid of pids) unlessGone(() => process.kill(pid, "SIGKILL"));
}

export function allProcesses(): number[] {
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0);
}

/** A file of /proc/PID. Empty once the process has gone. */
export function procFile(pid: number, name: string): string {
  return unlessGone(() => readFileSync(`/proc/${String(pid)}/${name}`, "utf8")) ?? "";
}
