import { isIP } from "node:net";
import type { Site, SiteNode } from "../../../config/site";
import { toNumber } from "../../../lib/ipv4";
import { addressOf } from "../../../mirror/address";

/** A row that does not apply to the site is `false` or `undefined`. */
export type Row = readonly string[] | false | undefined;

export function code(...items: readonly (string | number)[]): string {
  return items.map((item) => `\`${item}\``).join(", ");
}

export function table(head: readonly string[], rows: readonly Row[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].flatMap((row) => (row ? [line(row)] : [])).join("\n");
}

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
