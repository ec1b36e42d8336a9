import { onStop, reportReady, requiredEnv, retry, run, start } from "../host/program";
import { Client } from "../kube/client";
import { Controller } from "../kube/controller";
import { seconds } from "../kube/duration";
import { NODE, SECRET, SERVICE } from "../kube/kinds";
import { KubeObject, find, kind } from "../kube/objects";
import { Announcer, announcements } from "./announcer";
import { enabled, setting } from "./config";
import { ENVOY_CONFIG, frontends } from "./gateway/envoy-config";
import { PROXY_ADDRESS, Proxy } from "./gateway/proxy";
import { L2_POLICY } from "./kinds";
import { kubeProxyIsHealthy, startKubeProxy } from "./kube-proxy";
import { deviceWith, internalAddress, masquerade, routePods, routeServices, writeCniConfig } from "./pod-network";

const HEALTH_PORT = 9879;
const SERVICE_CIDR = kind<KubeObject & { spec: { cidrs: string[] } }>("networking.k8s.io/v1", "ServiceCIDR");

/** Cilium's own refusals to start. */
function checkSettings(): void {
  if (setting("routing-mode") === "native" && !setting("ipv4-native-routing-cidr")) {
    throw new Error("native routing with masquerading needs ipv4NativeRoutingCIDR");
  }
  if (setting("routing-mode") !== "native" && enabled("auto-direct-node-routes")) {
    throw new Error("autoDirectNodeRoutes cannot be used with tunnelling");
  }
}

start(async () => {
  checkSettings();
  const name = requiredEnv("NODE_NAME");
  const client = Client.inCluster();
  const { podCidr, address } = await retry(async () => {
    const node = await client.get(NODE, { name });
    const [podCidr, address] = [node?.spec.podCIDR, node && internalAddress(node)];
    if (!podCidr || !address) throw new Error(`node ${name} has no pod CIDR or no internal address yet`);
    return { podCidr, address };
  });
  const device = deviceWith(address);
  const replacesKubeProxy = enabled("kube-proxy-replacement");
  const announces = replacesKubeProxy && enabled("enable-l2-announcements");
  const nativeCidr = setting("routing-mode") === "native" ? setting("ipv4-native-routing-cidr") : undefined;
  // Routes also stand in for the tunnel.
  const reachesOtherNodes = !nativeCidr || enabled("auto-direct-node-routes");

  await Announcer.forgetOldAddresses();
  await run("ip", "route", "replace", "local", PROXY_ADDRESS, "dev", "lo");
  if (replacesKubeProxy) {
    const serviceCidrs = (await retry(() => client.list(SERVICE_CIDR))).flatMap(({ spec }) => spec.cidrs);
    await routeServices(serviceCidrs, device, address);
    await startKubeProxy(name, address);
    await retry(kubeProxyIsHealthy);
  }
  writeCniConfig(podCidr, enabled("cni-exclusive"));

  // Floors under the timings: on a crowded machine shorter ones lose the Lease for no reason.
  const announcer = new Announcer(client, {
    namespace: requiredEnv("POD_NAMESPACE"),
    identity: name,
    leaseSeconds: Math.max(8, Math.ceil(seconds(setting("l2-announcements-lease-duration") || "15s"))),
    renewSeconds: Math.max(5, seconds(setting("l2-announcements-renew-deadline") || "5s")),
    retrySeconds: Math.max(2, seconds(setting("l2-announcements-retry-period") || "2s")),
  });
  onStop(() => announcer.update([], device));

  const controller = new Controller(client);
  const nodes = controller.watch(NODE);
  const services = controller.watch(SERVICE);
  const policies = controller.watch(L2_POLICY);
  const envoyConfigs = controller.watch(ENVOY_CONFIG);
  const secrets = controller.watch(SECRET, { fieldSelector: "type=kubernetes.io/tls" });
  const proxy = new Proxy();
  let routed = "";

  await controller.run(async () => {
    const others = nodes.items.flatMap((node): [string, string][] => {
      const [cidr, via] = [node.spec.podCIDR, internalAddress(node)];
      return reachesOtherNodes && cidr && via && node.metadata.name !== name ? [[cidr, via]] : [];
    });
    if (JSON.stringify(others) !== routed) {
      await routePods(new Map(others));
      await masquerade(podCidr, nativeCidr ? [nativeCidr] : others.map(([cidr]) => cidr));
      routed = JSON.stringify(others);
    }
    reportReady(HEALTH_PORT, "127.0.0.1");

    await proxy.update(frontends(envoyConfigs.items, services.items, secrets.items));
    const self = find(nodes.items, undefined, name);
    await announcer.update(
      self && announces ? announcements(self, device, services.items, policies.items) : [],
      device,
    );
  });
});
