// What the survey asks about. The checks read the same lists.

export const REQUIRED_TOOLS = [
  ...[
    "awk",
    "base64",
    "bash",
    "cmp",
    "curl",
    "find",
    "flock",
    "grep",
    "gzip",
    "ip",
    "journalctl",
    "losetup",
    "modprobe",
    "mount",
  ],
  ...["openssl", "sed", "sha256sum", "ss", "swapoff", "systemctl", "tar", "timeout"],
];

export const KUBERNETES_MODULES = ["overlay", "br_netfilter"];
export const RDMA_MODULES = ["ib_uverbs", "ib_umad", "rdma_ucm"];

const SYSCTL_MODULES: readonly (readonly [name: RegExp, module: string])[] = [
  [/^net\.(netfilter\.)?nf_conntrack/, "nf_conntrack"],
  [/^net\.ipv4\.vs\./, "ip_vs"],
  [/^net\.bridge\./, "br_netfilter"],
  [/^net\.sctp\./, "sctp"],
  [/^net\.rdma_ucm\./, "rdma_ucm"],
  [/^net\.mpls\./, "mpls_router"],
  [/^sunrpc\./, "sunrpc"],
  [/^fs\.nfs\.(nlm|nsm)_/, "lockd"],
  [/^fs\.nfs\./, "nfs"],
  [/^fs\.xfs\./, "xfs"],
  [/^fs\.fuse\./, "fuse"],
];

/** The module without which a kernel lacks this sysctl. */
export function moduleOfSysctl(name: string): string | undefined {
  return SYSCTL_MODULES.find(([pattern]) => pattern.test(name))?.[1];
}

/** By PCI vendor id. */
export const RDMA_DRIVERS: Readonly<Record<string, string>> = {
  "14e4": "bnxt_re",
  "15b3": "mlx5_ib",
  "8086": "irdma",
  "1077": "qedr",
};

export const PROGRAM_FOLDERS = ["/usr/local/bin", "/opt/cni/bin"];
export const KUBELET_FOLDER = "/var/lib/kubelet";
export const ETCD_FOLDER = "/var/lib/etcd";

/** The programs that we install too. */
export const OUR_PROGRAMS = ["containerd", "kubelet"] as const;

export interface Rival {
  readonly title: string;
  readonly kind: "kubernetes" | "runtime";
  readonly program: string;
  readonly units: readonly string[];
}

/** Software that cannot share a host with ours. */
export const RIVALS: readonly Rival[] = [
  { title: "k3s", kind: "kubernetes", program: "k3s", units: ["k3s.service", "k3s-agent.service"] },
  { title: "RKE2", kind: "kubernetes", program: "rke2", units: ["rke2-server.service", "rke2-agent.service"] },
  { title: "k0s", kind: "kubernetes", program: "k0s", units: ["k0scontroller.service", "k0sworker.service"] },
  { title: "MicroK8s", kind: "kubernetes", program: "kubelite", units: ["snap.microk8s.daemon-kubelite.service"] },
  { title: "CRI-O", kind: "runtime", program: "crio", units: ["crio.service"] },
  {
    title: "Docker",
    kind: "runtime",
    program: "dockerd",
    units: ["docker.service", "docker.socket", "snap.docker.dockerd.service"],
  },
];

export const FABRIC_MANAGER = "nvidia-fabricmanager.service";
export const FIREWALLD = "firewalld.service";
export const TIMESYNCD = "systemd-timesyncd.service";
/** Each loads the owner's own packet filter at boot. */
export const RULE_LOADERS = ["iptables.service", "nftables.service", "netfilter-persistent.service"];
