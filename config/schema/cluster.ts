import { z } from "zod";
import * as is from "./formats";

export const cluster = is
  .section({
    name: is.shortName.default("kubernetes").describe("The cluster's name in kubeconfig files and certificates."),
    apiAddress: is.address.describe("A free address in `network.subnet`, which kube-vip holds for the API server."),
    apiName: is.hostname
      .default("k8s-api")
      .describe("A name for `apiAddress`, on hosts, in pods and in the API's certificate."),
    podCidr: is.cidr.default("10.244.0.0/16").describe("The pods' addresses. Each node takes a /24 of them."),
    serviceCidr: is.cidr.default("10.96.0.0/12").describe("The Services' addresses, from /12 to /28."),
    dnsDomain: is.hostname.default("cluster.local").describe("The domain of Service and pod names."),
    workerBatchSize: is
      .integer(1, 5000)
      .default(1)
      .describe("How many workers a disruptive change may touch at a time."),
    layerTimeoutSeconds: is
      .integer(10, 86400)
      .default(900)
      .describe("How long a layer may take to pull its images and become ready."),
    allowDestroy: is.flag.default(false).describe("Lets `pulumi destroy` reset the hosts and erase etcd."),
    ignorePreflightErrors: is
      .list(
        is
          .text("[A-Za-z][-\\w.]*", "write the name of one kubeadm check, such as NumCPU.")
          .refine((name) => name.toLowerCase() !== "all", {
            error:
              "this would also skip the checks that protect a cluster already on the host. Name each check instead.",
          }),
      )
      .default([])
      .describe("kubeadm preflight checks to skip, by name. `all` is refused."),
    kubelet: is.overrides.describe("KubeletConfiguration fields, merged over ours."),
  })
  .describe("The Kubernetes cluster itself.");

export const network = is
  .section({
    subnet: is.cidr.describe("The layer 2 network that holds the nodes and every virtual address."),
    dnsServers: is
      .list(is.address)
      .default([])
      .describe("Up to three. With none, names come from /etc/hosts and CoreDNS's hosts block."),
    ntpServers: is.list(is.host).default([]).describe("Time sources. With none, each host keeps its own."),
    extraHosts: z
      .record(is.hostname, is.address, is.MAPPING)
      .default({})
      .describe("More names for hosts and pods to resolve, as `name: address`."),
  })
  .describe("The network that the machines share.");

const SYSCTL_VALUE = "write a number, or one line of letters, digits, spaces and `_.,:/%|+=-`.";

export const os = is
  .section({
    selinux: is
      .oneOf("permissive", "enforcing")
      .default("permissive")
      .describe("The mode on hosts that have SELinux. HAMi needs `permissive`."),
    firewall: is
      .oneOf("disable", "keep")
      .default("disable")
      .describe("Whether ufw and firewalld are turned off. With `keep`, opening the ports is up to the site."),
    holdPackages: is.flag
      .default(true)
      .describe("Holds the kernel and NVIDIA packages, so that an update cannot break the driver."),
    sysctls: z
      .record(
        is.text("[a-z][a-z0-9_]*(?:[./][-\\w]+)+", "write a name such as vm.max_map_count."),
        z
          .union([is.text("[\\w/|-](?:[\\w .,:/%|+=-]*[\\w.,:/%|+=-])?", SYSCTL_VALUE), z.int()], {
            error: SYSCTL_VALUE,
          })
          .transform(String),
        is.MAPPING,
      )
      .default({})
      .describe("More kernel settings for every host, as `name: value`."),
  })
  .prefault({})
  .describe("The operating system of every host.");

export const containerd = is
  .section({ config: is.overrides.describe("Tables and keys of config.toml, merged over ours.") })
  .prefault({})
  .describe("The container runtime.");

export const checks = is
  .section({
    waive: is
      .list(
        is.text("[a-z][-a-z0-9.]*(?::[-a-z0-9.]+)?", "write a check's id as `gpuplane check` shows it, or `id:node`."),
      )
      .default([])
      .describe("Checks that may fail, each as `id` for all nodes or as `id:node`."),
  })
  .prefault({})
  .describe("The checks that run before any change.");
