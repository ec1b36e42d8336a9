// Clean-up asks the kernel what exists, not the sandbox's records, so it also works after a crash.
import { existsSync, readFileSync, realpathSync, rmdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { allProcesses, kill, unlessGone } from "../support/proc";
import { attempt, run } from "../support/process";
import { eventually } from "../support/wait";

const KILL_SECONDS = 60;

/** Mount points at or under `path`, in the order to unmount them. */
export function mountsUnder(path: string): string[] {
  const real = unlessGone(() => join(realpathSync(dirname(path)), basename(path))) ?? path;
  return readFileSync("/proc/self/mounts", "utf8")
    .split("\n")
    .map((line) => line.split(" ")[1] ?? "")
    .filter((mountPoint) => mountPoint === real || mountPoint.startsWith(`${real}/`))
    .reverse();
}

export async function unmountUnder(path: string): Promise<void> {
  for (const mountPoint of mountsUnder(path)) await run(["umount", "--lazy", mountPoint]);
}

export async function removeFolder(path: string): Promise<void> {
  await unmountUnder(path);
  await run(["rm", "--recursive", "--force", "--one-file-system", path]);
}

/** Ends every process in a host's cgroup and removes the cgroup, from every hierarchy. `name` may be a glob. */
export async function removeCgroup(name: string): Promise<void> {
  await eventually(`the processes of cgroup ${name} to end`, KILL_SECONDS, async () => {
    // Other cgroups come and go during the search, which find reports as an error.
    const inside = ["(", "-name", name, "-o", "-path", `*/${name}/*`, ")"];
    const { stdout } = await attempt(["find", "/sys/fs/cgroup", "-depth", "-type", "d", ...inside]);
    const cgroups = stdout.split("\n").filter(Boolean);
    const members = cgroups.flatMap(
      (cgroup) => unlessGone(() => readFileSync(join(cgroup, "cgroup.procs"), "utf8"))?.split("\n") ?? [],
    );
    kill([...new Set(members.map(Number))].filter((pid) => pid > 0));
    // On cgroup v1 a frozen process does not die until it is thawed.
    for (const freezer of cgroups.map((cgroup) => join(cgroup, "freezer.state")).filter(existsSync)) {
      writeFileSync(freezer, "THAWED");
    }
    for (const cgroup of cgroups) {
      unlessGone(() => {
        rmdirSync(cgroup);
      });
    }
  });
}

function processesIn(namespace: string): number[] {
  if (mountsUnder(namespace).length === 0) return [];
  const { dev, ino } = statSync(namespace);
  const isInside = (pid: number): boolean => {
    try {
      const own = statSync(`/proc/${String(pid)}/ns/net`);
      return own.dev === dev && own.ino === ino;
    } catch {
      return false;
    }
  };
  return allProcesses().filter((pid) => pid !== process.pid && isInside(pid));
}

/** Ends whatever runs in one of the sandbox's network namespaces. */
export async function emptyNetwork(namespace: string): Promise<void> {
  await eventually("the processes on the sandbox's network to end", KILL_SECONDS, () => {
    const pids = processesIn(namespace);
    kill(pids);
    if (pids.length > 0) throw new Error(`${pids.join(", ")} still run`);
  });
}
