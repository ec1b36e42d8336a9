import { loadavg } from "node:os";
import { allProcesses, procFile } from "../../sandbox/support/proc";

const SAMPLE_MILLISECONDS = 500;

/** `root` and all that descend from it. */
export function descendants(root: number, parents: ReadonlyMap<number, number>): number[] {
  const tree = new Set([root]);
  for (const parent of tree) for (const [pid, of] of parents) if (of === parent) tree.add(pid);
  return [...tree];
}

/** The program's name comes before it, and may hold anything. */
export function parentIn(stat: string): number {
  return Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[1]);
}

export function processTree(root: number): number[] {
  return descendants(root, new Map(allProcesses().map((pid) => [pid, parentIn(procFile(pid, "stat"))])));
}

/** A line of /proc/PID/status, in millions of bytes. */
export function megabytesIn(status: string, field: "VmRSS" | "VmHWM"): number {
  return (Number(new RegExp(`^${field}:\\s*(\\d+) kB`, "m").exec(status)?.[1] ?? 0) * 1024) / 1e6;
}

export interface Peaks {
  /** The resident megabytes of all processes together. Pages that they share count for each. */
  tree: number;
  /** The highest mark of any one process, as the kernel keeps it. */
  largest: number;
  largestName: string;
  /** The machine's one-minute load average. */
  load: number;
}

/** Samples a process and its descendants until `finished` settles. */
export async function peaksOf({ pid, finished }: { pid: number; finished: Promise<unknown> }): Promise<Peaks> {
  const peaks: Peaks = { tree: 0, largest: 0, largestName: "", load: 0 };
  const timer = setInterval(() => {
    const statuses = processTree(pid).map((each) => procFile(each, "status"));
    const resident = statuses.reduce((sum, status) => sum + megabytesIn(status, "VmRSS"), 0);
    peaks.tree = Math.max(peaks.tree, resident);
    peaks.load = Math.max(peaks.load, loadavg()[0] ?? 0);
    for (const status of statuses) {
      if (megabytesIn(status, "VmHWM") <= peaks.largest) continue;
      peaks.largest = megabytesIn(status, "VmHWM");
      peaks.largestName = /^Name:\s*(.*)/.exec(status)?.[1] ?? "";
    }
  }, SAMPLE_MILLISECONDS);
  await finished.finally(() => clearInterval(timer));
  if (peaks.tree === 0) throw new Error("The command ended before its memory could be sampled.");
  return peaks;
}
