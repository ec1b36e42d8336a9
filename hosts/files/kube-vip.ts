import type { Site } from "../../config/site";
import { API_PORT } from "../../config/topology";
import { kubeVipImage } from "../../mirror/layout";
import { type HostFile, yamlFile } from "./host-file";

export function kubeVipSettingsOf(site: Site): Record<string, string> {
  const lease = site.cluster.apiLeaseSeconds;
  return {
    address: site.cluster.apiAddress,
    port: String(API_PORT),
    vip_arp: "true",
    vip_interface: "@INTERFACE@",
    vip_subnet: "32",
    cp_enable: "true",
    cp_namespace: "kube-system",
    // Cilium announces the Services; two announcers would fight.
    svc_enable: "false",
    vip_leaderelection: "true",
    vip_leasename: "plndr-cp-lock",
    vip_leaseduration: String(lease),
    vip_renewdeadline: String(Math.round(lease * 0.6)),
    vip_retryperiod: String(Math.ceil(lease / 12)),
    prometheus_server: ":2112",
  };
}

/** The membership step copies this to the static pods, with the host's interface and kubeconfig filled in. */
export function kubeVipTemplate(site: Site): HostFile {
  const container = {
    name: "kube-vip",
    image: kubeVipImage(site.versions),
    args: ["manager"],
    env: [
      ...Object.entries(kubeVipSettingsOf(site)).map(([name, value]) => ({ name, value })),
      { name: "vip_nodename", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
    ],
    // With no request it gets the least of a busy processor, misses a renewal, and the address moves.
    resources: { requests: { cpu: "50m" } },
    securityContext: { capabilities: { drop: ["ALL"], add: ["NET_ADMIN", "NET_RAW"] } },
    volumeMounts: [{ name: "kubeconfig", mountPath: "/etc/kubernetes/admin.conf", readOnly: true }],
  };
  return yamlFile("/etc/gpuplane/kube-vip.yaml", [
    {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "kube-vip", namespace: "kube-system" },
      spec: {
        hostNetwork: true,
        priorityClassName: "system-node-critical",
        // kube-vip dials this name, and must reach the local API server before the VIP exists.
        hostAliases: [{ ip: "127.0.0.1", hostnames: ["kubernetes"] }],
        containers: [container],
        volumes: [{ name: "kubeconfig", hostPath: { path: "@KUBECONFIG@", type: "File" } }],
      },
    },
  ]);
}
