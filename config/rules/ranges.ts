import { cidrRange, contains, overlap, prefixFor, prefixLength, sizeOf } from "../../lib/ipv4";
import type { Path } from "../../lib/merge";
import { layersOn } from "../layer-settings";
import { formatPath, problem, type Problem } from "../problems";
import type { Draft } from "../schema";
import { entries, presentNodes, repeats } from "./rule";

export interface NamedRange {
  readonly path: Path;
  readonly cidr: string;
}

const NODE_PREFIX = 24;
const UNROUTABLE = {
  "0.0.0.0/8": "reserved",
  "127.0.0.0/8": "loopback",
  "169.254.0.0/16": "link-local",
  "224.0.0.0/3": "multicast",
};

function named(path: Path, cidr: string | undefined): NamedRange[] {
  return cidr ? [{ path, cidr }] : [];
}

/** The ranges that every node routes into the cluster. */
export function clusterRanges({ cluster }: Draft): NamedRange[] {
  return [
    ...named(["cluster", "podCidr"], cluster?.podCidr),
    ...named(["cluster", "serviceCidr"], cluster?.serviceCidr),
  ];
}

const NETWORKS = ["networkOperator", "secondaryNetworks"];

function networksInUse(stack: Draft): NonNullable<Draft["networkOperator"]>["secondaryNetworks"] {
  return layersOn(stack).networkOperator ? stack.networkOperator?.secondaryNetworks : [];
}

export function* rangesAreApart(stack: Draft): Iterable<Problem> {
  const ranges = [
    ...named(["network", "subnet"], stack.network?.subnet),
    ...clusterRanges(stack),
    ...entries(networksInUse(stack)).flatMap(([index, { subnet }]) => named([...NETWORKS, index, "subnet"], subnet)),
  ];
  for (const [index, { path, cidr }] of ranges.entries()) {
    for (const other of ranges.slice(0, index).filter((each) => overlap(cidrRange(each.cidr), cidrRange(cidr)))) {
      const clash = `it overlaps ${formatPath(other.path)} (${other.cidr}), so traffic for one would be routed to the other.`;
      yield problem(path, cidr, `${clash} Choose a range that the site does not use.`);
    }
  }
  for (const { path, cidr } of clusterRanges(stack)) {
    const [reserved, use] =
      Object.entries(UNROUTABLE).find(([each]) => overlap(cidrRange(each), cidrRange(cidr))) ?? [];
    if (reserved) yield problem(path, cidr, `it overlaps the ${use} range ${reserved}. Choose a private range.`);
  }
}

export function* rangesHaveRoom(stack: Draft): Iterable<Problem> {
  const { podCidr, serviceCidr } = stack.cluster ?? {};
  const nodes = Math.max(stack.nodes?.length ?? 0, 1);
  const longest = prefixFor(nodes * 2 ** (32 - NODE_PREFIX));
  if (podCidr && prefixLength(podCidr) > longest) {
    const need = `each node takes a /${NODE_PREFIX} of it, and one without runs no pods.`;
    yield problem(
      ["cluster", "podCidr"],
      podCidr,
      `too small: ${need} For ${nodes}, use a /${longest} or a larger range. It cannot change once the cluster exists.`,
    );
  }
  if (podCidr && prefixLength(podCidr) < 8) {
    yield problem(["cluster", "podCidr"], podCidr, "Kubernetes takes no pod range larger than a /8. Use a /16.");
  }
  if (serviceCidr && (prefixLength(serviceCidr) < 12 || prefixLength(serviceCidr) > 28)) {
    yield problem(["cluster", "serviceCidr"], serviceCidr, "kubeadm refuses this size. Use a range from /12 to /28.");
  }
}

export function* secondaryNetworksFit(stack: Draft): Iterable<Problem> {
  const networks = entries(networksInUse(stack));
  for (const [[index, { name }], [earlier]] of repeats(networks, ([, network]) => network.name)) {
    const other = formatPath([...NETWORKS, earlier]);
    yield problem(
      [...NETWORKS, index, "name"],
      name,
      `${other} has this name too, and names are cluster-wide. Rename one.`,
    );
  }
  for (const [index, { subnet, gateway, perNodeBlockSize, nodes }] of networks) {
    if (!subnet) continue;
    if (gateway && !contains(cidrRange(subnet), gateway)) {
      const message = `pods could not reach it from ${subnet}. Name a router in that range, or none.`;
      yield problem([...NETWORKS, index, "gateway"], gateway, message);
    }
    const count = nodes?.length || presentNodes(stack).length;
    const usable = Math.max(sizeOf(cidrRange(subnet)) - 2, 0);
    if (perNodeBlockSize && perNodeBlockSize * count > usable) {
      const need = `${count} nodes need ${perNodeBlockSize * count} addresses, and ${subnet} has ${usable}.`;
      const remedy = "Use smaller blocks or a larger subnet, or list fewer nodes.";
      yield problem([...NETWORKS, index, "perNodeBlockSize"], perNodeBlockSize, `${need} ${remedy}`);
    }
  }
}
