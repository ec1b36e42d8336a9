// What kubelet keeps back from pods. Each of its two reservations holds the same.
import { isMapping } from "../lib/merge";
import type { Overrides } from "./site";

export const RESERVATIONS = ["systemReserved", "kubeReserved"] as const;
export type Resource = "cpu" | "memory";

/** Thousandths of a core for each CPU, and MiB for each whole GiB. */
const GROWTH = {
  cpu: { unit: "m", each: 5, most: 2000 },
  memory: { unit: "Mi", each: 10, most: 16_384 },
} as const;

/** A GPU node's driver and large images need more. */
function leastOf(hasGpu: boolean): Record<Resource, number> {
  return hasGpu ? { cpu: 250, memory: 2048 } : { cpu: 100, memory: 256 };
}

/** On a small machine, and before the site's own settings. */
export function reservations(hasGpu: boolean): Record<string, unknown> {
  const { cpu, memory } = leastOf(hasGpu);
  const each = {
    cpu: `${cpu}m`,
    memory: memory % 1024 ? `${memory}Mi` : `${memory / 1024}Gi`,
    "ephemeral-storage": "1Gi",
  };
  return {
    systemReserved: each,
    kubeReserved: { ...each },
    // kubelet's own 100 MiB is less than the kernel keeps back on a large machine, whose OOM killer would then act first.
    ...(hasGpu && { evictionHard: { "memory.available": "1%" }, mergeDefaultEvictionSettings: true }),
  };
}

/** A reservation that follows the machine's size. */
export interface Share {
  readonly field: (typeof RESERVATIONS)[number];
  readonly resource: Resource;
  readonly unit: string;
  readonly least: number;
  readonly each: number;
  readonly most: number;
}

/**
 * Those that the site's `own` settings leave to us. A static policy needs a fixed amount: kubelet holds it against
 * reservedMemory, or against the cores that it has pinned.
 */
export function sharesOf(hasGpu: boolean, own: Overrides): Share[] {
  const isFixed = { cpu: own.cpuManagerPolicy === "static", memory: own.memoryManagerPolicy === "Static" };
  return RESERVATIONS.flatMap((field) => {
    const table = own[field] === undefined ? {} : own[field];
    return (["cpu", "memory"] as const)
      .filter((resource) => isMapping(table) && table[resource] === undefined && !isFixed[resource])
      .map((resource) => ({ field, resource, least: leastOf(hasGpu)[resource], ...GROWTH[resource] }));
  });
}

/** `capacity` is in CPUs or bytes. hosts/shell/os/size.sh reckons the same on the host. */
export function amountOf({ resource, unit, least, each, most }: Share, capacity: number): string {
  const size = resource === "cpu" ? capacity : Math.floor(capacity / 2 ** 30);
  return `${Math.min(Math.max(size * each, least), most)}${unit}`;
}
