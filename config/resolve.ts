import { layersOn } from "./layers";
import type { Stack } from "./schema";
import type { GatewaySettings, LoadBalancerSettings, Site, SiteNode } from "./site";
import { minorOf } from "./versions";

function byName(a: { name: string }, b: { name: string }): number {
  return a.name < b.name ? -1 : 1;
}

/** Pulumi sorts a mapping's keys and a YAML parser does not; both must give the same files. */
function sorted<T>(mapping: Readonly<Record<string, T>>): Record<string, T> {
  return Object.fromEntries(Object.entries(mapping).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function resolveNode({ hostKey, ssh, ...node }: Stack["nodes"][number], site: Stack["ssh"]): SiteNode {
  const endpoint = { address: node.address, port: ssh.port ?? site.port, user: ssh.user ?? site.user };
  return { ...node, labels: sorted(node.labels), ssh: { ...endpoint, ...(hostKey && { hostKey }) } };
}

function resolveSsh({ user, bastion, knownHostsFile, acceptNewHostKeys }: Stack["ssh"]): Site["ssh"] {
  return {
    ...(bastion && { bastion: { ...bastion, user: bastion.user ?? user } }),
    ...(knownHostsFile && { knownHostsFile }),
    acceptNewHostKeys,
  };
}

function resolvePool(pool: Stack["loadBalancer"]): LoadBalancerSettings | undefined {
  return pool?.start && pool.stop ? { start: pool.start, stop: pool.stop } : undefined;
}

function resolveGateway(gateway: Stack["gateway"]): GatewaySettings | undefined {
  if (!gateway?.address) return undefined;
  const { address, domain, httpRedirect, listenerSets, hostnames } = gateway;
  return { address, domain, httpRedirect, listenerSets, hostnames };
}

/** Fills in the defaults that depend on other keys. */
export function resolveSite(stack: Stack): Site {
  const on = layersOn(stack);
  const nodes = stack.nodes.map((node) => resolveNode(node, stack.ssh)).sort(byName);
  const { kubernetes, crictl = `v${minorOf(kubernetes)}.0` } = stack.versions;
  return {
    cluster: stack.cluster,
    network: { ...stack.network, extraHosts: sorted(stack.network.extraHosts) },
    ssh: resolveSsh(stack.ssh),
    nodes: nodes.filter((node) => node.state === "present"),
    leavingNodes: nodes.filter((node) => node.state === "absent"),
    os: { ...stack.os, sysctls: sorted(stack.os.sysctls) },
    containerd: stack.containerd,
    mirror: { ...stack.mirror, bundlePath: stack.mirror.bundlePath ?? `k8s-offline/${kubernetes}` },
    versions: { ...stack.versions, crictl },
    checks: stack.checks,
    coreDns: stack.coreDns,
    gatewayApi: stack.gatewayApi,
    cilium: stack.cilium,
    ...(on.loadBalancer && { loadBalancer: resolvePool(stack.loadBalancer) }),
    l2: { ...stack.l2, enabled: on.l2 },
    gpu: { ...stack.gpu, enabled: on.gpu },
    networkOperator: { ...stack.networkOperator, enabled: on.networkOperator },
    rdma: { ...stack.rdma, enabled: on.rdma },
    certManager: stack.certManager,
    ...(on.gateway && { gateway: resolveGateway(stack.gateway) }),
  };
}
