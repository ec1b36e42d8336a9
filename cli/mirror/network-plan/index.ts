import type { Site } from "../../../config/site";
import { gatewayHosts, hostsFileLine, isControlPlane, memberNodes } from "../../../config/topology";
import { addressesOf, code, poolOf, type Row, table } from "./cells";
import { betweenNodes, inbound, outbound } from "./traffic";

export function addresses(site: Site): string[] {
  const { cluster, gateway, l2, network } = site;
  const selector = Object.entries(l2.nodeSelector).map(([key, value]) => `${key}=${value}`);
  const announcers = selector.length > 0 ? `The nodes labelled ${code(...selector)}` : "Any node";
  const holder = l2.enabled ? announcers : "Not announced by ARP: **route it to the nodes**";
  const pool = poolOf(site);
  return [
    "## 1. Addresses to reserve",
    `Keep all of these out of the DHCP pool of ${code(network.subnet)}, and give them to no other device.`,
    table(
      ["Address", "For", "Held by"],
      [
        [
          code(cluster.apiAddress),
          "The Kubernetes API",
          `Any of ${addressesOf(memberNodes(site).filter(isControlPlane))}`,
        ],
        gateway && [code(gateway.address), "The shared HTTP and HTTPS Gateway", holder],
        pool !== undefined && [pool, "Services of type LoadBalancer", holder],
        ...memberNodes(site).map(({ address, name, role }) => [
          code(address),
          `${name} (${role})`,
          "That machine, for good",
        ]),
      ],
    ),
  ];
}

export function switches(site: Site): string[] {
  const { subnet } = site.network;
  const pods = site.cilium.enabled && code(site.cluster.podCidr);
  return [
    "## 2. Switches and ARP",
    "There is no hardware load balancer and no BGP. A node announces a shared address by ARP and gratuitous ARP, so that address moves from one MAC to another when a node fails.",
    table(
      ["Request", "Without it"],
      [
        [
          `Put the nodes and the VIPes into one VLAN, ${code(subnet)}, with no router or firewall between them.`,
          "No address can be announced.",
        ],
        [
          "On the nodes' ports, allow gratuitous ARP and an address that changes its MAC. Turn off port security, Dynamic ARP Inspection, IP Source Guard and other ARP spoofing guards.",
          "After a failover the switch drops the new holder's traffic.",
        ],
        [
          `Let the router of ${code(subnet)} accept gratuitous ARP, or age its ARP entries within 60 seconds.`,
          "Clients in other subnets are cut off until the old entry expires.",
        ],
        pods !== false && [
          `Let the nodes send each other packets from and to ${pods}, which are not encapsulated. Exempt that range from uRPF and anti-spoofing filters.`,
          "Pods on different nodes cannot reach each other.",
        ],
        ["Use one MTU on all nodes and on the path between them.", "Large packets are lost, and TLS handshakes hang."],
      ],
    ),
  ];
}

export function routes({ cluster, network, networkOperator }: Site): string[] {
  const secondary = (networkOperator.enabled ? networkOperator.secondaryNetworks : []).map((each): Row => [
    code(each.subnet),
    `The secondary network ${each.name}`,
    `Reserve it on the segment of ${code(each.interface)}, and allow many MACs on each such port.` +
      (each.gateway ? ` Its router is ${code(each.gateway)}.` : "") +
      (each.mtu ? ` Its MTU is ${each.mtu}.` : ""),
  ]);
  const internal = "Needs no route. No network that the nodes or their clients use may overlap it.";
  return [
    "## 3. Ranges and routes",
    table(
      ["Range", "For", "Request"],
      [
        [
          code(network.subnet),
          "Nodes and shared addresses",
          "Route it to and from the clients, the operator's machine and the servers in section 5.",
        ],
        [code(cluster.podCidr), "Pods", internal],
        [code(cluster.serviceCidr), "Services", internal],
        ...secondary,
      ],
    ),
  ];
}

export function names(site: Site): string[] {
  const { cluster, gateway } = site;
  const api = { address: cluster.apiAddress, names: [cluster.apiName] };
  const outside = gatewayHosts(site).flatMap((entry) =>
    entry.names.filter((name) => !name.endsWith(`.${gateway?.domain}`)),
  );
  return [
    "## 7. DNS records (optional)",
    table(
      ["Name", "Address"],
      [
        [code(cluster.apiName), code(api.address)],
        gateway && [code(...outside, `*.${gateway.domain}`), code(gateway.address)],
      ],
    ),
    "Without them, each client needs these lines in its hosts file:",
    ["```", ...[api, ...gatewayHosts(site)].map(hostsFileLine), "```"].join("\n"),
  ];
}

export function networkPlan(site: Site): string {
  const sections = [addresses, switches, routes, inbound, outbound, betweenNodes, names];
  return [
    `# Network request for the cluster ${site.cluster.name}`,
    ...sections.flatMap((section) => section(site)),
  ].join("\n\n");
}
