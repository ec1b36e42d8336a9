import { writeFile } from "node:fs/promises";
import { paths } from "../paths";
import { attempt, type CommandLine, run } from "../support/process";
import { type SandboxNode, topology } from "../topology";
import { unmountUnder } from "./leftovers";

const BRIDGE = "br0";

export function inNetwork(namespace: string, command: readonly string[]): CommandLine {
  return ["nsenter", `--net=${namespace}`, "--", ...command];
}

export function cidr(address: string): string {
  return `${address}/${String(topology.prefixLength)}`;
}

async function createNamespace(file: string): Promise<void> {
  await writeFile(file, "");
  // A new namespace inherits the machine's forwarding; a bare host has it off.
  await run(["unshare", `--net=${file}`, "sh", "-c", "echo 0 >/proc/sys/net/ipv4/ip_forward"]);
}

async function configure(namespace: string, commands: readonly string[]): Promise<void> {
  await run(inNetwork(namespace, ["ip", "-batch", "-"]), { stdin: commands.join("\n") + "\n" });
}

/** A bridge in a namespace of its own, with no uplink. */
export async function createNetwork(): Promise<void> {
  await createNamespace(paths.network);
  await configure(paths.network, [
    "link set lo up",
    // Without an address of its own, a bridge changes it as ports come and go.
    `link add ${BRIDGE} address ${macAddress(topology.bridgeAddress)} type bridge`,
    `address add ${cidr(topology.bridgeAddress)} dev ${BRIDGE}`,
    `address add ${cidr(topology.mirror.address)} dev ${BRIDGE}`,
    `link set ${BRIDGE} up`,
  ]);
}

/** For servers that listen on the bridge. */
export function addBridgeAddresses(addresses: readonly string[]): Promise<void> {
  return configure(
    paths.network,
    addresses.map((address) => `address replace ${cidr(address)} dev ${BRIDGE}`),
  );
}

export function macAddress(address: string): string {
  const octets = address.split(".").map((octet) => Number(octet).toString(16).padStart(2, "0"));
  return ["02", "00", ...octets].join(":");
}

/** Gives a host a fresh network stack, as a boot does. */
export async function plugIn(node: SandboxNode, namespace: string): Promise<void> {
  await createNamespace(namespace);
  await configure(paths.network, [
    `link add name ${node.name} type veth peer name eth0 address ${macAddress(node.address)} netns ${namespace}`,
    `link set ${node.name} master ${BRIDGE} up`,
  ]);
  await configure(namespace, [
    "link set lo up",
    `address add ${cidr(node.address)} dev eth0`,
    "link set eth0 up",
    `route add default via ${topology.bridgeAddress}`,
  ]);
}

/** The port that a guest's network card is attached to. */
export function plugInTap(node: SandboxNode): Promise<void> {
  return configure(paths.network, [`tuntap add ${node.name} mode tap`, `link set ${node.name} master ${BRIDGE} up`]);
}

export async function removeLink(node: SandboxNode): Promise<void> {
  const link = await attempt(inNetwork(paths.network, ["ip", "link", "show", node.name]));
  if (link.status === 0) await configure(paths.network, [`link delete ${node.name}`]);
}

export async function unplug(node: SandboxNode, namespace: string): Promise<void> {
  await removeLink(node);
  await unmountUnder(namespace);
}
