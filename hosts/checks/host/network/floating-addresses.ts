import { groupBy } from "../../../../config/group-by";
import { nameList } from "../../../../config/name-list";
import type { Site } from "../../../../config/site";
import { listedNodes, memberNodes } from "../../../../config/topology";
import { interfacesWith } from "../../../machine/parse/network";
import type { Finding } from "../../finding";
import { namesOf, refuse, report, type SurveyedHost } from "../host";

const WHY = "Two machines would answer for one address, and clients would reach either.";

export function checkFloatingAddresses(site: Site, hosts: readonly SurveyedHost[]): Finding[] {
  const addresses = { "cluster.apiAddress": site.cluster.apiAddress, "gateway.address": site.gateway?.address };
  return Object.entries(addresses).flatMap(([key, address]) =>
    address ? [...heldByHosts(key, address, hosts), ...heldByStrangers(site, key, address, hosts)] : [],
  );
}

function heldByHosts(key: string, address: string, hosts: readonly SurveyedHost[]): Finding[] {
  return hosts
    .filter(({ standing }) => !standing.joined)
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
  const mayHoldIt = hosts.some(({ standing }) => standing.joined) ? listedNodes(site) : memberNodes(site);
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
