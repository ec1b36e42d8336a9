import { resolveApps } from "./apps";
import { resolveLayers } from "./layer-settings";
import { resolveMirror } from "./mirror";
import { byName, sortKeys } from "./order";
import type { Stack } from "./schema";
import type { Site, SiteNode } from "./site";
import { isLeaving } from "./topology";
import { minorOf } from "./versions";

function resolveNode({ hostKey, ssh, ...node }: Stack["nodes"][number], site: Stack["ssh"]): SiteNode {
  const endpoint = { address: node.address, port: ssh.port ?? site.port, user: ssh.user ?? site.user };
  return { ...node, labels: sortKeys(node.labels), ssh: { ...endpoint, ...(hostKey && { hostKey }) } };
}

function resolveSsh({ user, bastion, knownHostsFile, acceptNewHostKeys }: Stack["ssh"]): Site["ssh"] {
  return {
    ...(bastion && { bastion: { ...bastion, user: bastion.user ?? user } }),
    ...(knownHostsFile && { knownHostsFile }),
    acceptNewHostKeys,
  };
}

function resolveCluster(
  { workerBatchSize, ...cluster }: Stack["cluster"],
  nodes: readonly SiteNode[],
): Site["cluster"] {
  const batch = cluster.maxUnavailable ?? workerBatchSize ?? 1;
  const workers = nodes.filter((node) => node.role === "worker" && node.state === "present").length;
  const maxUnavailable = typeof batch === "number" ? batch : Math.floor((parseInt(batch, 10) * workers) / 100);
  return { ...cluster, maxUnavailable: Math.max(1, maxUnavailable) };
}

/** Fills in the defaults that depend on other keys. */
export function resolveSite(stack: Stack): Site {
  const nodes = stack.nodes.map((node) => resolveNode(node, stack.ssh)).sort(byName);
  const { kubernetes, crictl = `v${minorOf(kubernetes)}.0` } = stack.versions;
  return {
    cluster: resolveCluster(stack.cluster, nodes),
    network: { ...stack.network, extraHosts: sortKeys(stack.network.extraHosts) },
    ssh: resolveSsh(stack.ssh),
    nodes: nodes.filter((node) => node.state === "present"),
    offlineNodes: nodes.filter((node) => node.state === "offline"),
    leavingNodes: nodes.filter(isLeaving),
    os: { ...stack.os, sysctls: sortKeys(stack.os.sysctls) },
    containerd: stack.containerd,
    mirror: resolveMirror(stack),
    versions: { ...stack.versions, crictl },
    checks: stack.checks,
    backup: stack.backup,
    verify: stack.verify,
    apps: resolveApps(stack),
    ...resolveLayers(stack),
  };
}
