import { isIP } from "node:net";
import { toNumber } from "../../../config/ipv4";
import type { Site, SiteNode } from "../../../config/site";
import { addressOf } from "../../../mirror/address";
import { code } from "./markdown";

export function addressesOf(nodes: readonly SiteNode[]): string {
  return code(...nodes.map(({ address }) => address));
}

export function poolOf({ loadBalancer: pool }: Site): string | undefined {
  return (
    pool && `${code(pool.start)} to ${code(pool.stop)} (${toNumber(pool.stop) - toNumber(pool.start) + 1} addresses)`
  );
}

/** With its address, where the stack file has one. */
export function hostText(site: Site, host: string): string {
  const address = addressOf(site, host);
  return address && !isIP(host) ? `${code(host)} (${code(address)})` : code(host);
}
