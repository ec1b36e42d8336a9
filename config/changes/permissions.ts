import { nameList } from "../../lib/lists";
import type { Site } from "../site";

export type Permission = boolean | readonly string[];

export function covers(permission: Permission, name: string): boolean {
  return typeof permission === "boolean" ? permission : permission.includes(name);
}

/** Those that the stack file gives, each as its key and whom it is for. */
export function permissionsGiven({ cluster, gpu, cilium }: Site): string[] {
  const all: Record<string, Permission> = {
    "cluster.drainGpuJobs": cluster.drainGpuJobs,
    "cluster.drainBarePods": cluster.drainBarePods,
    "cluster.endSessions": cluster.endSessions,
    "gpu.switchWithRunningPods": gpu.switchWithRunningPods,
    "cilium.removeWithRunningPods": cilium.removeWithRunningPods,
  };
  return Object.entries(all).flatMap(([key, permission]) => {
    if (typeof permission === "boolean") return permission ? [`${key} (every node)`] : [];
    return permission.length > 0 ? [`${key} (${nameList(permission)})`] : [];
  });
}
