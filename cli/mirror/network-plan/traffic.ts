import { ARCHITECTURES } from "../../../config/mirror";
import { timeNodes, timeSources } from "../../../config/nodes/time";
import type { Site } from "../../../config/site";
import { API_PORT, memberNodes } from "../../../config/topology";
import { portOf } from "../../../mirror/address";
import { inventory } from "../../../mirror/inventory";
import { bundleDirectory, bundleUrl, isOnSite, isRouted, publisherRoot, registryRoot } from "../../../mirror/layout";
import { addressesOf, code, hostText, poolOf, type Row, table } from "./cells";

/** Every server that files and images come from. */
function sourceRows(site: Site): Row[] {
  const { mirror } = site;
  const { files, images } = inventory(site, ARCHITECTURES);
  const bundle = bundleUrl(mirror);
  const fileUrls = bundle ? [bundle] : files.flatMap(({ url }) => url?.replace(/^oci:/, "https:") ?? []);
  const imageUrls = images.flatMap(({ registry }) => {
    if (isRouted(site, registry)) return [registryRoot(mirror, registry, "repository")];
    return bundleDirectory(mirror) && !isOnSite(site, registry) ? [] : [publisherRoot(registry)];
  });
  const uses = new Map<string, Set<string>>();
  for (const [use, urls] of [
    ["programs, charts", fileUrls],
    ["images", imageUrls],
  ] as const) {
    for (const { origin } of urls.filter((url) => !url.startsWith("file:")).map((url) => new URL(url))) {
      uses.set(origin, (uses.get(origin) ?? new Set<string>()).add(use));
    }
  }
  return [...uses].map(([origin, what]) => {
    const url = new URL(origin);
    return [
      "Nodes and the operator's machine",
      hostText(site, url.hostname),
      `${portOf(url)}/TCP`,
      `Downloads: ${[...what].join(", ")}`,
    ];
  });
}

function serviceRows(site: Site): Row[] {
  const { dnsServers, ntpServers } = site.network;
  const [first] = timeNodes(site);
  const outside = first ? timeSources(site, first) : ntpServers;
  const { nfs, workspaces } = site.apps;
  const mounted = workspaces.flatMap(({ mounts }) => mounts.flatMap((each) => each.nfs?.split(":")[0] ?? []));
  const nfsServers = [...new Set([...(nfs ? [nfs.server] : []), ...mounted])];
  const names = (hosts: readonly string[]): string => hosts.map((host) => hostText(site, host)).join(", ");
  return [
    dnsServers.length > 0 && ["Nodes", names(dnsServers), "53/UDP, 53/TCP", "DNS"],
    (outside.length > 0 || !first) && [
      "Nodes",
      names(outside) || "A time server. **Please name one**",
      "123/UDP",
      "Time. Certificates fail when clocks drift",
    ],
    ...site.registries.map(({ name }): Row => {
      const url = new URL(`https://${name}`);
      return ["Nodes and the operator's machine", names([url.hostname]), `${portOf(url)}/TCP`, "A private registry"];
    }),
    nfsServers.length > 0 && [
      "Nodes",
      names(nfsServers),
      "2049/TCP",
      "NFS. Version 3 also needs the server's portmapper (111) and mountd",
    ],
  ];
}

const FLOW = ["From", "To", "Ports", "For"];

export function inbound(site: Site): string[] {
  const { cluster, gateway, ssh } = site;
  const nodes = memberNodes(site);
  const pool = poolOf(site);
  const operator = "The operator's machine";
  const sshRows = [...new Set(nodes.map((node) => node.ssh.port))].map((port): Row => [
    ssh.bastion ? hostText(site, ssh.bastion.address) : operator,
    code(...nodes.filter((node) => node.ssh.port === port).map((node) => node.ssh.address)),
    `${port}/TCP`,
    "SSH, to install and maintain",
  ]);
  return [
    "## 4. Into the cluster",
    table(FLOW, [
      ssh.bastion && [operator, hostText(site, ssh.bastion.address), `${ssh.bastion.port}/TCP`, "SSH, to the bastion"],
      ...sshRows,
      [`${operator}, and kubectl users`, code(cluster.apiAddress), `${API_PORT}/TCP`, "The Kubernetes API"],
      gateway && ["Clients", code(gateway.address), "80/TCP, 443/TCP", "Web applications"],
      pool !== undefined && ["Clients", pool, "Each Service's own", "Services of type LoadBalancer"],
      ["Clients", "Nodes", "30000-32767/TCP and UDP", "Services of type NodePort, where any are used"],
    ]),
  ];
}

export function outbound(site: Site): string[] {
  const redirects =
    "Publishers redirect downloads to other hosts, so a list of names is not enough: allow HTTPS to the internet.";
  return [
    "## 5. Out of the cluster",
    table(FLOW, [...sourceRows(site), ...serviceRows(site)]),
    ...(bundleUrl(site.mirror) ? [] : [redirects]),
  ];
}

export function betweenNodes(site: Site): string[] {
  const { enabled: cilium } = site.cilium;
  const planes = "Control planes";
  return [
    "## 6. Between the nodes",
    "Please filter nothing between the nodes. If ports must be listed, these are needed:",
    table(FLOW, [
      ["Nodes", `${planes}, and ${code(site.cluster.apiAddress)}`, `${API_PORT}/TCP`, "The Kubernetes API"],
      [planes, planes, "2379-2380/TCP", "etcd"],
      ["Nodes", "Nodes", "10250/TCP", "kubelet"],
      timeNodes(site).length > 0 && ["Nodes", addressesOf(timeNodes(site)), "123/UDP", "Time"],
      [
        "Nodes",
        planes,
        "10257/TCP, 10259/TCP, 2112/TCP",
        "Metrics of the controller manager, the scheduler and kube-vip",
      ],
      cilium && ["Nodes", "Nodes", "4240/TCP, ICMP", "Cilium's health checks"],
      cilium && ["Nodes", "Nodes", "4244-4245/TCP, 9962-9965/TCP", "Hubble, and Cilium's metrics"],
      [
        `Nodes and ${code(site.cluster.podCidr)}`,
        `Nodes and ${code(site.cluster.podCidr)}`,
        "All",
        "Pods, whose ports cannot be listed",
      ],
    ]),
  ];
}
