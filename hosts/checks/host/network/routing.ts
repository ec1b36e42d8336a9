import { isIPv4 } from "node:net";
import { groupBy } from "../../../../config/group-by";
import { cidrRange, contains, overlap, prefixLength } from "../../../../config/ipv4";
import type { Site } from "../../../../config/site";
import { interfacesWith } from "../../../machine/parse/network";
import type { Finding } from "../../finding";
import { isPodInterface, namesOf, nodeInterface, refuse, type SurveyedHost, warn } from "../host";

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
  const { machine, standing } = host;
  const ranges = { "cluster.podCidr": site.cluster.podCidr, "cluster.serviceCidr": site.cluster.serviceCidr };
  return Object.entries(ranges).flatMap(([key, cidr]) => {
    const range = cidrRange(cidr);
    const isOurs = (to: string, device = ""): boolean =>
      (standing.joined && prefixLength(to) >= prefixLength(cidr)) || (standing.prepared && isPodInterface(device));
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
