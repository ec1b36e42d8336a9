import { isIPv4 } from "node:net";
import { ip2long as toNumber, Netmask } from "netmask";

export { ip2long as toNumber, long2ip as toAddress } from "netmask";

/** An inclusive run of addresses, each as a number. */
export interface Range {
  readonly first: number;
  readonly last: number;
}

/** Stricter than `Netmask`, which also reads octal, hex and short forms. */
export function isCidr(text: string): boolean {
  const match = /^([\d.]+)\/([12]?\d|3[0-2])$/.exec(text);
  return match !== null && isIPv4(match[1] ?? "");
}

export function prefixLength(cidr: string): number {
  return new Netmask(cidr).bitmask;
}

export function rangeOf(start: string, stop: string = start): Range {
  return { first: toNumber(start), last: toNumber(stop) };
}

/** Host bits are ignored: 10.0.1.5/22 is 10.0.0.0 to 10.0.3.255. */
export function cidrRange(cidr: string): Range {
  const { netLong, size } = new Netmask(cidr);
  return { first: netLong, last: netLong + size - 1 };
}

export function networkOf(cidr: string): string {
  return new Netmask(cidr).toString();
}

/** The longest prefix of a range that holds `count` addresses. */
export function prefixFor(count: number): number {
  return 32 - Math.ceil(Math.log2(count));
}

export function sizeOf(range: Range): number {
  return range.last - range.first + 1;
}

export function contains(range: Range, address: string): boolean {
  return range.first <= toNumber(address) && toNumber(address) <= range.last;
}

export function overlap(a: Range, b: Range): boolean {
  return a.first <= b.last && b.first <= a.last;
}
