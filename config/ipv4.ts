import { isIPv4 } from "node:net";

/** An inclusive run of addresses, each as a number. */
export interface Range {
  readonly first: number;
  readonly last: number;
}

export function toNumber(address: string): number {
  return address.split(".").reduce((sum, octet) => sum * 256 + Number(octet), 0);
}

export function toAddress(value: number): string {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
}

export function isCidr(text: string): boolean {
  const match = /^([\d.]+)\/([12]?\d|3[0-2])$/.exec(text);
  return match !== null && isIPv4(match[1] ?? "");
}

export function prefixLength(cidr: string): number {
  return Number(cidr.split("/")[1]);
}

/** Host bits are ignored: 10.0.1.5/22 is 10.0.0.0 to 10.0.3.255. */
export function cidrRange(cidr: string): Range {
  const size = 2 ** (32 - prefixLength(cidr));
  const first = Math.floor(toNumber(cidr.split("/")[0] ?? "") / size) * size;
  return { first, last: first + size - 1 };
}

export function networkOf(cidr: string): string {
  return `${toAddress(cidrRange(cidr).first)}/${prefixLength(cidr)}`;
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
