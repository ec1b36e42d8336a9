import { z } from "zod";
import * as is from "./formats";

const ARGUMENT_VALUE = "write one line of text, a number, true or false; or null to take out an argument of ours.";

function argumentsOf(component: string): z.ZodType<Readonly<Record<string, string | null>>> {
  const value = z
    .union([is.text("[^\\x00-\\x1f\\x7f]*", ARGUMENT_VALUE), z.number(), z.boolean(), z.null()], {
      error: ARGUMENT_VALUE,
    })
    .transform((given) => (given === null || given === "" ? null : String(given)));
  return z
    .record(is.text("[a-z][-a-z0-9]*", "write the argument's name without its leading dashes."), value, is.MAPPING)
    .default({})
    .describe(`Arguments of the ${component}, as \`name: value\`, merged over ours.`);
}

const certificateName = z.union([is.host, is.text("\\*(?:\\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)+", "")], {
  error: "write a host name, which may begin with `*.`, or an IPv4 address.",
});

const BATCH = 'write a number of workers from 1, or a share of them such as "25%".';

export const cluster = is
  .section({
    name: is.shortName.default("kubernetes").describe("The cluster's name in kubeconfig files and certificates."),
    apiAddress: is.address.describe("A free address in `network.subnet`, which kube-vip holds for the API server."),
    apiName: is.hostname
      .default("k8s-api")
      .describe("A name for `apiAddress`, on hosts, in pods and in the API's certificate."),
    apiLeaseSeconds: is
      .integer(5, 120)
      .default(5)
      .describe(
        "How long `apiAddress` stays with a control plane that has fallen silent. Raise it where slow machines drop the address.",
      ),
    admins: is
      .list(is.userName)
      .default([])
      .describe(
        "Who may do anything in the cluster, each under a name. `gpuplane kubeconfig --user` issues their credentials.",
      ),
    podCidr: is.cidr.default("10.244.0.0/16").describe("The pods' addresses. Each node takes a /24 of them."),
    serviceCidr: is.cidr.default("10.96.0.0/12").describe("The Services' addresses, from /12 to /28."),
    dnsDomain: is.hostname.default("cluster.local").describe("The domain of Service and pod names."),
    certificateNames: is
      .list(certificateName)
      .default([])
      .describe("More names and addresses for the API's certificate."),
    certificateDays: is
      .integer(7, 3650)
      .default(365)
      .describe("How long the control plane's certificates are valid, from their next renewal on."),
    renewBeforeDays: is
      .integer(1, 3649)
      .default(60)
      .describe("Certificates are renewed when they expire within this many days."),
    apiServerArgs: argumentsOf("API server"),
    controllerManagerArgs: argumentsOf("controller manager"),
    schedulerArgs: argumentsOf("scheduler"),
    maxUnavailable: z
      .union([is.integer(1, 5000), is.text("(?:[1-9][0-9]?|100)%", BATCH)], { error: BATCH })
      .default(1)
      .describe("How many workers a disruptive change may touch at a time, or what share of them."),
    drainTimeoutSeconds: is
      .integer(10, 86400)
      .default(600)
      .describe("How long a drain may wait for pods and their disruption budgets."),
    drainGpuJobs: is.someNodes.describe("The nodes on which a run may end pods that hold GPUs."),
    drainBarePods: is.someNodes.describe("The nodes on which a run may end pods that have no controller."),
    endSessions: is.list(is.shortName).default([]).describe("The workspaces whose running pods a run may end."),
    layerTimeoutSeconds: is
      .integer(10, 86400)
      .default(900)
      .describe("How long a layer may take to pull its images and become ready."),
    adopt: is.flag
      .default(false)
      .describe("Lets `pulumi up` take over the kubeadm cluster that the hosts already run."),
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
      .describe("The mode on hosts that have SELinux. `enforcing` also confines containers."),
    firewall: is
      .oneOf("disable", "keep")
      .default("disable")
      .describe("Whether ufw and firewalld are turned off. With `keep`, opening the ports is up to the site."),
    holdPackages: is.flag
      .default(true)
      .describe(
        "Holds the kernel and NVIDIA packages where a driver depends on them. Off releases gpuplane's own holds.",
      ),
    sysctls: z
      .record(
        is.text("-?[a-z][a-z0-9_]*(?:[./][-\\w]+)+", "write a name such as vm.max_map_count."),
        z
          .union([is.text("[\\w/|-](?:[\\w .,:/%|+=-]*[\\w.,:/%|+=-])?", SYSCTL_VALUE), z.int()], {
            error: SYSCTL_VALUE,
          })
          .transform(String),
        is.MAPPING,
      )
      .default({})
      .describe(
        "More kernel settings for every host, as `name: value`. A `-name` is skipped where the kernel lacks it.",
      ),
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

export const backup = is
  .section({
    enabled: is.flag.default(true).describe("Off removes the timer, and keeps the backups that it made."),
    intervalMinutes: is.integer(1, 10080).default(360).describe("The time from one backup to the next."),
    keep: is.integer(1, 1000).default(12).describe("How many of the timer's backups each control plane keeps."),
  })
  .prefault({})
  .describe("A timer on each control plane that backs up etcd and the PKI to /var/lib/gpuplane/backups.");
