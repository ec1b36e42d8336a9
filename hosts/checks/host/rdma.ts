import type { Site, SiteNode } from "../../../config/site";
import { MELLANOX } from "../../../config/topology";
import type { Finding } from "../../../lib/finding";
import { operatorBringsDriver } from "../../files/os";
import { RDMA_DRIVERS, RDMA_MODULES } from "../../survey/machine/wanted";
import { refuse, type SurveyedHost } from "./catalog";

export function checkRdma(site: Site, host: SurveyedHost): Finding[] {
  const problem = host.node.rdma && problemWith(site, host, host.node.rdma);
  if (!problem) return [];
  const [found, remedy] = problem;
  return refuse("rdma-device", host, { found, why: "The node would offer pods no RDMA device.", remedy });
}

function problemWith(
  site: Site,
  { machine, node }: SurveyedHost,
  { vendor, interfaces }: NonNullable<SiteNode["rdma"]>,
): [found: string, remedy: string] | undefined {
  const all = machine.pci.filter((device) => device.class.startsWith("02"));
  const cards = all.filter((device) => device.vendor === vendor);
  if (cards.length === 0) {
    const vendors = [...new Set(all.map((device) => device.vendor))].join(", ") || "none";
    return [
      `rdma.vendor is ${vendor}, but the network cards' vendors are: ${vendors}.`,
      "Correct it, or remove the node's rdma key.",
    ];
  }
  const present = cards.flatMap((card) => card.interfaces);
  const unknown = interfaces.filter((name) => !present.includes(name));
  if (unknown.length > 0) {
    const found = `rdma.interfaces names ${unknown.join(", ")}, but the cards of vendor ${vendor} have: ${present.join(", ") || "none"}.`;
    return [found, "Correct rdma.interfaces, or empty it to use them all."];
  }
  if (machine.rdmaIsExclusive && site.rdma.enabled) {
    return [
      "RDMA devices are exclusive to one network namespace, and the shared device plugin exits on such a host.",
      "Run `rdma system set netns shared`, and take netns_mode=0 out of ib_core's options in /etc/modprobe.d.",
    ];
  }
  if (operatorBringsDriver(site, node)) return undefined;

  const driver = RDMA_DRIVERS[vendor];
  const chosen = cards.filter(
    (card) => interfaces.length === 0 || card.interfaces.some((name) => interfaces.includes(name)),
  );
  const hasDevice = chosen.some((card) => card.rdmaDevices.length > 0);
  const missing = [...RDMA_MODULES, ...(driver && !hasDevice ? [driver] : [])].filter(
    (name) => machine.modules[name] === "missing",
  );
  if (missing.length > 0) {
    return [
      `modprobe finds no ${missing.join(", ")} for kernel ${machine.kernel}.`,
      `Install the kernel's extra modules (linux-modules-extra, kernel-modules-extra) or the vendor's driver${vendor === MELLANOX ? ", or set rdma.connectXDriver.enabled to true" : ""}.`,
    ];
  }
  const isOff = chosen.every((card) => card.rdmaOffInFirmware);
  if (hasDevice || (!isOff && driver && machine.modules[driver] === "available")) return undefined;
  const cause = isOff ? ": its firmware offers no RoCE" : driver ? `, although ${driver} is loaded` : "";
  return [
    `The card at ${chosen.map((card) => card.address).join(", ")} has no RDMA device${cause}.`,
    "Turn RDMA on in the card's firmware and load its driver. If this model has none, remove the node's rdma key.",
  ];
}
