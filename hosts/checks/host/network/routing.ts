import { isIPv4 } from "node:net";
import type { Site } from "../../../../config/site";
import { listedNodes, memberNodes } from "../../../../config/topology";
import { groupBy } from "../../../../lib/collections";
import type { Finding } from "../../../../lib/finding";
import { cidrRange, contains, overlap, prefixLength } from "../../../../lib/ipv4";
import { nameList } from "../../../../lib/lists";
import { interfacesWith } from "../../../survey/machine/network";
import { isPodInterface, namesOf, nodeInterface, refuse, report, type SurveyedHost, warn } from "../catalog";

export function checkNetwork(site: Site, host: SurveyedHost): Finding[] {
  const { interfaces, missingTools } = host.machine;
  if (interfaces.length > 0) return [...nodeAddress(site, host), ...defaultRoute(host), ...overlaps(site, host)];
  if (missingTools.includes("ip")) return [];
  return refuse("tools", host, {
    found: "`ip -json address` lists no interface.",
    why: "The node's interface is found with it.",
    remedy: "Install iproute2 in place of BusyBox's ip.",
  });
}

function nodeAddress(site: Site, host: SurveyedHost): Finding[] {
  const { address } = host.node;
  const { interfaces } = host.machine;
  const holders = interfacesWith(interfaces, address);
  if (holders.length === 1) {
    if (!holders[0]?.addresses.some((held) => held.address === address && held.dynamic)) return [];
    return warn("node-address", host, {
      found: "The node's address is a DHCP lease.",
      why: "Certificates and etcd are tied to it, so the node breaks if it changes.",
      remedy: "Make it static, or reserve it on the DHCP server.",
    });
  }
  const floating = [site.cluster.apiAddress, site.gateway?.address];
  const candidates = (holders.length > 0 ? holders : interfaces)
    .filter(({ name }) => holders.length > 0 || (name !== "lo" && !isPodInterface(name)))
    .map(({ name, addresses }) => {
      const own = addresses.filter((held) => !floating.includes(held.address));
      return `${name} (${own.map((held) => `${held.address}/${held.prefix}`).join(", ") || "no address"})`;
    });
  return refuse("node-address", host, {
    found: `${address} is on ${holders.length > 0 ? "several interfaces:" : "no interface. The host has"} ${candidates.join(", ") || "only loopback"}.`,
    why: "kubelet, etcd and kube-vip bind to that address and its one interface.",
    remedy: "Correct the node's address in the stack file, or keep it on exactly one interface.",
  });
}

function defaultRoute(host: SurveyedHost): Finding[] {
  if (host.machine.routes.some(({ to }) => prefixLength(to) === 0)) return [];
  return refuse("default-route", host, {
    found: "The host has no IPv4 default route.",
    why: "kubeadm needs one even to list its images, and the host needs a route to the service range.",
    remedy: "Add a default gateway to the host's network settings. It need not lead anywhere.",
  });
}

function overlaps(site: Site, host: SurveyedHost): Finding[] {
  const { machine, progress } = host;
  const ranges = { "cluster.podCidr": site.cluster.podCidr, "cluster.serviceCidr": site.cluster.serviceCidr };
  return Object.entries(ranges).flatMap(([key, cidr]) => {
    const range = cidrRange(cidr);
    const isOurs = (to: string, device = ""): boolean =>
      (progress.joined && prefixLength(to) >= prefixLength(cidr)) || (progress.prepared && isPodInterface(device));
    // A VPN's two halves of the address space are a default route.
    const routes = machine.routes.filter(
      ({ to, device }) => prefixLength(to) > 1 && overlap(cidrRange(to), range) && !isOurs(to, device),
    );
    const addresses = machine.interfaces.flatMap(({ name, addresses }) =>
      addresses
        .map(({ address, prefix }) => `${address}/${prefix}`)
        .filter((held) => overlap(cidrRange(held), range) && !isOurs(held, name))
        .map((held) => `the address ${held} on ${name}`),
    );
    const mirror = machine.mirror?.address;
    const conflicts = [
      ...addresses,
      ...routes.map(({ to, device }) => `the route to ${to}${device ? ` on ${device}` : ""}`),
      ...(mirror && isIPv4(mirror) && contains(range, mirror) ? [`the mirror's address ${mirror}`] : []),
    ];
    if (conflicts.length === 0) return [];
    return refuse("range-overlap", host, {
      found: `${key} ${cidr} overlaps ${conflicts.join(", ")}.`,
      why: "Once Cilium starts, traffic for those addresses goes into the cluster, which can cut off SSH and the API.",
      remedy: `Choose a ${key} that the site does not use, or remove the route if it is a leftover.`,
    });
  });
}

export function checkMtus(hosts: readonly SurveyedHost[]): Finding[] {
  const groups = [...groupBy(hosts, (host) => nodeInterface(host)?.mtu)].sort(([, a], [, b]) => b.length - a.length);
  const [usual, ...others] = groups;
  if (!usual) return [];
  const elsewhere = `${usual[0]} on ${namesOf(usual[1])}`;
  return others.flatMap(([mtu, odd]) =>
    odd.flatMap((host) =>
      refuse("mtu", host, {
        found: `${host.machine.interfaceName} has MTU ${mtu}, but it is ${elsewhere}.`,
        why: "Large packets between these nodes are dropped without a word, so connections hang.",
        remedy: "Set the same MTU on every node's interface.",
      }),
    ),
  );
}

const WHY = "Two machines would answer for one address, and clients would reach either.";

export function checkFloatingAddresses(site: Site, hosts: readonly SurveyedHost[]): Finding[] {
  const addresses = { "cluster.apiAddress": site.cluster.apiAddress, "gateway.address": site.gateway?.address };
  return Object.entries(addresses).flatMap(([key, address]) =>
    address ? [...heldByHosts(key, address, hosts), ...heldByStrangers(site, key, address, hosts)] : [],
  );
}

function heldByHosts(key: string, address: string, hosts: readonly SurveyedHost[]): Finding[] {
  return hosts
    .filter(({ progress }) => !progress.joined)
    .flatMap((host) =>
      interfacesWith(host.machine.interfaces, address).flatMap(({ name, addresses }) => {
        const prefix = addresses.find((held) => held.address === address)?.prefix;
        return refuse("address-in-use", host, {
          found: `${key} ${address} is held by ${host.node.name} on ${name}, which is in no cluster of ours.`,
          why: WHY,
          remedy: `If an earlier kube-vip left it, run \`ip address del ${address}/${prefix} dev ${name}\` there. Otherwise choose another ${key}.`,
        });
      }),
    );
}

// An answer with one of our own MACs is our cluster's, or has been reported from the holder's interfaces.
function heldByStrangers(site: Site, key: string, address: string, hosts: readonly SurveyedHost[]): Finding[] {
  const ourMacs = new Set(hosts.flatMap(({ machine }) => machine.interfaces.map(({ mac }) => mac)));
  const answered = new Set(hosts.map(({ node }) => node.name));
  const mayHoldIt = hosts.some(({ progress }) => progress.joined) ? listedNodes(site) : memberNodes(site);
  const unasked = mayHoldIt.map(({ name }) => name).filter((name) => !answered.has(name));
  const doubt = unasked.length > 0 ? ` It may be one of those that were not surveyed: ${nameList(unasked)}.` : "";
  return [...groupBy(hosts, ({ machine }) => machine.holders[address])]
    .filter(([mac]) => !ourMacs.has(mac))
    .flatMap(([mac, witnesses]) =>
      report(doubt ? "warn" : "refuse", "address-in-use", [], {
        found: `${key} ${address} is held by the machine with MAC ${mac}, as seen from ${namesOf(witnesses.slice(0, 3))}.${doubt}`,
        why: WHY,
        remedy: `Choose a free ${key}, or take the address from that machine. A router with proxy ARP looks the same.`,
      }),
    );
}
