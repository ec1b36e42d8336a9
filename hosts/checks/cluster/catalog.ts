import type { Finding } from "../../../lib/finding";

/** The checks that compare the stack with the cluster that the hosts hold. None that begins with `cluster-` can be waived. */
export const CLUSTER_CHECKS = {
  "cluster-busy": "No earlier step is still at work on a host, and no restore or maintenance is unfinished.",
  "cluster-record-format": "No host holds records from a newer gpuplane.",
  "cluster-foreign": "No host holds another cluster's files or etcd data.",
  "cluster-adoption":
    "A cluster that gpuplane did not build is taken over only when asked, and only where that is safe.",
  "cluster-wiped": "A stack that had a cluster still has a control plane.",
  "cluster-api": "The API answers, or `up` has something to repair that may bring it back.",
  "cluster-etcd": "etcd is healthy enough for an upgrade, and for a control plane to join or leave.",
  "cluster-unlisted": "Every Node and etcd member is in the stack file.",
  "cluster-fixed-setting": "No edit is one that a running cluster cannot take.",
  "cluster-version": "Version changes are ones that `up` can make safely.",
  "cluster-chart-version": "No chart and no Gateway API goes back, or skips a release that upstream requires.",
  "cluster-sweep": "No layer is switched off while its clean-up is aimed at a control plane that is offline or lost.",
  "cluster-upgrade": "No node joins or leaves in a run that upgrades, but for a lost one.",
  "program-downgrade": "containerd, runc and kube-vip do not go back to an older version.",
  "cluster-lost": "A node that is marked lost is dead, and no removed etcd member is listed as present.",
  "cluster-certificates": "No certificate of a node has expired, or is about to.",
  "cluster-encryption": "Every control plane holds the same key for Secrets.",
  "cluster-drain":
    "The run ends no GPU job, no pod without a controller and no workspace without leave, and leaves each pod its network and its room.",
  "cluster-gpu-pods": "No GPU pod runs while the device plugin changes, and none waits for a HAMi that goes.",
  "chart-values": "Each chart renders with its values.",
  "stray-objects": "The cluster holds nothing of gpuplane's that both the stack file and the state lack.",
  "site-names": "Warns of a route or a Certificate with a name that it would not be given today.",
  "changed-defaults": "Warns once of the defaults that differ from 0.1.0's.",
  "cluster-ca": "The cluster's issuer chains to this stack's root, and a supplied CA is usable.",
  "operator-proxy": "No proxy in this machine's environment stands between Pulumi and the API.",
  "cluster-state": "The stack's own state can be read.",
} as const;

export function refusal(
  id: keyof typeof CLUSTER_CHECKS,
  nodes: readonly string[],
  text: Pick<Finding, "found" | "why" | "remedy">,
): Finding {
  return { id, severity: "refuse", nodes, ...text };
}

export function warning(...[id, nodes, text]: Parameters<typeof refusal>): Finding {
  return { ...refusal(id, nodes, text), severity: "warn" };
}
