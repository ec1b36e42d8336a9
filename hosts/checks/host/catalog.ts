import type { SiteNode } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { nameList } from "../../../lib/lists";
import type { MachineFacts, NetworkInterface } from "../../survey/machine/facts";

export const HOST_CHECKS = {
  os: "Ubuntu, Debian, the RHEL family or openEuler, booted with systemd",
  architecture: "amd64 or arm64",
  kernel: "Linux 5.10 or later; from 7.2 with Cilium 1.20.2 or later",
  glibc: "glibc 2.34 or later, which containerd needs",
  "kernel-modules": "overlay and br_netfilter are built in or can be loaded",
  cgroup:
    "cgroup v2 with the controllers that kubelet needs, unless the site has told both kubelet and kubeadm to accept v1",
  tools: "The commands that the steps run are installed",
  "immutable-files": "No file that a step edits is immutable",
  sysctls: "The kernel has each name in `os.sysctls`",
  "named-files": "The files that arguments, kubelet's and containerd's settings name exist",
  cpu: "A control plane has 2 CPUs, and kubelet's reservations leave some",
  memory: "A control plane has 1700 MiB of memory, and a worker 900 MiB, and kubelet's reservations leave some",
  "disk-space":
    "5 GiB are free on a new host; warns under 20 GiB or 15%, and under 200 GiB for a new GPU node's images",
  "disk-mount": "The folders for binaries and data are writable, and binaries can run from theirs",
  "data-dir":
    "`dataDir` exists, hides no data, and is where a member has its data; warns when it is on the root file system",
  "disk-latency": "A new control plane's synchronous write takes under 250 ms; warns over 10 ms",
  "clock-skew": "The hosts' clocks agree within 30 s; warns over 2 s",
  "clock-operator": "This machine's clock is within 5 minutes of the hosts'; warns over 30 s",
  "time-service":
    "chrony or systemd-timesyncd is installed when `network.ntpServers` is set, and chrony on a node named there; otherwise warns of a clock that runs free",
  "cloned-identity": "No two hosts share a machine-id, a product UUID or a MAC address",
  "other-kubernetes": "No k3s, RKE2, k0s, MicroK8s or kubelet of another origin",
  "other-runtime": "No Docker, CRI-O or containerd of another origin",
  ports: "The ports of Kubernetes, etcd and Cilium are free",
  "proxy-settings": "Warns when systemd gives containerd or kubelet a proxy",
  "node-address": "The node's address is on exactly one interface; warns when it is a DHCP lease",
  "default-route": "The host has a default route",
  segment: "No router lies between the nodes, their shared addresses and the pool",
  mtu: "The nodes' interfaces have the same MTU",
  "range-overlap": "No route, address or mirror of a host lies in the pod or service range",
  "address-in-use": "The API and Gateway addresses are free, or held by our own cluster",
  "l2-interfaces": "Each pattern in `l2.interfaces` matches an interface that has an address",
  "secondary-interface": "A secondary network's interface exists on its nodes",
  "forward-policy": "Warns when the FORWARD chain drops by default",
  firewall:
    "Warns when `os.firewall: keep` leaves ufw or firewalld running, or a service has loaded iptables or nftables rules",
  "rp-filter": "Warns when a sysctl file turns reverse-path filtering back on for Cilium's interfaces",
  "host-mirror": "Each host fetches SHA256SUMS from the mirror, verifying its certificate",
  "gpu-present": "A GPU node has an NVIDIA GPU; warns when the model differs or the driver misses some",
  "gpu-binding": "No other driver, such as nouveau or nova, holds a GPU",
  "gpu-driver": "The NVIDIA driver is loaded, matches its libraries and answers",
  "gpu-open-modules": "Blackwell and later GPUs run the open kernel modules",
  "gpu-fabric":
    "On an HGX board, the fabric manager has brought up the NVLink fabric; warns when it would not start at boot",
  "rdma-device":
    "A node with `rdma` has that vendor's card, with an RDMA device or a driver to load, shared between network namespaces",
} as const;

/** How much of what is on a host is ours. */
export interface Progress {
  /** A step has begun here, so containerd and kubelet in /usr/local/bin are ours, with their ports. */
  readonly prepared: boolean;
  /**
   * A member of our cluster, or our own unfinished init or join. Kubernetes' files, etcd's data, their ports,
   * Cilium's routes and the API and Gateway addresses are then ours.
   */
  readonly joined: boolean;
}

export interface SurveyedHost {
  readonly node: SiteNode;
  readonly machine: MachineFacts;
  readonly progress: Progress;
}

export type HostCheck = keyof typeof HOST_CHECKS;
export type Explanation = Pick<Finding, "found" | "why" | "remedy">;
type Hosts = SurveyedHost | readonly SurveyedHost[];

/** A list of one, so that a check can return it or spread it. */
export function report(severity: Finding["severity"], id: HostCheck, hosts: Hosts, text: Explanation): Finding[] {
  return [{ id, severity, nodes: [hosts].flat().map(({ node }) => node.name), ...text }];
}

export function refuse(id: HostCheck, hosts: Hosts, text: Explanation): Finding[] {
  return report("refuse", id, hosts, text);
}

export function warn(id: HostCheck, hosts: Hosts, text: Explanation): Finding[] {
  return report("warn", id, hosts, text);
}

export function namesOf(hosts: readonly SurveyedHost[]): string {
  return nameList(hosts.map(({ node }) => node.name));
}

export function nodeInterface({ machine }: SurveyedHost): NetworkInterface | undefined {
  return machine.interfaces.find((link) => link.name === machine.interfaceName);
}

export function isPodInterface(name: string): boolean {
  return /^(cilium_|lxc[\da-f_]{2}|veth)/.test(name) && !name.startsWith("lxcbr");
}
