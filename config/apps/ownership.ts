// Which names are the site's, and whose each is. The admission policies ask the same of the same data.
import { isIPv4 } from "node:net";
import { groupBy, sortKeys } from "../../lib/collections";
import { cidrRange, contains } from "../../lib/ipv4";
import type { Site } from "../site";
import { hostnameOf, isBare } from "./names";

/** What the site's CA signs. */
export interface SiteNames {
  /** Each with every name under it. */
  readonly domains: readonly string[];
  readonly ranges: readonly string[];
}

/** A client that stops reading at an odd character would see another name than the policy does. */
export const PLAIN_NAME = "^[-a-z0-9_*.]+$";

function isWithin(domain: string, name: string): boolean {
  return name === domain || name.endsWith(`.${domain}`);
}

export function siteNames({ gateway, certManager, cluster, network }: Site): SiteNames {
  const served = gateway ? [gateway.domain, ...gateway.hostnames] : [];
  const all = [...new Set([...served, ...certManager.domains, "svc", cluster.dnsDomain])];
  return {
    domains: all.filter((name) => !all.some((other) => name.endsWith(`.${other}`))).sort(),
    ranges: [network.subnet, cluster.podCidr, cluster.serviceCidr],
  };
}

/** Whether the site's CA signs this DNS name or address. */
export function isSiteName(site: Site, name: string): boolean {
  const { domains, ranges } = siteNames(site);
  if (isIPv4(name)) return ranges.some((range) => contains(cidrRange(range), name));
  const lower = name.toLowerCase();
  return new RegExp(PLAIN_NAME).test(lower) && domains.some((domain) => isWithin(domain, lower));
}

export interface HostnameOwners {
  /** Where no entry fits, a namespace has `NAMESPACE.<domain>` and the names under it. */
  readonly domain: string;
  /** The namespaces, by whole name or by `*.suffix`. */
  readonly owners: Readonly<Record<string, readonly string[]>>;
}

export function hostnameOwners({ gateway, apps }: Site): HostnameOwners | undefined {
  if (!gateway) return undefined;
  const claims = [
    ...apps.routes
      .filter((route) => !isBare(route))
      .map((route) => ({ name: hostnameOf(route, gateway.domain), namespace: route.namespace })),
    ...Object.entries(gateway.owners ?? {}).map(([name, namespace]) => ({ name, namespace })),
  ];
  const owners = [...groupBy(claims, ({ name }) => name)].map(([name, same]): [string, string[]] => [
    name,
    [...new Set(same.map(({ namespace }) => namespace))].sort(),
  ]);
  return { domain: gateway.domain, owners: sortKeys(Object.fromEntries(owners)) };
}

/** What follows the star in each wildcard entry, the most specific first. */
export function wildcardSuffixes({ owners }: HostnameOwners): string[] {
  const wildcards = Object.keys(owners).filter((name) => name.startsWith("*"));
  return wildcards.map((name) => name.slice(1)).sort((a, b) => b.length - a.length);
}

/** Whether the namespace may serve this name on the shared Gateway. Without a Gateway, no name is anybody's. */
export function ownsHostname(site: Site, namespace: string, hostname: string): boolean {
  const table = hostnameOwners(site);
  if (!table) return false;
  const suffix = wildcardSuffixes(table).find((each) => hostname.endsWith(each));
  const entries = new Map(Object.entries(table.owners));
  const owners = entries.get(hostname) ?? (suffix === undefined ? undefined : entries.get(`*${suffix}`));
  return owners ? owners.includes(namespace) : isWithin(`${namespace}.${table.domain}`, hostname);
}
