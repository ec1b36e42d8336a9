import { HOSTNAME_LABEL } from "../../../../config/gpu-modes";
import type { Site, SiteNode } from "../../../../config/site";
import { isControlPlane } from "../../../../config/topology";
import type { Finding } from "../../../../lib/finding";
import { nameList } from "../../../../lib/lists";
import { isPodInterface, refuse, report, type SurveyedHost, warn } from "../catalog";

const L2_WHY = "A LoadBalancer address would be assigned, but nobody would answer ARP for it.";

/** Interfaces that the stack file names, against those that the hosts have. */
export function checkNamedInterfaces(site: Site, hosts: readonly SurveyedHost[]): Finding[] {
  const known = hosts.filter(({ machine }) => machine.interfaces.length > 0);
  return [...l2Patterns(site, known), ...known.flatMap((host) => secondaryNetworks(site, host))];
}

/** Labels that others set are unknown here, so a selector that matches no node is taken to match any. */
function announcers(site: Site): readonly SiteNode[] {
  const selected = site.nodes.filter((node) => {
    const labels: Record<string, string> = {
      [HOSTNAME_LABEL]: node.name,
      ...(isControlPlane(node) && { "node-role.kubernetes.io/control-plane": "" }),
      ...node.labels,
    };
    return Object.entries(site.l2.nodeSelector).every(([key, value]) => labels[key] === value);
  });
  return selected.length > 0 ? selected : site.nodes;
}

/** Cilium's patterns are Go's. One that JavaScript would read differently is given the benefit of the doubt. */
function matches(pattern: string, name: string): boolean {
  try {
    return /\[:|\\[AzQpP]/.test(pattern) || new RegExp(pattern).test(name);
  } catch {
    return true;
  }
}

function addressed({ machine }: SurveyedHost): string[] {
  return machine.interfaces
    .filter(({ name, addresses }) => addresses.length > 0 && name !== "lo" && !isPodInterface(name))
    .map(({ name }) => name);
}

function l2Patterns(site: Site, all: readonly SurveyedHost[]): Finding[] {
  const { enabled, interfaces: patterns } = site.l2;
  const names = new Set(announcers(site).map(({ name }) => name));
  const hosts = all.filter(({ node }) => names.has(node.name));
  if (!enabled || patterns.length === 0 || hosts.length === 0) return [];
  const fits = (pattern: string, host: SurveyedHost): boolean => addressed(host).some((name) => matches(pattern, name));
  const remedy = "Correct l2.interfaces, or empty it to use the interface that holds each node's address.";

  const idle = patterns.filter((pattern) => !hosts.some((host) => fits(pattern, host)));
  if (idle.length > 0) {
    const listing = nameList(
      hosts.map((host) => `${host.node.name} has ${addressed(host).join(", ")}`),
      "; ",
    );
    return report(hosts.length === names.size ? "refuse" : "warn", "l2-interfaces", [], {
      found: `In l2.interfaces, ${idle.join(" and ")} matches no interface with an address: ${listing}.`,
      why: L2_WHY,
      remedy,
    });
  }
  return hosts
    .filter((host) => !patterns.some((pattern) => fits(pattern, host)))
    .flatMap((host) =>
      warn("l2-interfaces", host, {
        found: `l2.interfaces matches none of ${addressed(host).join(", ")}.`,
        why: "While this node holds a LoadBalancer address's lease, nobody answers ARP for it.",
        remedy,
      }),
    );
}

function secondaryNetworks(site: Site, host: SurveyedHost): Finding[] {
  if (!site.networkOperator.enabled) return [];
  const present = host.machine.interfaces.map(({ name }) => name).filter((name) => !isPodInterface(name));
  return site.networkOperator.secondaryNetworks
    .filter((network) => !present.includes(network.interface))
    .filter(({ nodes }) => nodes.length === 0 || nodes.includes(host.node.name))
    .flatMap((network) =>
      (network.nodes.length > 0 ? refuse : warn)("secondary-interface", host, {
        found: `The secondary network ${network.name} uses ${network.interface}, but the host has ${present.join(", ")}.`,
        why: "A pod that asks for that network would never start on this node.",
        remedy: "Correct the network's interface, or list in its nodes only those that have it.",
      }),
    );
}
