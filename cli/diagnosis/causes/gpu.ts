import { HAMI_PLUGIN_LABEL, NVIDIA_PLUGIN_LABEL } from "../../../config/placement";
import type { Site, SiteNode } from "../../../config/site";
import { gpuModes, gpuNodes, MELLANOX, runsHami } from "../../../config/topology";
import { quantity } from "../../../lib/quantity";
import type { ClusterState } from "../observe/cluster";
import { type Container, hasEnded, named, type Pod, type Policy } from "../observe/objects";
import { hostOf, type Snapshot } from "../observe/snapshot";
import type { Subject } from "./layers";
import { type Problem, REAPPLY, RUN_UP } from "./problem";
import { nodesWith } from "./workloads";

export const GPU_RESOURCE = "nvidia.com/gpu";

export function rdmaResource(site: Site): string {
  return `rdma/${site.rdma.resourceName}`;
}

/** A ConnectX NIC is served only by the Network Operator. */
export function rdmaNodes(site: Site): SiteNode[] {
  const served = ({ rdma }: SiteNode): boolean =>
    rdma !== undefined && (rdma.vendor !== MELLANOX || site.networkOperator.enabled);
  return site.rdma.enabled ? site.nodes.filter(served) : [];
}

export function offered(cluster: ClusterState | undefined, node: string, resource: string): number {
  return quantity(named(cluster?.nodes, node)?.status?.allocatable?.[resource]);
}

function hamiNode(site: Site, name: string): SiteNode | undefined {
  return [...site.nodes, ...site.offlineNodes].find((node) => node.name === name && runsHami(site, node));
}

export function sharesCards(site: Site, node: string): boolean {
  return hamiNode(site, node) !== undefined;
}

export function slicesPerCard(site: Site, node: string): number {
  return hamiNode(site, node)?.gpu?.splitCount ?? 1;
}

/** Cards or slices. A pod's init containers use those of its other containers. */
export function gpusHeld(pods: readonly Pod[]): number {
  const limit = ({ resources }: Container): number => quantity(resources?.limits?.[GPU_RESOURCE]);
  const sum = (counts: readonly number[]): number => counts.reduce((all, each) => all + each, 0);
  const ofPod = ({ spec }: Pod): number =>
    Math.max(sum(spec?.containers.map(limit) ?? []), ...(spec?.initContainers?.map(limit) ?? []));
  return sum(pods.filter((pod) => !hasEnded(pod)).map(ofPod));
}

function policyProblems(site: Site, subject: Subject, kind: string, policy: Policy | undefined): Problem[] {
  if (!policy) return [{ subject, found: `There is no ${kind}`, remedy: REAPPLY, standsAlone: true }];
  if (policy.status?.state === "ready") return [];
  return [
    {
      subject,
      found: `The ${kind} is ${policy.status?.state ?? "without a status"}`,
      remedy: `Read \`kubectl describe ${kind.toLowerCase()}\`, and the operator's log.`,
      alsoAfter: ["device-plugin", "rdma-plugin"],
      through: site.nodes.map(({ name }) => name),
      // It waits for every node, and we know that some are away.
      warning: site.offlineNodes.length > 0,
    },
  ];
}

function gpuNodeProblems(snapshot: Snapshot, cluster: ClusterState, node: string, hasPlugin: boolean): Problem[] {
  const hami = sharesCards(snapshot.site, node);
  const { key, value } = hami ? HAMI_PLUGIN_LABEL : NVIDIA_PLUGIN_LABEL;
  const labels = named(cluster.nodes, node)?.metadata.labels;
  const problems: Problem[] = [];
  if (!hasPlugin) {
    const labelled = labels?.[key] === value;
    problems.push({
      subject: "device-plugin",
      node,
      found: `No GPU device plugin runs here${labelled ? "" : `: the Node lacks the label ${key}=${value}`}`,
      remedy: labelled ? "Read the events of the plugin's DaemonSet." : RUN_UP,
      alsoAfter: hami ? [] : ["gpu-operator"],
    });
  } else if (hami && hostOf(snapshot, node)?.hasLibvgpu === false) {
    const remedy = "Delete the node's hami-device-plugin pod. The new one copies it there.";
    problems.push({ subject: "libvgpu", node, found: "/usr/local/vgpu holds no libvgpu.so", remedy });
  }
  if (hami && gpuModes(snapshot.site).length > 1 && labels?.[NVIDIA_PLUGIN_LABEL.key] === NVIDIA_PLUGIN_LABEL.value) {
    const found = `The Node has the label ${NVIDIA_PLUGIN_LABEL.key}=true, though its mode is hami`;
    problems.push({ subject: "device-plugin", node, found, remedy: RUN_UP });
  }
  return [...problems, ...capacityProblems(snapshot, cluster, node)];
}

/** A plugin marks a card unhealthy after a fault, which lowers only what is allocatable, and omits one that has gone. */
function capacityProblems(snapshot: Snapshot, cluster: ClusterState, node: string): Problem[] {
  const { site } = snapshot;
  const [live, count] = [named(cluster.nodes, node), offered(cluster, node, GPU_RESOURCE)];
  const shares = slicesPerCard(site, node);
  const cards = quantity(live?.metadata.labels?.[`${GPU_RESOURCE}.count`]);
  const expected = Math.max(quantity(live?.status?.capacity?.[GPU_RESOURCE]), site.gpu.canary ? 0 : cards * shares);
  if (count > 0 && count >= expected) return [];
  const offer = count === 0 ? `no ${GPU_RESOURCE}` : `${count} of its ${expected} ${GPU_RESOURCE}`;
  const found = `The Node offers ${offer}`;
  const remedy =
    "Read the log of the node's device plugin pod. It offers a faulted card again only once that pod is deleted.";
  return [{ subject: "gpu-capacity", node, found, remedy }];
}

function rdmaProblems(
  site: Site,
  cluster: ClusterState,
  { name: node, rdma }: SiteNode,
  hasPlugin: boolean,
): Problem[] {
  if (!hasPlugin) {
    const remedy =
      rdma?.vendor === MELLANOX
        ? "The Network Operator serves only nodes with a Mellanox NIC (the label pci-15b3.present). Check `rdma.vendor`."
        : REAPPLY;
    return [{ subject: "rdma-plugin", node, found: "No RDMA device plugin runs here", remedy }];
  }
  if (offered(cluster, node, rdmaResource(site)) > 0) return [];
  const remedy =
    "Check that `rdma link` lists the NIC on the host, and that `rdma.vendor` and `rdma.interfaces` match it.";
  return [{ subject: "rdma-capacity", node, found: `The Node offers no ${rdmaResource(site)}`, remedy }];
}

export function gpuProblems(snapshot: Snapshot, cluster: ClusterState): Problem[] {
  const { site } = snapshot;
  const [gpuPolicy, nicPolicy] = [cluster.gpuPolicies?.[0], cluster.nicPolicies?.[0]];
  const [gpuPlugins, rdmaPlugins] = [nodesWith(cluster, "device-plugin"), nodesWith(cluster, "rdma-plugin")];
  return [
    ...(site.gpu.enabled ? policyProblems(site, "gpu-policy", "ClusterPolicy", gpuPolicy) : []),
    ...(site.gpu.enabled ? gpuNodes(site) : []).flatMap(({ name }) =>
      gpuNodeProblems(snapshot, cluster, name, gpuPlugins.has(name)),
    ),
    ...(site.networkOperator.enabled ? policyProblems(site, "nic-policy", "NicClusterPolicy", nicPolicy) : []),
    ...rdmaNodes(site).flatMap((node) => rdmaProblems(site, cluster, node, rdmaPlugins.has(node.name))),
  ];
}
