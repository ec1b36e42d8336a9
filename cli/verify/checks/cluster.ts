import { controlPlanes } from "../../../config/topology";
import { few } from "../../../lib/lists";
import { layerStates } from "../../diagnosis/causes";
import { vipTrouble } from "../../diagnosis/causes/control-plane";
import { WATCHED } from "../../diagnosis/causes/layers";
import type { Cause } from "../../diagnosis/causes/problem";
import { named } from "../../diagnosis/observe/objects";
import { etcdMembers, hostOf, isReady, type Snapshot, vipHolder } from "../../diagnosis/observe/snapshot";
import { type Check, failed, NO_API, type Outcome, passed, skipped } from "../check";

export function judgeNodes(snapshot: Snapshot): Outcome {
  const { site, cluster } = snapshot;
  if (!cluster) return failed("no API server answers");
  const faults = site.nodes.flatMap(({ name }) => {
    const host = hostOf(snapshot, name);
    const version = named(cluster.nodes, name)?.status?.nodeInfo?.kubeletVersion;
    // A Node stays Ready for most of a minute after its kubelet has stopped.
    const down = [
      ...(host?.stopped.map(({ service }) => service) ?? []),
      ...(host?.controlPlane?.down.flatMap((pod) => (/^(etcd|kube-vip)$/.test(pod.name) ? [] : [pod.name])) ?? []),
    ];
    if (!isReady(snapshot, name)) return [{ name, text: "is not Ready" }];
    if (down.length > 0) return [{ name, text: `does not run ${down.join(", ")}` }];
    if (host?.controlPlane?.apiError) return [{ name, text: "has an API server that is not ready" }];
    return version === site.versions.kubernetes
      ? []
      : [{ name, text: `runs ${version ?? "?"}, not ${site.versions.kubernetes}` }];
  });
  if (faults.length > 0) {
    const nodes = faults.map(({ name }) => name);
    return failed(
      few(
        faults.map(({ name, text }) => `${name} ${text}`),
        "; ",
      ),
      "Run `pulumi up`.",
      nodes,
    );
  }
  const offline = site.offlineNodes.length > 0 ? `; ${few(site.offlineNodes.map(({ name }) => name))} is offline` : "";
  return passed(`${site.nodes.length} Ready at ${site.versions.kubernetes}${offline}`);
}

export function judgeEtcd(snapshot: Snapshot): Outcome {
  const planes = snapshot.hosts.flatMap(({ controlPlane }) => controlPlane ?? []);
  if (planes.length === 0) return skipped("no control plane answers over SSH");
  const members = etcdMembers(snapshot);
  const wanted = controlPlanes(snapshot.site).map(({ name }) => name);
  const bad = [...new Set([...wanted, ...members.map(({ name }) => name)])].filter(
    (name) => !members.some((member) => member.name === name && member.healthy),
  );
  const alarms = planes.find(({ etcdAlarms }) => etcdAlarms)?.etcdAlarms;
  if (alarms) return failed(`etcd has raised an alarm: ${alarms}`);
  return bad.length > 0
    ? failed(`no healthy member on ${bad.join(", ")}`, undefined, bad)
    : passed(`${members.length} healthy members`);
}

export function judgeVip(snapshot: Snapshot): Outcome {
  if (!snapshot.cluster) return NO_API;
  const trouble = vipTrouble(snapshot);
  if (trouble) return failed(trouble.found, trouble.remedy);
  const without = snapshot.hosts
    .filter(({ controlPlane }) => controlPlane?.down.some(({ name }) => name === "kube-vip"))
    .map(({ node }) => node.name);
  if (without.length > 0) return failed(`kube-vip does not run on ${without.join(", ")}`, undefined, without);
  const unseen = controlPlanes(snapshot.site).flatMap(({ name }) => (hostOf(snapshot, name) ? [] : [name]));
  if (unseen.length > 0) return { ...skipped(`${unseen.join(", ")} does not answer over SSH`), nodes: unseen };
  return passed(`${vipHolder(snapshot) ?? ""} holds the lease, and it alone has ${snapshot.site.cluster.apiAddress}`);
}

function judgeLayers(snapshot: Snapshot, causes: readonly Cause[]): Outcome {
  if (!snapshot.cluster) return NO_API;
  const layers = layerStates(snapshot, causes);
  const failing = layers.filter(({ state }) => state !== "ok").map(({ name }) => name);
  return failing.length > 0 ? failed(`failing: ${failing.join(", ")}`) : passed(`all ${layers.length} are ready`);
}

export const CLUSTER_CHECKS: readonly Check[] = [
  {
    id: "nodes",
    suspects: ["machine", "kubelet", "containerd", "node", "kube-apiserver", "controllers", "pod-network", "api"],
    run: ({ snapshot }) => judgeNodes(snapshot),
  },
  { id: "etcd", suspects: ["quorum", "etcd", "machine"], run: ({ snapshot }) => judgeEtcd(snapshot) },
  { id: "vip-lease", suspects: ["vip", "kube-vip", "machine", "ssh"], run: ({ snapshot }) => judgeVip(snapshot) },
  {
    id: "layers",
    suspects: WATCHED.flatMap(({ subjects }) => subjects),
    run: ({ snapshot, causes }) => judgeLayers(snapshot, causes),
  },
];
