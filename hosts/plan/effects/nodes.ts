import type { Part } from "../../../config/changes/costs";
import { NVIDIA_TOOLKIT } from "../../../config/changes/fields";
import { NAMESPACES } from "../../../config/layers";
import type { Site, SiteNode, Taint } from "../../../config/site";
import { isControlPlane } from "../../../config/topology";
import { groupBy } from "../../../lib/collections";
import { nodeLabels, nodeTaints, taintText } from "../../node-labels";
import type { Facts, HostFacts, NodeFacts, PodFacts } from "../../survey/facts";
import { changesRuntimeTable } from "../host-settings";
import { memberCost } from "../hosts";
import { liveNode, presentHosts } from "../members";
import { reissuesCertificates } from "../roll";
import { upgradesControlPlane } from "../versions";
import type { Effect } from "./effect";

const LEASE_HOLDERS = ["kube-controller-manager", "kube-scheduler", "kube-vip"];
const STATIC_PODS = ["etcd", "kube-apiserver", ...LEASE_HOLDERS];

function restarts(site: Site, facts: Facts, host: HostFacts): Effect[] {
  const node = host.node.name;
  const reissues = isControlPlane(host.node) && reissuesCertificates(site, facts, host);
  const renewal = reissues ? [...STATIC_PODS, ...(upgradesControlPlane(site, host) ? [] : ["kubelet"])] : [];
  const services = [...new Set([...(memberCost(site, facts, host)?.restarts ?? []), ...renewal])];
  const followers = services.includes("kube-apiserver") ? LEASE_HOLDERS.filter((each) => !services.includes(each)) : [];
  return [
    ...services.map((what): Effect => ({ part: what as Part, verb: "restarts", what, node, pods: [] })),
    // Each exits when it cannot renew its lease.
    ...followers.map((what): Effect => ({ part: "kube-apiserver", verb: "may restart", what, node, pods: [] })),
  ];
}

function drain({ name }: SiteNode, pods: readonly PodFacts[]): Effect {
  return { part: "drain", verb: "drains", what: name, node: name, pods: pods.filter((pod) => !pod.staysOnNode) };
}

/** For good: a toleration with a time limit only puts the end off. */
function tolerates({ tolerations = [] }: PodFacts, taint: Taint): boolean {
  return tolerations.some(
    ({ key, operator, value = "", effect, tolerationSeconds }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === "Exists" || value === (taint.value ?? "")) &&
      tolerationSeconds === undefined,
  );
}

/** A DaemonSet takes its pod off a node that its selector no longer matches. A starting kubelet fails any such pod. */
function evicted(
  site: Site,
  node: SiteNode,
  live: NodeFacts,
  pods: readonly PodFacts[],
  restartsKubelet: boolean,
): PodFacts[] {
  const taints = nodeTaints(site, node).filter(
    (each) => each.effect === "NoExecute" && !live.taints.includes(taintText(each)),
  );
  const dropped = (live.ourLabels ?? []).map((label): [string, undefined] => [label.replace(/=.*/, ""), undefined]);
  const labels: Partial<Record<string, string>> = {
    ...live.labels,
    ...Object.fromEntries(dropped),
    ...nodeLabels(node),
  };
  const isUnselected = ({ nodeSelector = {}, staysOnNode }: PodFacts): boolean =>
    (staysOnNode || restartsKubelet) && Object.entries(nodeSelector).some(([key, value]) => labels[key] !== value);
  return pods.filter((pod) => !pod.isStatic && (isUnselected(pod) || taints.some((taint) => !tolerates(pod, taint))));
}

function ofHost(site: Site, facts: Facts, host: HostFacts, pods: readonly PodFacts[]): Effect[] {
  const { node } = host;
  const [cost, live] = [memberCost(site, facts, host), liveNode(facts, node.name)];
  if (!cost) return [];
  const ending = live ? evicted(site, node, live, pods, cost.restarts.includes("kubelet")) : [];
  const toolkit = `${NAMESPACES.gpuOperator}/${NVIDIA_TOOLKIT}`;
  const toolkits = changesRuntimeTable(site, host) ? pods.filter(({ workload }) => workload === toolkit) : [];
  const effects: (Effect | false)[] = [
    cost.drain && drain(node, pods),
    ending.length > 0 && { part: "eviction", verb: "evicts from", what: node.name, node: node.name, pods: ending },
    toolkits.length > 0 && { part: "containerd", verb: "restarts", what: toolkit, node: node.name, pods: [] },
  ];
  return [...restarts(site, facts, host), ...effects.filter((effect) => effect !== false)];
}

export function nodeEffects(site: Site, facts: Facts, pods: readonly PodFacts[]): Effect[] {
  const byNode = groupBy(pods, (pod) => pod.node);
  const leaving = site.leavingNodes.filter(({ name, state }) => state === "absent" && liveNode(facts, name));
  return [
    ...presentHosts(facts).flatMap((host) => ofHost(site, facts, host, byNode.get(host.node.name) ?? [])),
    ...leaving.map((node) => drain(node, byNode.get(node.name) ?? [])),
  ];
}
