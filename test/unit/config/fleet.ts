import { parseSite } from "../../../config/parse";
import type { Site } from "../../../config/site";
import { toAddress, toNumber } from "../../../lib/ipv4";
import { interfaces, type Lines, link, routes, surveyed, unit } from "../checks/surveys";

type Node = Site["nodes"][number];

export const LARGE_NETWORK = {
  cluster: { apiAddress: "10.20.0.5", podCidr: "10.128.0.0/14" },
  network: { subnet: "10.20.0.0/21", dnsServers: ["10.30.0.53"] },
};

/** Entries of `nodes`: a control plane, then workers. */
export function listedNodes(count: number, more: object = {}) {
  return Array.from({ length: count }, (_, index) => ({
    name: `gpu-${String(index + 1).padStart(4, "0")}`,
    address: toAddress(toNumber("10.20.1.1") + index),
    role: index === 0 ? "control-plane" : "worker",
    ...more,
  }));
}

export function largeSite(count: number, more: object = {}) {
  return parseSite({ ...LARGE_NETWORK, nodes: listedNodes(count, { gpu: { model: "h200" } }), ...more });
}

/** Healthy hosts on the site's own subnet, each with a MAC address of its own, but for `linesOf`. */
export function fleet(
  site: Site,
  linesOf: (node: Node, index: number) => Lines = () => ({}),
  mtuOf: (index: number) => number = () => 1500,
) {
  const { subnet } = site.network;
  const changes = site.nodes.map((node, index) => {
    const mac = `0200${toNumber(node.address).toString(16).padStart(8, "0")}`.replace(/..(?!$)/g, "$&:");
    const own = link("eno1", [`${node.address}/${subnet.split("/")[1]}`], { address: mac, mtu: mtuOf(index) });
    const lines: Lines = { ...interfaces(own), ...routes({ dst: subnet, dev: "eno1" }), ...linesOf(node, index) };
    const units = [
      lines.unit ?? unit("nvidia-fabricmanager.service", "active"),
      unit("systemd-timesyncd.service", "active"),
    ];
    return [node.name, { lines: { ...lines, unit: units.flat() } }];
  });
  return surveyed(Object.fromEntries(changes), site);
}
