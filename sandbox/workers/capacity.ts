import { readdirSync, readFileSync, readlinkSync, statfsSync } from "node:fs";
import { freemem } from "node:os";
import { paths } from "../paths";
import { allProcesses } from "../support/proc";

const MIB = 2 ** 20;

/** `each` is what a worker takes once it has joined; `kept` is for Pulumi and the control planes, which grow too. */
const BUDGET = {
  memory: { unit: "MiB of memory", each: 300, kept: 3072 },
  disk: { unit: "MiB of disk beyond the 15% that kubelet wants free", each: 1200, kept: 4096 },
  inotify: { unit: "inotify instances (fs.inotify.max_user_instances)", each: 18, kept: 32 },
  threads: { unit: "threads (kernel.pid_max)", each: 120, kept: 2000 },
} as const;

export type Resources = Readonly<Record<keyof typeof BUDGET, number>>;

/** One sentence for each resource that this many more joined workers would exhaust. */
export function shortages(workers: number, free: Resources): string[] {
  return Object.entries(BUDGET).flatMap(([resource, { unit, each, kept }]) => {
    const left = Math.floor(free[resource as keyof Resources]);
    const room = Math.max(0, Math.floor((left - kept) / each));
    if (workers <= room) return [];
    return [`Each takes ${each} ${unit}. ${left} are free and ${kept} must stay so, which leaves room for ${room}.`];
  });
}

/** A process may end, or be closed even to root, while it is read. */
function orNothing<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function inotifyInstancesOf(pid: number): number {
  const folder = `/proc/${pid}/fd`;
  return orNothing(() => readdirSync(folder))
    .flatMap((fd) => orNothing(() => [readlinkSync(`${folder}/${fd}`)]))
    .filter((target) => target === "anon_inode:inotify").length;
}

/** All hosts share one disk, and every kubelet evicts its pods when less than this share of it is free. */
const EVICTION_SHARE = 0.15;

export function freeResources(): Resources {
  const setting = (name: string): number => Number(readFileSync(`/proc/sys/${name}`, "utf8"));
  const { bavail, blocks, bsize } = statfsSync(paths.state);
  const instances = allProcesses().reduce((sum, pid) => sum + inotifyInstancesOf(pid), 0);
  const threads = Number(/\/(\d+)/.exec(readFileSync("/proc/loadavg", "utf8"))?.[1]);
  return {
    memory: freemem() / MIB,
    disk: (Math.max(0, bavail - EVICTION_SHARE * blocks) * bsize) / MIB,
    inotify: setting("fs/inotify/max_user_instances") - instances,
    threads: setting("kernel/pid_max") - threads,
  };
}
