// Reservations and evictions, which kubelet takes as free text and judges only when it starts.
import { isMapping, mergeOverrides, valueAt } from "../../../../lib/merge";
import { quantity } from "../../../../lib/quantity";
import { problem, type Problem } from "../../../problems";
import { RESERVATIONS, reservations } from "../../../reservations";
import type { Draft } from "../../../schema";
import { presentNodes } from "../../rule";
import { isQuantity, seconds } from "../formats";
import { ROOT } from "./kubelet-of-nodes";
import { unknownName } from "./kubernetes";

type Settings = Readonly<Record<string, unknown>>;

const RESOURCES = ["cpu", "memory", "ephemeral-storage", "pid"];
const SIGNALS = [
  ...["memory", "allocatableMemory", "pid"].map((name) => `${name}.available`),
  ...["nodefs", "imagefs", "containerfs"].flatMap((name) => [`${name}.available`, `${name}.inodesFree`]),
];

const AMOUNT = { keys: RESOURCES, fits: isQuantity, example: "500m or 2Gi" };
const THRESHOLD = {
  keys: SIGNALS,
  fits: (text: string): boolean => isQuantity(text) || (/^[\d.]+%$/.test(text) && parseFloat(text) <= 100),
  example: "500Mi or 10%",
};
const TABLES = {
  systemReserved: AMOUNT,
  kubeReserved: AMOUNT,
  evictionHard: THRESHOLD,
  evictionSoft: THRESHOLD,
  evictionMinimumReclaim: THRESHOLD,
  evictionSoftGracePeriod: { keys: SIGNALS, fits: (text: string): boolean => seconds(text) >= 0, example: "90s" },
};

function* tablesAreReadable(own: Settings): Iterable<Problem> {
  for (const [field, { keys, fits, example }] of Object.entries(TABLES)) {
    const table = own[field];
    for (const [key, value] of Object.entries(isMapping(table) ? table : {})) {
      if (value === null) continue;
      const lacksGrace = field === "evictionSoft" && !valueAt(own, ["evictionSoftGracePeriod", key]);
      const why =
        unknownName("key", key, keys, `kubelet's ${field}`) ??
        (typeof value === "string" && !fits(value) ? `kubelet cannot read it. Write it like ${example}.` : undefined) ??
        (lacksGrace
          ? "kubelet does not start without its grace period. Add it to evictionSoftGracePeriod."
          : undefined);
      if (why) yield problem([...ROOT, field, key], value, why);
    }
  }
}

function* cgroupsAreNamed(own: Settings): Iterable<Problem> {
  const enforced: unknown[] = Array.isArray(own.enforceNodeAllocatable) ? own.enforceNodeAllocatable : [];
  const reserved = ["system-reserved", "kube-reserved"].flatMap((name) => [name, `${name}-compressible`]);
  for (const [index, name] of enforced.entries()) {
    const cgroup = `${String(name).split("-")[0]}ReservedCgroup`;
    const lacksCgroup = reserved.includes(String(name)) && !own[cgroup];
    const why = lacksCgroup
      ? `kubelet does not start without the cgroup to enforce it on. Name that in ${cgroup}, or remove this.`
      : unknownName("level", String(name), ["pods", "none", ...reserved], "kubelet");
    if (why) yield problem([...ROOT, "enforceNodeAllocatable", index], name, why);
  }
  if (own.cgroupsPerQOS === false && (enforced.length > 0 || !own.enforceNodeAllocatable)) {
    const why = "kubelet does not start while it also enforces limits. Remove it, or set enforceNodeAllocatable to [].";
    yield problem([...ROOT, "cgroupsPerQOS"], false, why);
  }
  if (own.reservedSystemCPUs && (own.systemReservedCgroup || own.kubeReservedCgroup)) {
    const why = "kubelet does not start with it beside systemReservedCgroup or kubeReservedCgroup. Remove one.";
    yield problem([...ROOT, "reservedSystemCPUs"], own.reservedSystemCPUs, why);
  }
}

function mebibytes(amounts: readonly unknown[]): number {
  return amounts.reduce<number>((sum, each) => sum + quantity(String(each)), 0) / 2 ** 20;
}

function* memoryAddsUp(stack: Draft, own: Settings): Iterable<Problem> {
  if (own.memoryManagerPolicy !== "Static") return;
  const perNumaNode: unknown[] = Array.isArray(own.reservedMemory) ? own.reservedMemory : [];
  const given = mebibytes(perNumaNode.map((each) => valueAt(each, ["limits", "memory"])));
  const kinds = new Set(presentNodes(stack).map(({ gpu }) => gpu !== undefined));
  const totals = [...kinds].flatMap((hasGpu) => {
    const settings = mergeOverrides(reservations(hasGpu), own);
    const eviction = valueAt(settings, ["evictionHard", "memory.available"]) ?? "100Mi";
    const reserved = RESERVATIONS.map((field) => valueAt(settings, [field, "memory"]));
    const isShare = typeof eviction === "string" && eviction.endsWith("%");
    const total = mebibytes([...reserved, eviction]);
    if (!isShare && total === given) return [];
    return [
      `${total}Mi${isShare ? ` and ${eviction} of the memory` : ""} on nodes ${hasGpu ? "with" : "without"} GPUs`,
    ];
  });
  if (totals.length === 0) return;
  const sum = 'the memory of systemReserved and kubeReserved and evictionHard["memory.available"]';
  const why = `kubelet starts only if reservedMemory, now ${given}Mi, equals ${sum}. With gpuplane's defaults that is ${totals.join(", and ")}.`;
  yield problem([...ROOT, "reservedMemory"], undefined, `${why} Set all three as amounts that add up to it.`);
}

export function* resourceSettingsAddUp(stack: Draft): Iterable<Problem> {
  const own = stack.cluster?.kubelet ?? {};
  yield* tablesAreReadable(own);
  yield* cgroupsAreNamed(own);
  yield* memoryAddsUp(stack, own);
}
