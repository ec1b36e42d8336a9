import type { Site } from "../../../../config/site";
import { memberNodes } from "../../../../config/topology";
import { memoized, oncePer } from "../../../../lib/collections";
import type { Finding } from "../../../../lib/finding";
import { cidrRange, overlap, type Range, sizeOf, toNumber } from "../../../../lib/ipv4";
import { nameList } from "../../../../lib/lists";
import type { Route } from "../../../survey/machine/facts";
import { nodeInterface, refuse, type SurveyedHost } from "../catalog";

interface Neighbour extends Range {
  readonly title: string;
}

/** What a host must reach without a router. */
const neighbours = oncePer((site: Site): Neighbour[] => {
  const at = (title: string, first: string, last = first): Neighbour => ({
    title,
    first: toNumber(first),
    last: toNumber(last),
  });
  const { cluster, gateway, loadBalancer, l2 } = site;
  return [
    at("cluster.apiAddress", cluster.apiAddress),
    // Without announcements it is the site's routers that carry these.
    ...(l2.enabled && gateway ? [at("gateway.address", gateway.address)] : []),
    ...(l2.enabled && loadBalancer ? [at("the loadBalancer pool", loadBalancer.start, loadBalancer.stop)] : []),
    ...memberNodes(site).map(({ name, address }) => at(name, address)),
  ];
});

/** Every member has a route to each node's pods. */
const rangeOf = memoized(cidrRange);

type Way = Route & Range;

/** The route with a router that the kernel picks for some address of `target`. `ways` are in its order of choice. */
function routerTo(target: Range, ways: readonly Way[]): Way | undefined {
  for (let address = target.first; address <= target.last;) {
    const from = address;
    const way = ways.find(({ first, last }) => first <= from && from <= last);
    if (!way || way.via) return way;
    if (target.first === target.last) break;
    address = Math.min(way.last + 1, ...ways.map(({ first }) => first).filter((first) => first > from));
  }
  return undefined;
}

export function checkSegment(site: Site, host: SurveyedHost): Finding[] {
  const { address } = host.node;
  const prefix = nodeInterface(host)?.addresses.find((held) => held.address === address)?.prefix;
  if (prefix === undefined) return [];
  const subnet = cidrRange(site.network.subnet);
  const ways = host.machine.routes
    .filter(({ to }) => overlap(rangeOf(to), subnet))
    .map((route) => ({ ...route, ...rangeOf(route.to) }))
    .sort((a, b) => sizeOf(a) - sizeOf(b) || (a.metric ?? 0) - (b.metric ?? 0));
  if (!routerTo(subnet, ways)) return [];

  const own = toNumber(address);
  const beyond = neighbours(site).flatMap((each) => {
    const way = each.first === own ? undefined : routerTo(each, ways);
    return way ? [{ title: each.title, way }] : [];
  });
  const way = beyond[0]?.way;
  if (!way) return [];
  const route = way.to === "0.0.0.0/0" ? "its default route" : `its route to ${way.to}`;
  return refuse("segment", host, {
    found: `The host has ${address}/${prefix}, and reaches ${nameList(beyond.map(({ title }) => title))} by ${route}, via ${way.via}.`,
    why: "Pods' routes and the shared addresses, which move by ARP, do not cross a router.",
    remedy: `Put all of them on one layer 2 network, and give each host the prefix of network.subnet, ${site.network.subnet}, or a wider one.`,
  });
}
