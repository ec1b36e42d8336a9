// The objects that the stack applies, as the cluster has them.
import { z } from "zod";
import type { Settings } from "../../config/changes/edits";
import { parseJson } from "../../lib/merge";
import { type Report, words } from "./report";

export { APPLIED_LABEL } from "../../manifests/object";

/** On a workspace's StatefulSet: a digest of all that restarts its pods. */
export const POD_LABEL = "gpuplane.io/pod-digest";

/** Holds the settings of the last run that finished. */
export const SETTINGS_SECRET = { name: "gpuplane-settings", namespace: "kube-system" } as const;
export const SETTINGS_FORMAT = 1;

/** By kind. One with a dot in it exists only once its CRD does. */
export const OBJECT_RESOURCES: Readonly<Record<string, string>> = {
  Namespace: "namespaces",
  ConfigMap: "configmaps",
  Secret: "secrets",
  Service: "services",
  ServiceAccount: "serviceaccounts",
  PersistentVolumeClaim: "persistentvolumeclaims",
  PersistentVolume: "persistentvolumes",
  ResourceQuota: "resourcequotas",
  LimitRange: "limitranges",
  RoleBinding: "rolebindings",
  ClusterRole: "clusterroles",
  ClusterRoleBinding: "clusterrolebindings",
  StatefulSet: "statefulsets",
  DaemonSet: "daemonsets",
  StorageClass: "storageclasses",
  ValidatingAdmissionPolicy: "validatingadmissionpolicies",
  ValidatingAdmissionPolicyBinding: "validatingadmissionpolicybindings",
  Gateway: "gateways.gateway.networking.k8s.io",
  HTTPRoute: "httproutes.gateway.networking.k8s.io",
  GRPCRoute: "grpcroutes.gateway.networking.k8s.io",
  Certificate: "certificates.cert-manager.io",
  ClusterIssuer: "clusterissuers.cert-manager.io",
  CiliumLoadBalancerIPPool: "ciliumloadbalancerippools.cilium.io",
  CiliumL2AnnouncementPolicy: "ciliuml2announcementpolicies.cilium.io",
  CiliumNetworkPolicy: "ciliumnetworkpolicies.cilium.io",
  NicClusterPolicy: "nicclusterpolicies.mellanox.com",
  MacvlanNetwork: "macvlannetworks.mellanox.com",
  IPPool: "ippools.nv-ipam.nvidia.com",
};

/** For a resource's type. CoreDNS's ConfigMap, which is only patched, is compared by its content instead. */
export function labelledKind(type: string): string | undefined {
  const kind = /^kubernetes:.*:(?!ConfigMapPatch)(\w+?)(Patch)?$/.exec(type)?.[1] ?? "";
  return Object.hasOwn(OBJECT_RESOURCES, kind) ? kind : undefined;
}

const KINDS = new Map(Object.keys(OBJECT_RESOURCES).map((kind) => [kind.toLowerCase(), kind]));

/** `Service ws-alice/ws-alice`, or `StorageClass /nfs`. */
export function objectId(kind: string, { namespace = "", name }: { namespace?: string; name?: string }): string {
  return `${kind} ${namespace}/${name}`;
}

export interface ObjectFacts {
  /** The labels of every object of those kinds, by `objectId`. */
  readonly objects?: ReadonlyMap<string, Readonly<Partial<Record<string, string>>>>;
  /** The workloads of each Helm release, all as `namespace/name`. */
  readonly releaseWorkloads?: Readonly<Partial<Record<string, readonly string[]>>>;
  /** As a chart asks for them: `group/version` and `group/version/Kind`. */
  readonly apiVersions?: readonly string[];
  readonly appliedSettings?: Settings;
}

/** A row of kubectl's table: the namespace if there is one, `kind.group/name`, and last the labels. */
function parseObject(row: string): [string, Record<string, string>] {
  const fields = words(row);
  const at = fields.findIndex((field) => field.includes("/"));
  const [resource = "", name] = fields[at]?.split("/") ?? [];
  const labels = (fields.at(-1) ?? "").split(",").map((label) => label.split("=") as [string, string]);
  const kind = KINDS.get(resource.replace(/\..*/, "")) ?? resource;
  return [objectId(kind, { namespace: at > 0 ? fields[0] : "", name }), Object.fromEntries(labels)];
}

const settingsRecord = z.object({ format: z.literal(SETTINGS_FORMAT), settings: z.record(z.string(), z.unknown()) });

export function parseObjectFacts(report: Report): ObjectFacts {
  const lines = (label: string): string[] => report.answer(label).split("\n").filter(Boolean);
  const releaseWorkloads: Record<string, string[]> = {};
  for (const [workload = "", release = ""] of lines("workloads").map(words))
    (releaseWorkloads[release] ??= []).push(workload);
  const kinds = report.values("api").map((row) => row.split(" "));
  return {
    objects: new Map(lines("objects").map(parseObject)),
    releaseWorkloads,
    apiVersions: [...new Set(kinds.flatMap(([version = "", kind]) => [version, `${version}/${kind}`]))],
    appliedSettings: settingsRecord.safeParse(parseJson(Buffer.from(report.answer("settings"), "base64"))).data
      ?.settings,
  };
}
