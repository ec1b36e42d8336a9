import { mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { run } from "../host/program";
import { Node } from "../kube/kinds";

const CNI_FOLDER = "/host/etc/cni/net.d";
const CNI_FILE = "05-cilium.conflist";
/** Marks our routes, so that those of removed nodes can be found. */
const PROTOCOL = "201";

export function internalAddress(node: Node): string | undefined {
  return node.status?.addresses?.find(({ type }) => type === "InternalIP")?.address;
}

export function deviceWith(address: string): string {
  const found = Object.entries(networkInterfaces()).find(([, all]) => all?.some((one) => one.address === address));
  if (!found) throw new Error(`no interface has the node's address ${address}`);
  return found[0];
}

/** With `exclusive`, other plugins' files are put aside, as Cilium does; Multus's is one of them. */
export function writeCniConfig(podCidr: string, exclusive: boolean): void {
  const ipam = {
    type: "host-local",
    ranges: [[{ subnet: podCidr }]],
    routes: [{ dst: "0.0.0.0/0" }],
    // On a tmpfs, so that a power cut frees the addresses.
    dataDir: "/run/cilium/ipam",
  };
  const plugins = [
    { type: "bridge", bridge: "cilium_host", isGateway: true, hairpinMode: true, ipam },
    { type: "portmap", capabilities: { portMappings: true } },
  ];
  mkdirSync(CNI_FOLDER, { recursive: true });
  writeFileSync(`${CNI_FOLDER}/.cilium.new`, JSON.stringify({ cniVersion: "1.0.0", name: "cilium", plugins }, null, 2));
  renameSync(`${CNI_FOLDER}/.cilium.new`, `${CNI_FOLDER}/${CNI_FILE}`);
  if (!exclusive) return;
  for (const file of readdirSync(CNI_FOLDER).filter(
    (name) => name !== CNI_FILE && /\.(conf|conflist|json)$/.test(name),
  )) {
    renameSync(`${CNI_FOLDER}/${file}`, `${CNI_FOLDER}/${file}.cilium_bak`);
  }
}

/** Pods keep their address towards `nativeCidrs` and take the node's towards everything else. */
export async function masquerade(podCidr: string, nativeCidrs: readonly string[]): Promise<void> {
  const exceptions = [podCidr, ...nativeCidrs].map((cidr) => `ip daddr != ${cidr}`).join(" ");
  const commands = [
    "add table ip cilium",
    "add chain ip cilium masquerading { type nat hook postrouting priority 110; }",
    "flush chain ip cilium masquerading",
    `add rule ip cilium masquerading ip saddr ${podCidr} ${exceptions} masquerade`,
  ];
  await run("nft", commands.join("; "));
}

/** Makes `gateways` (pod CIDR to node address) our only routes. */
export async function routePods(gateways: ReadonlyMap<string, string>): Promise<void> {
  const present = JSON.parse(await run("ip", "-json", "route", "show", "proto", PROTOCOL)) as { dst: string }[];
  for (const { dst } of present) if (!gateways.has(dst)) await run("ip", "route", "delete", dst, "proto", PROTOCOL);
  for (const [cidr, address] of gateways) await run("ip", "route", "replace", cidr, "via", address, "proto", PROTOCOL);
}

/** kube-proxy, unlike Cilium, needs some route to a Service address. This table is read last, and rarely listed. */
export async function routeServices(serviceCidrs: readonly string[], device: string, source: string): Promise<void> {
  for (const cidr of serviceCidrs) {
    await run("ip", "route", "replace", cidr, "dev", device, "src", source, "table", "default");
  }
}
