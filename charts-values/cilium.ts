import { L2_LEASE, routesNatively, switchAt } from "../config/chart-settings";
import { controlPlaneMembers, controlPlaneTolerations } from "../config/placement";
import type { Site } from "../config/site";
import { API_PORT } from "../config/topology";
import type { Values } from ".";
import { withOverrides } from "./overrides";

export function ciliumValues(site: Site): Values {
  const tolerations = controlPlaneTolerations(site);
  const own = site.cilium.values;
  // A Gateway runs in the layer 7 proxy.
  const gatewayApi =
    switchAt(own, "gatewayAPI.enabled") ?? (site.gatewayApi.enabled && switchAt(own, "l7Proxy") !== false);
  const ours = {
    // There is no kube-proxy, so agents cannot find the API by its Service. The VIP outlives any one control plane.
    kubeProxyReplacement: true,
    k8sServiceHost: site.cluster.apiAddress,
    k8sServicePort: API_PORT,
    // Cilium's own pool is all of 10.0.0.0/8, whatever the site uses there. This takes each Node's range instead.
    ipam: { mode: "kubernetes" },
    // The nodes share a layer 2 network, so pod traffic needs no tunnel.
    routingMode: "native",
    autoDirectNodeRoutes: routesNatively(own),
    ipv4NativeRoutingCIDR: site.cluster.podCidr,
    // Exclusive mode renames Multus's config at every start. It is off from the first day, so Multus can come later.
    cni: { exclusive: false },
    // Otherwise Cilium drops the frames of a VLAN that has no address on the host, such as a secondary network's. 0 is all.
    bpf: { vlanBypass: [0] },
    // Overrides the wildcard rp_filter that systemd would apply to each new pod's interface.
    sysctlfix: { enabled: true },
    l2announcements: { enabled: site.l2.enabled, ...L2_LEASE },
    // An agent may have to renew a lease for each announced Service. A limit that followed the pool would restart them all.
    k8sClientRateLimit: { qps: 250, burst: 500 },
    gatewayAPI: {
      enabled: gatewayApi,
      // gRPC needs HTTP/2 from the client, and h2c to the backend.
      enableAlpn: true,
      enableAppProtocol: true,
      // "auto" leaves the class out whenever the renderer does not see its CRD.
      gatewayClass: { create: String(gatewayApi && site.gatewayApi.enabled) },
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
      relay: { enabled: switchAt(own, "hubble.enabled") !== false, rollOutPods: true, tolerations },
      peerService: { clusterDomain: site.cluster.dnsDomain },
      // The default method never renews its certificates, which last a year.
      tls: { auto: { method: "cronJob" } },
    },
    certgen: { tolerations },
  };
  return withOverrides(site, ours, own);
}
