import { isIPv4 } from "node:net";
import { valueAt } from "../../lib/merge";
import type { ClusterProfile } from "./profile";
import type { RouteSettings } from "./schema";
import type { AddonSettings } from "./schema/charts";
import type { WorkspaceSettings } from "./schema/workspace";

export const NFS_DRIVER = "nfs.csi.k8s.io";

export const NFS_RELEASE = { name: "csi-driver-nfs", namespace: "kube-system" } as const;

export const LOCAL_DRIVER = "gpuplane.io/local-path";

export const LOCAL_RELEASE = { name: "local-path-provisioner", namespace: "kube-system" } as const;

/** How the name of a mount's claim begins, where a team's pods may only read it. */
export const READ_ONLY_CLAIM = "gpuplane-ro-";

/** Holds a ServiceAccount for each member and administrator. */
export const USERS_NAMESPACE = "gpuplane-users";
/** On a team's namespace. */
export const TEAM_LABEL = "gpuplane.io/team";
export const WORKSPACE_LABEL = "gpuplane.io/workspace";

/** The prefix keeps a workspace from taking over somebody's object in a shared namespace. */
export function objectName({ name }: Pick<WorkspaceSettings, "name">): string {
  return `ws-${name}`;
}

export function namespaceOf(workspace: Pick<WorkspaceSettings, "name" | "namespace" | "team">): string {
  return workspace.team ?? workspace.namespace ?? objectName(workspace);
}

/** The class and the mode of its claim. */
export function volumeOf(
  { volume }: WorkspaceSettings,
  cluster: ClusterProfile | undefined,
): { storageClass?: string; accessMode: string; isLocal: boolean } {
  const storageClass = volume.storageClass ?? cluster?.storageClass;
  const isLocal = storageClass !== undefined && storageClass === cluster?.localClass;
  return { storageClass, accessMode: volume.accessMode ?? (isLocal ? "ReadWriteOnce" : "ReadWriteMany"), isLocal };
}

/** A stopped workspace keeps its first Service, and with it its address. */
export function servedOrdinals({ replicas }: Pick<WorkspaceSettings, "replicas">): number[] {
  return Array.from({ length: Math.max(replicas, 1) }, (_, ordinal) => ordinal);
}

/** Whether it is on the Gateway's address, and so has no name. */
export function isBare({ hostname = "" }: Pick<RouteSettings, "hostname">): boolean {
  return isIPv4(hostname);
}

export function hostnameOf(route: Pick<RouteSettings, "name" | "hostname">, domain: string): string {
  return route.hostname ?? `${route.name}.${domain}`;
}

export interface ReleaseName {
  readonly name: string;
  readonly namespace: string;
}

export function releaseOf({ name, namespace = name }: Pick<AddonSettings, "name" | "namespace">): ReleaseName {
  return { name, namespace };
}

export const MANIFESTS_SUFFIX = "-manifests";

export function manifestsReleaseOf({ name, namespace = name }: Pick<AddonSettings, "name" | "namespace">): ReleaseName {
  return { name: name + MANIFESTS_SUFFIX, namespace };
}

/** `Secret tokens`, or `Secret other/tokens`. */
export function manifestName(manifest: unknown): string {
  const text = (...path: string[]): string => String(valueAt(manifest, path));
  const namespace = valueAt(manifest, ["metadata", "namespace"]) ? `${text("metadata", "namespace")}/` : "";
  return `${text("kind")} ${namespace}${text("metadata", "name")}`;
}

export function sshServiceName({ name }: WorkspaceSettings, ordinal: number): string {
  return `ssh-${name}-${ordinal}`;
}
