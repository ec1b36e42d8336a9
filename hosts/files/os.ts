import { kubeletOverridesOf } from "../../config/nodes/kubelet";
import type { Site, SiteNode } from "../../config/site";
import { KUBELET_SYSCTLS, plainSysctl } from "../../config/sysctls";
import { hostsFileLine, MELLANOX, staticHosts } from "../../config/topology";
import { KUBERNETES_MODULES, moduleOfSysctl, RDMA_DRIVERS, RDMA_MODULES } from "../survey/machine/wanted";
import { dataMountUnits } from "./data-dir";
import { type HostFile, managedFile } from "./host-file";
import { selinuxFiles } from "./selinux";

export const POD_RESOLV_CONF = "/etc/gpuplane/resolv.conf";
export const APPARMOR_RESTRICTION = "kernel.apparmor_restrict_unprivileged_unconfined";

/** The default of 128 instances runs out under device plugins and log followers. */
const LIMITS: Readonly<Record<string, number>> = {
  "fs.inotify.max_user_instances": 8192,
  "fs.inotify.max_user_watches": 524288,
};

/** The Network Operator's driver then replaces the host's RDMA modules, and cannot while they are in use. */
export function operatorBringsDriver(site: Site, { rdma }: SiteNode): boolean {
  return rdma?.vendor === MELLANOX && site.networkOperator.enabled && site.rdma.connectXDriver.enabled;
}

/** The modules that the site's sysctls come with, but for those that a host may lack. */
export function sysctlModules(site: Site): string[] {
  const names = Object.keys(site.os.sysctls).filter((name) => !name.startsWith("-"));
  return [...new Set(names.flatMap((name) => moduleOfSysctl(plainSysctl(name)) ?? []))];
}

export function kernelModules(node: SiteNode, site: Site): string[] {
  const driver = node.rdma && RDMA_DRIVERS[node.rdma.vendor];
  const isLeftAlone = operatorBringsDriver(site, node) || (node.rdma?.vendor === MELLANOX && !site.rdma.enabled);
  const rdma = node.rdma && !isLeftAlone ? [...RDMA_MODULES, ...(driver ? [driver] : [])] : [];
  return [...new Set([...KUBERNETES_MODULES, ...rdma, ...sysctlModules(site)])];
}

function setsItself(site: Site, name: string): boolean {
  return Object.keys(site.os.sysctls).some((own) => plainSysctl(own) === plainSysctl(name));
}

/** A name that begins with a dash is set only where the kernel has it. */
export function sysctls(site: Site, node: SiteNode): [name: string, value: string][] {
  const ours = Object.entries({
    "net.ipv4.ip_forward": "1",
    "net.bridge.bridge-nf-call-iptables": "1",
    "net.bridge.bridge-nf-call-ip6tables": "1",
    // Ubuntu's 1 stacks a second label on each container, under which its processes may not signal each other.
    [`-${APPARMOR_RESTRICTION}`]: "0",
    ...(kubeletOverridesOf(site, node).protectKernelDefaults === true && KUBELET_SYSCTLS),
  }).filter(([name]) => !setsItself(site, name));
  return [...ours, ...Object.entries(site.os.sysctls)].map(([name, value]) => [
    name,
    value.trim().split(/\s+/).join(" "),
  ]);
}

/** The least values of limits; one that the site sets itself is an ordinary sysctl. */
export function limits(site: Site): [name: string, floor: number][] {
  return Object.entries(LIMITS).filter(([name]) => !setsItself(site, name));
}

export function hostsBlock(site: Site): string {
  return staticHosts(site).map(hostsFileLine).join("\n");
}

export function osFiles(site: Site, node: SiteNode): HostFile[] {
  return [
    { path: "/etc/hostname", content: `${node.name}\n` },
    {
      ...managedFile("/etc/cloud/cloud.cfg.d/99-gpuplane.cfg", ["preserve_hostname: true"]),
      group: "cloud-init",
    },
    managedFile(POD_RESOLV_CONF, [
      ...site.network.dnsServers.map((server) => `nameserver ${server}`),
      "options timeout:2 attempts:2",
    ]),
    managedFile("/etc/modules-load.d/gpuplane.conf", kernelModules(node, site)),
    // After 99-sysctl.conf, which turns forwarding off on openEuler, and before Cilium's 99-zzz file.
    managedFile(
      "/etc/sysctl.d/99-zz-gpuplane.conf",
      sysctls(site, node).map(([name, value]) => `${name} = ${value}`),
    ),
    managedFile(
      "/etc/NetworkManager/conf.d/99-gpuplane.conf",
      ["[keyfile]", "unmanaged-devices+=interface-name:cilium*,interface-name:lxc*"],
      "reload-network-manager",
    ),
    // networkd is not restarted for these two: that could drop the uplink. It reads them at its next start.
    managedFile("/etc/systemd/networkd.conf.d/99-gpuplane.conf", [
      "[Network]",
      "ManageForeignRoutes=no",
      "ManageForeignRoutingPolicyRules=no",
    ]),
    managedFile("/etc/systemd/network/00-gpuplane.network", [
      "[Match]",
      "Name=cilium* lxc*",
      "",
      "[Link]",
      "Unmanaged=yes",
    ]),
    ...selinuxFiles(site, node),
    ...dataMountUnits(node),
  ];
}
