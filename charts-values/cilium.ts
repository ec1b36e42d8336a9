import { controlPlaneMembers, controlPlaneTolerations } from "../config/placement";
import type { Site } from "../config/site";
import { API_PORT } from "../config/topology";
import { mergeChartValues } from "../lib/merge";
import type { Values } from ".";

export function ciliumValues(site: Site): Values {
  const tolerations = controlPlaneTolerations(site);
  const ours = {
    // There is no kube-proxy, so agents cannot find the API by its Service. The VIP outlives any one control plane.
    kubeProxyReplacement: true,
    k8sServiceHost: site.cluster.apiAddress,
    k8sServicePort: API_PORT,
    // Cilium's own pool is all of 10.0.0.0/8, whatever the site uses there. This takes each Node's range instead.
    ipam: { mode: "kubernetes" },
    // The nodes share a layer 2 network, so pod traffic needs no tunnel.
    routingMode: "native",
    autoDirectNodeRoutes: true,
    ipv4NativeRoutingCIDR: site.cluster.podCidr,
    // Exclusive mode renames Multus's config at every start. It is off from the first day, so Multus can come later.
    cni: { exclusive: false },
    // Otherwise Cilium drops the frames of a VLAN that has no address on the host, such as a secondary network's. 0 is all.
    bpf: { vlanBypass: [0] },
    // Overrides the wildcard rp_filter that systemd would apply to each new pod's interface.
    sysctlfix: { enabled: true },
    // With these timings an address moves 3 to 7 seconds after its node fails.
    l2announcements: {
      enabled: site.l2.enabled,
      leaseDuration: "5s",
      leaseRenewDeadline: "2s",
      leaseRetryPeriod: "500ms",
    },
    // An agent may have to renew a lease for each announced Service. A limit that followed the pool would restart them all.
    k8sClientRateLimit: { qps: 250, burst: 500 },
    gatewayAPI: {
      enabled: site.gatewayApi.enabled,
      // gRPC needs HTTP/2 from the client, and h2c to the backend.
      enableAlpn: true,
      enableAppProtocol: true,
      // "auto" leaves the class out whenever the renderer does not see its CRD.
      gatewayClass: { create: String(site.gatewayApi.enabled) },
    },
    // A changed setting restarts nothing without the four rollOut switches.
    rollOutCiliumPods: true,
    envoy: { rollOutPods: true },
    operator: {
      rollOutPods: true,
      // Two cannot share a node, and workers join only after Cilium is ready.
      replicas: Math.min(2, controlPlaneMembers(site).length),
      // No node is Ready until the operator has run.
      tolerations: [...tolerations, { key: "node.kubernetes.io/not-ready", operator: "Exists" }],
    },
    hubble: {
      relay: { enabled: true, rollOutPods: true, tolerations },
      peerService: { clusterDomain: site.cluster.dnsDomain },
      // The default method never renews its certificates, which last a year.
      tls: { auto: { method: "cronJob" } },
    },
    certgen: { tolerations },
  };
  return mergeChartValues(ours, site.cilium.values);
}
