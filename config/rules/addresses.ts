import { isIPv4 } from "node:net";
import { cidrRange, contains, prefixFor, prefixLength, sizeOf, rangeOf, toNumber } from "../../lib/ipv4";
import type { Path } from "../../lib/merge";
import { layersOn } from "../layer-settings";
import { describePlace, type Origins } from "../nodes/origin";
import { formatPath, problem, type Problem } from "../problems";
import type { Draft } from "../schema";
import { mirrorLocations } from "./mirror";
import { clusterRanges } from "./ranges";
import { entries, repeats } from "./rule";

interface Use {
  readonly path: Path;
  readonly address: string;
  /** The node that has it. */
  readonly holder?: string;
}

function use(path: Path, address: string | undefined, holder?: string): Use[] {
  return address && isIPv4(address) ? [{ path, address, holder }] : [];
}

function nodeAddresses(stack: Draft): Use[] {
  return entries(stack.nodes).flatMap(([index, node]) => use(["nodes", index, "address"], node.address, node.name));
}

/** These move from node to node, and are taken off a node that does not lead. */
function virtualAddresses(stack: Draft): Use[] {
  return [
    ...use(["cluster", "apiAddress"], stack.cluster?.apiAddress),
    ...use(["gateway", "address"], layersOn(stack).gateway ? stack.gateway?.address : undefined),
  ];
}

function poolEnds(stack: Draft): Use[] {
  const pool = layersOn(stack).loadBalancer ? stack.loadBalancer : undefined;
  return [...use(["loadBalancer", "start"], pool?.start), ...use(["loadBalancer", "stop"], pool?.stop)];
}

/** Machines that must stay within reach. They may be anywhere, and may be nodes themselves. */
function servers(stack: Draft): Use[] {
  const { mirror, network, ssh } = stack;
  const hostOf = (url: string | undefined): string | undefined =>
    url?.includes("://") ? new URL(url).hostname : undefined;
  return [
    ...use(["mirror", "address"], mirror?.address),
    ...use(["mirror", "url"], hostOf(mirror?.url)),
    ...mirrorLocations(stack).flatMap(([path, url]) => use(path, hostOf(url))),
    ...entries(network?.dnsServers).flatMap(([index, each]) => use(["network", "dnsServers", index], each)),
    ...entries(network?.ntpServers).flatMap(([index, each]) => use(["network", "ntpServers", index], each)),
    ...use(["ssh", "bastion", "address"], ssh?.bastion?.address),
    ...entries(stack.nodes).flatMap(([index, node]) => use(["nodes", index, "ssh", "address"], node.ssh?.address)),
  ];
}

export function* addressesAreInSubnet(stack: Draft): Iterable<Problem> {
  const subnet = stack.network?.subnet;
  if (!subnet) return;
  const range = cidrRange(subnet);
  const own = [...nodeAddresses(stack), ...virtualAddresses(stack)];
  // Its first and last address are nobody's.
  const needed = prefixFor(own.length + 2);
  if (prefixLength(subnet) > needed) {
    const need = `the nodes and the virtual addresses take ${own.length}, and it has ${Math.max(sizeOf(range) - 2, 0)}.`;
    yield problem(["network", "subnet"], subnet, `too small: ${need} Use a /${needed} or a larger network.`);
    return;
  }
  for (const { path, address } of [...own, ...poolEnds(stack)]) {
    if (!contains(range, address)) {
      const why = "ARP and the routes between pods work only within one network.";
      yield problem(path, address, `outside network.subnet (${subnet}). ${why} Correct the address or the subnet.`);
    } else if ([range.first, range.last].includes(toNumber(address))) {
      yield problem(path, address, `no host can have the first or last address of ${subnet}. Choose one between them.`);
    }
  }
}

/** One address may lead to several nodes, each at a port of its own. */
function* loginsAreUnique(stack: Draft, origins: Origins): Iterable<Problem> {
  const logins = entries(stack.nodes)
    .map(([index, { name, address, ssh }]) => {
      const [host, port] = [ssh?.address ?? address, ssh?.port ?? stack.ssh?.port];
      return { index, name, own: ssh?.address, login: host && port && `${host}:${port}` };
    })
    // So that the later of two is one with a key to blame.
    .sort((a, b) => Number(Boolean(a.own)) - Number(Boolean(b.own)));
  for (const [{ index, own, login }, other] of repeats(logins, (each) => each.login)) {
    const message = `${describePlace(origins, ["nodes", other.index])} (${other.name}) is reached at ${login} too, so both would be one machine. Correct the address or the port.`;
    if (own) yield problem(["nodes", index, "ssh", "address"], own, message);
  }
}

export function* addressesAreUnique(stack: Draft, _: unknown, origins: Origins): Iterable<Problem> {
  const virtual = virtualAddresses(stack);
  const taken = repeats([...nodeAddresses(stack), ...virtual], (each) => each.address);
  const shadowing = virtual.flatMap((each) =>
    servers(stack).flatMap((server) => (server.address === each.address ? [[each, server] as const] : [])),
  );
  for (const [{ path, address }, other] of [...taken, ...shadowing]) {
    const user = describePlace(origins, other.path) + (other.holder ? ` (${other.holder})` : "");
    yield problem(path, address, `already used by ${user}, which would lose its traffic. Choose a free address.`);
  }
  yield* loginsAreUnique(stack, origins);
}

export function* poolIsFree(stack: Draft): Iterable<Problem> {
  const [start, stop] = poolEnds(stack).map((end) => end.address);
  if (!start || !stop) return;
  const pool = rangeOf(start, stop);
  if (pool.first > pool.last) {
    yield problem(["loadBalancer", "stop"], stop, `it comes before loadBalancer.start (${start}). Swap the two.`);
  }
  for (const { path, address } of [...nodeAddresses(stack), ...virtualAddresses(stack), ...servers(stack)]) {
    if (!contains(pool, address)) continue;
    const where = `inside the loadBalancer pool (${start} to ${stop}), so any Service could be given it.`;
    yield problem(path, address, `${where} Move the address or narrow the pool.`);
  }
}

export function* serversStayReachable(stack: Draft): Iterable<Problem> {
  for (const { path, address } of servers(stack)) {
    for (const range of clusterRanges(stack).filter(({ cidr }) => contains(cidrRange(cidr), address))) {
      const where = `inside ${formatPath(range.path)} (${range.cidr}), so the nodes could lose it once Cilium starts.`;
      yield problem(path, address, `${where} Choose another range.`);
    }
  }
  const dnsServers = entries(stack.network?.dnsServers);
  for (const [index, address] of dnsServers.filter(([, each]) => /^(127|0)\./.test(each))) {
    const message = "in CoreDNS's pod this is CoreDNS itself, and queries would loop. Name the real server, or none.";
    yield problem(["network", "dnsServers", index], address, message);
  }
  if (dnsServers.length > 3) {
    yield problem(["network", "dnsServers"], undefined, "a resolver reads only three servers. Keep three at most.");
  }
}
