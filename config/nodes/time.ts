import { oncePer } from "../../lib/collections";
import type { Site, SiteNode } from "../site";
import { memberNodes } from "../topology";

/** Whether an entry of `network.ntpServers` means this node. */
export function namesNode(
  server: string,
  { name, address }: Partial<Pick<SiteNode, "name" | "address">>,
  extraHosts: Readonly<Record<string, string | undefined>> = {},
): boolean {
  return server === name || (Object.hasOwn(extraHosts, server) ? extraHosts[server] : server) === address;
}

const entriesOf = oncePer((site: Site) => {
  const { ntpServers, extraHosts } = site.network;
  const members = memberNodes(site);
  return ntpServers.map((server) => ({ server, node: members.find((node) => namesNode(server, node, extraHosts)) }));
});

/** The nodes that serve time, in the order of `network.ntpServers`. */
export function timeNodes(site: Site): SiteNode[] {
  return [...new Set(entriesOf(site).flatMap(({ node }) => node ?? []))];
}

/** A node that serves time follows only those listed before it. So there is no loop, and all have the first one's time. */
export function timeNodesBefore(site: Site, node: SiteNode): SiteNode[] {
  const all = timeNodes(site);
  return all.includes(node) ? all.slice(0, all.indexOf(node)) : all;
}

/** The entries of `network.ntpServers` that this node follows. */
export function timeSources(site: Site, node: SiteNode): string[] {
  const before = timeNodesBefore(site, node);
  return entriesOf(site).flatMap((entry) => (!entry.node || before.includes(entry.node) ? [entry.server] : []));
}
