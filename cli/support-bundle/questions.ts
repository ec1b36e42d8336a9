import { INFRASTRUCTURE_NAMESPACES } from "../../config/layers";
import type { SiteNode } from "../../config/site";
import { isControlPlane } from "../../config/topology";
import { POD_RESOLV_CONF } from "../../hosts/files/os";
import { quote } from "../../hosts/ssh/shell";
import { kube } from "../diagnosis/access/hosts";
import { CUSTOM_KINDS } from "../diagnosis/observe/cluster";

function commands(...lines: string[]): string {
  return `show_commands ${lines.map(quote).join(" ")}`;
}

/** By the name of the file that the answer goes to. */
export function hostQuestions(node: SiteNode): Record<string, string> {
  return {
    "system.txt": commands(
      ...["date", "uname -a", "cat /etc/os-release", "uptime", "free -m", "df -lh", "df -li", "swapon --show"],
      ...["stat -fc %T /sys/fs/cgroup", "getenforce", "timedatectl", "systemctl --failed --no-pager", "lsmod"],
      "systemctl show --property Id,ActiveState,SubState,NRestarts,ActiveEnterTimestamp containerd kubelet",
    ),
    "network.txt": commands("ip address", "ip route", "ip neigh", "ss -ltnu", "iptables -S", "ls -l /etc/cni/net.d"),
    "containers.txt": commands(
      "containerd --version",
      "kubelet --version",
      "crictl pods",
      "crictl ps --all",
      "crictl images",
    ),
    "settings.txt": [
      `show_files /etc/hosts /etc/resolv.conf ${POD_RESOLV_CONF} /etc/containerd/config.toml /etc/containerd/conf.d/*.toml`,
      "show_files /var/lib/kubelet/config.yaml /etc/gpuplane/kubelet.conf.d/* /var/lib/gpuplane/records/*",
      "registry_settings",
    ].join("\n"),
    "certificates.txt":
      'certificate_expiries | while read -r name end; do echo "$name $(date -u -d "@$end" +%FT%TZ)"; done',
    "kubelet.log": "journal --unit kubelet",
    "containerd.log": "journal --unit containerd",
    "kernel.log": "journal --dmesg",
    "gpuplane.log": "show_files /var/log/gpuplane/*.log",
    "pods.log": `pod_logs ${INFRASTRUCTURE_NAMESPACES.join(" ")}`,
    ...(node.gpu && {
      "gpu.txt": `${commands("cat /proc/driver/nvidia/version", "nvidia-smi", "nvidia-smi topo -m", "ls -l /usr/local/vgpu")}\njournal --unit 'nvidia-*'`,
    }),
    ...(node.rdma && { "rdma.txt": commands("rdma link", "ls -l /sys/class/infiniband /dev/infiniband") }),
    ...(isControlPlane(node) && {
      "static-pods.txt":
        "show_files /etc/kubernetes/manifests/{etcd,kube-apiserver,kube-controller-manager,kube-scheduler,kube-vip}.yaml",
      "etcd.txt": "etcd_members; etcdctl endpoint status --write-out table; etcdctl alarm list",
      "readyz.txt": "KUBE_TIMEOUT=10s kube get --raw '/readyz?verbose'",
    }),
  };
}

const KINDS = [
  ...["nodes", "namespaces", "pods", "events", "services", "endpointslices", "leases", "deployments", "daemonsets"],
  ...["statefulsets", "persistentvolumeclaims", "storageclasses", "runtimeclasses", "mutatingwebhookconfigurations"],
  ...Object.values(CUSTOM_KINDS),
];

/** Of Secrets and ConfigMaps, only the Corefile and the labels of Helm's records are read. */
export const CLUSTER_QUESTIONS: Readonly<Record<string, string>> = {
  ...Object.fromEntries(KINDS.map((kind) => [`${kind.replace(/\..*/, "")}.yaml`, kube("get", kind, "-A", "-ojson")])),
  "corefile.txt": kube("get", "configmap/coredns", "-n", "kube-system", "-ojsonpath={.data.Corefile}"),
  "helm-releases.txt": kube("get", "secrets", "-A", "--selector=owner=helm", "--label-columns=name,version,status"),
};
