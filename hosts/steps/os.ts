import { oncePer } from "../../config/once";
import type { Site, SiteNode } from "../../config/site";
import { MELLANOX } from "../../config/topology";
import {
  APPARMOR_RESTRICTION,
  hostsBlock,
  kernelModules,
  limits,
  osFiles,
  POD_RESOLV_CONF,
  sysctls,
} from "../files/os";
import { selinuxParameters } from "../files/selinux";
import { OS_SOURCES, RECORDING } from "./sources";
import type { Step } from "./step";

/** One for all hosts, since it lists them all. */
export const namesStep = oncePer((site: Site): Step => ({
  name: "names",
  sources: [...RECORDING, "host/names"],
  changesHost: true,
  timeoutSeconds: 420,
  parameters: {},
  bulk: { parameters: { HOSTS_BLOCK: hostsBlock(site) } },
}));

export function osStep(site: Site, node: SiteNode): Step {
  return {
    name: "os",
    sources: [...RECORDING, ...OS_SOURCES, "os/names", "os/kernel", "os/time", "host/os"],
    changesHost: true,
    timeoutSeconds: 900,
    files: osFiles(site, node),
    notes: {
      "restart.time-sync": site.network.ntpServers.map((server) => `${server} prefer`).join(" ") || "-",
      [`newPods.${APPARMOR_RESTRICTION}`]:
        sysctls(site).find(([name]) => name.endsWith(APPARMOR_RESTRICTION))?.[1] ?? "-",
    },
    parameters: {
      NODE_NAME: node.name,
      POD_RESOLV_CONF,
      MIRROR_CA: site.mirror.caCertificate ?? "",
      NTP_SERVERS: site.network.ntpServers,
      FIREWALL: site.os.firewall,
      SELINUX_MODE: site.os.selinux,
      ...selinuxParameters(site, node),
      HOLD_PACKAGES: site.os.holdPackages,
      HAS_GPU: node.gpu !== undefined,
      HAS_RDMA: node.rdma !== undefined,
      // A ConnectX gets its driver later, from the Network Operator.
      RDMA_VENDOR: site.rdma.enabled && node.rdma && node.rdma.vendor !== MELLANOX ? node.rdma.vendor : "",
      USEFUL_TOOLS: ["conntrack", "socat", "ethtool", "iptables"],
      MODULES: kernelModules(node),
      SYSCTLS: sysctls(site).map(([name, value]) => `${name}=${value}`),
      LIMITS: limits(site).map(([name, floor]) => `${name}>=${floor}`),
    },
  };
}
