import { Range, cidrRange, toAddress, toNumber } from "../kube/addresses";
import { Service, loadBalancerAddress } from "../kube/kinds";
import { Condition, conditionsFor, keyOf, oldestFirst } from "../kube/objects";
import { selects } from "../kube/selectors";
import { Pool, selectableLabels } from "./kinds";

export interface Assignment {
  readonly service: Service;
  readonly address?: string;
  /** The reason of the Service's condition `cilium.io/IPAMRequestSatisfied`. */
  readonly reason: string;
}

function rangesOf({ spec }: Pool): Range[] {
  return (spec.blocks ?? []).map(({ cidr, start = "", stop = start }) => {
    if (!cidr) return { first: toNumber(start), last: toNumber(stop) };
    const { first, last } = cidrRange(cidr);
    return spec.allowFirstLastIPs === "No" && last - first > 1 ? { first: first + 1, last: last - 1 } : { first, last };
  });
}

function holds(pool: Pool, address: string): boolean {
  return rangesOf(pool).some(({ first, last }) => first <= toNumber(address) && toNumber(address) <= last);
}

/** Of two pools that overlap, the younger is in conflict. */
function inConflict(pool: Pool, pools: readonly Pool[]): boolean {
  const sorted = oldestFirst(pools);
  const older = sorted.slice(0, sorted.indexOf(pool)).flatMap(rangesOf);
  return rangesOf(pool).some((own) => older.some((other) => own.first <= other.last && other.first <= own.last));
}

function firstFree(pools: readonly Pool[], taken: ReadonlySet<string>): string | undefined {
  for (const { first, last } of pools.flatMap(rangesOf)) {
    for (let value = first; value <= last; value++) if (!taken.has(toAddress(value))) return toAddress(value);
  }
  return undefined;
}

function requestedAddress({ metadata, spec }: Service): string | undefined {
  return metadata.annotations?.["lbipam.cilium.io/ips"]?.split(",")[0]?.trim() || spec.loadBalancerIP;
}

/** Gives each LoadBalancer Service an address. One that is still valid is kept. */
export function assignAddresses(services: readonly Service[], pools: readonly Pool[]): Assignment[] {
  const balancers = oldestFirst(services).filter(
    ({ spec }) => spec.type === "LoadBalancer" && (spec.loadBalancerClass ?? "io.cilium/").startsWith("io.cilium/"),
  );
  const poolsFor = (service: Service): Pool[] =>
    oldestFirst(pools).filter((pool) => selects(pool.spec.serviceSelector, selectableLabels(service)));
  const taken = new Set<string>();
  const kept = new Map<string, string>();
  for (const service of balancers) {
    const address = loadBalancerAddress(service);
    if (!address || taken.has(address) || (requestedAddress(service) ?? address) !== address) continue;
    if (!poolsFor(service).some((pool) => holds(pool, address))) continue;
    taken.add(address);
    kept.set(keyOf(service), address);
  }

  return balancers.map((service): Assignment => {
    if (kept.has(keyOf(service))) return { service, address: kept.get(keyOf(service)), reason: "satisfied" };
    const usable = poolsFor(service).filter((pool) => !pool.spec.disabled && !inConflict(pool, pools));
    const address = requestedAddress(service) ?? firstFree(usable, taken);
    if (!address) return { service, reason: usable.length > 0 ? "out_of_ips" : "no_pool" };
    if (taken.has(address)) return { service, reason: "already_allocated" };
    if (!usable.some((pool) => holds(pool, address))) {
      return { service, reason: pools.some((pool) => holds(pool, address)) ? "pool_selector_mismatch" : "no_pool" };
    }
    taken.add(address);
    return { service, address, reason: "satisfied" };
  });
}

export function poolConditions(pool: Pool, pools: readonly Pool[], assignments: readonly Assignment[]): Condition[] {
  const condition = conditionsFor(pool, pool.status);
  const total = rangesOf(pool).reduce((sum, { first, last }) => sum + last - first + 1, 0);
  const used = assignments.filter(({ address }) => address && holds(pool, address)).length;
  const count = (type: string, value: number): Condition => ({
    ...condition(type, false, "noreason", String(value)),
    status: "Unknown",
    lastTransitionTime: pool.metadata.creationTimestamp ?? "",
  });
  return [
    // Cilium need not write this condition for a pool that has never conflicted.
    ...(inConflict(pool, pools)
      ? [condition("cilium.io/PoolConflict", true, "cidr_overlap", "Pool overlaps an older pool")]
      : []),
    count("cilium.io/IPsTotal", total),
    count("cilium.io/IPsAvailable", total - used),
    count("cilium.io/IPsUsed", used),
  ];
}
