import { nameList } from "../../lib/lists";
import { type Path, valueAt } from "../../lib/merge";
import { describePlace, type Origins } from "../nodes/origin";
import { GPU_MODE_LABEL, HOSTNAME_LABEL } from "../gpu-modes";
import { namesNode } from "../nodes/time";
import { CONTROL_PLANE_ROLE, HAMI_PLUGIN_LABEL, NVIDIA_PLUGIN_LABEL } from "../placement";
import { problem, type Problem } from "../problems";
import type { Draft } from "../schema";
import { isLeaving } from "../topology";
import { type DraftNode, entries, repeats } from "./rule";

/** From what was written, because a name with capitals is malformed and may still be another node's. */
export function* nodeNamesAreUnique(stack: Draft, asWritten: unknown, origins: Origins): Iterable<Problem> {
  const names = entries(stack.nodes).flatMap(([index]) => {
    const name = valueAt(asWritten, ["nodes", index, "name"]);
    return typeof name === "string" ? [{ index, name }] : [];
  });
  for (const [later, earlier] of repeats(names, ({ name }) => name.toLowerCase())) {
    const how = later.name === earlier.name ? "" : " but for letter case, which Kubernetes drops";
    const message = `${describePlace(origins, ["nodes", earlier.index])} has the same name${how}, so both would be one Node. Rename one.`;
    yield problem(["nodes", later.index, "name"], later.name, message);
  }
}

function listed(nodes: readonly DraftNode[]): string {
  return nameList(nodes.map((node) => node.name ?? "?"));
}

/** CoreDNS tolerates these two and no other. */
function repelsDns(node: DraftNode): boolean {
  return entries(node.taints).some(
    ([, { key, effect }]) =>
      key && effect && effect !== "PreferNoSchedule" && ![CONTROL_PLANE_ROLE, "CriticalAddonsOnly"].includes(key),
  );
}

export function* controlPlanesKeepQuorum(stack: Draft, _: unknown, origins: Origins): Iterable<Problem> {
  if (!stack.nodes?.every((node) => node?.role && node.state)) return;
  const all = entries(stack.nodes).flatMap(([, node]) => (node.role === "control-plane" ? [node] : []));
  const leaving = all.filter((node) => node.state === "absent");
  const staying = all.filter((node) => !isLeaving(node));
  const lastListed = stack.nodes.findLastIndex((node) => node?.role === "control-plane");
  const inGroup = origins.get(lastListed)?.group.path;
  const place = inGroup ?? [origins.has(0) ? "nodeGroups" : "nodes"];
  const refuse = (message: string): Problem => problem(place, undefined, message);

  if (stack.nodes.length === 0) {
    yield refuse("missing, so there is no control plane. List the machines here or in nodeGroups.");
  } else if (!staying.some((node) => node.state === "present")) {
    yield refuse("there is no control plane that is present. Give 1, 3 or 5 nodes `role: control-plane`.");
  } else if (leaving.length > 1) {
    const found = `${leaving.length} control planes are absent (${listed(leaving)}).`;
    yield refuse(`${found} etcd stays safe only if they leave one at a time. Remove one per \`pulumi up\`.`);
  } else if (all.length % 2 === 0 && staying.length % 2 === 0) {
    const found = `${all.length} control planes is an even number (${listed(all)}).`;
    yield refuse(
      `${found} etcd would survive no more failures than with ${all.length - 1}. Add one, or give one \`state: absent\`. The entry of a control plane that has left may stay until its successor is listed.`,
    );
  }
  if (staying.length > 0 && staying.every(repelsDns)) {
    const why = "CoreDNS must run on one before any worker joins, and does not tolerate it.";
    yield refuse(
      `every control plane has a taint of the site's own. ${why} Leave one without, or use PreferNoSchedule.`,
    );
  }
}

const SWITCHED = "gpuplane moves this label to keep two GPU device plugins off one node. Remove it, and set gpu.mode.";
const RESERVED_LABELS = new Map([
  [HAMI_PLUGIN_LABEL.key, SWITCHED],
  [NVIDIA_PLUGIN_LABEL.key, SWITCHED],
  [GPU_MODE_LABEL, SWITCHED],
  [CONTROL_PLANE_ROLE, "kubeadm sets this label from the node's role. Remove it."],
  [HOSTNAME_LABEL, "the kubelet sets this label from the node's name. Remove it."],
]);

export function* labelsAndTaintsAreTheSites(stack: Draft): Iterable<Problem> {
  for (const [index, node] of entries(stack.nodes)) {
    for (const [key, value] of Object.entries(node.labels ?? {})) {
      const reason = RESERVED_LABELS.get(key);
      if (reason) yield problem(["nodes", index, "labels", key], value, reason);
    }
    if (node.role === "worker" && node.schedulable === false) {
      const message = "this key is for control planes. To keep pods off a worker, give it a taint.";
      yield problem(["nodes", index, "schedulable"], false, message);
    }
    const twice = repeats(entries(node.taints), ([, { key, effect }]) => key && effect && `${key}:${effect}`);
    for (const [[position, taint], [earlier]] of twice) {
      const message = `taints[${earlier}] has the same key and effect, and a Node takes each pair once. Keep one.`;
      yield problem(["nodes", index, "taints", position, "key"], taint.key, message);
    }
  }
}

const PERMISSIONS = [
  ["cluster", "drainGpuJobs"],
  ["cluster", "drainBarePods"],
  ["gpu", "switchWithRunningPods"],
];

export function* namedNodesExist(stack: Draft): Iterable<Problem> {
  if (!stack.nodes?.every((node) => node?.name)) return;
  const nodes = entries(stack.nodes).map(([, node]) => node);
  const mentions: [Path, string | undefined][] = [
    ...entries(stack.checks?.waive).map(([index, id]): [Path, string | undefined] => [
      ["checks", "waive", index],
      id.split(":")[1],
    ]),
    ...PERMISSIONS.flatMap((path) => {
      const given = valueAt(stack, path);
      return Array.isArray(given)
        ? given.map((name: string | undefined, index): [Path, string | undefined] => [[...path, index], name])
        : [];
    }),
    ...entries(stack.networkOperator?.secondaryNetworks).flatMap(([network, each]) =>
      entries(each.nodes).map(([index, name]): [Path, string] => [
        ["networkOperator", "secondaryNetworks", network, "nodes", index],
        name,
      ]),
    ),
  ];
  const [names, all] = [new Set(nodes.map((node) => node.name)), listed(nodes)];
  for (const [path, name] of mentions) {
    if (name === undefined || names.has(name)) continue;
    yield problem(path, valueAt(stack, path), `there is no node ${name}. The nodes are ${all}.`);
  }
  for (const [index, server] of entries(stack.network?.ntpServers)) {
    const meant = nodes.filter((node) => namesNode(server, node, stack.network?.extraHosts));
    if (meant.length === 0 || !meant.every(isLeaving)) continue;
    const message = `${listed(meant)} is leaving the cluster, and will serve no time. Name another server.`;
    yield problem(["network", "ntpServers", index], server, message);
  }
}
