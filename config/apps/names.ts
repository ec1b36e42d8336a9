import type { RouteSettings } from "./schema";
import type { AddonSettings } from "./schema/charts";
import type { WorkspaceSettings } from "./schema/workspace";

export const NFS_DRIVER = "nfs.csi.k8s.io";

export const NFS_RELEASE = { name: "csi-driver-nfs", namespace: "kube-system" } as const;

/** The prefix keeps a workspace from taking over somebody's object in a shared namespace. */
export function objectName({ name }: Pick<WorkspaceSettings, "name">): string {
  return `ws-${name}`;
}

export function namespaceOf(workspace: Pick<WorkspaceSettings, "name" | "namespace">): string {
  return workspace.namespace ?? objectName(workspace);
}

/** A stopped workspace keeps its first Service, and with it its address. */
export function servedOrdinals({ replicas }: Pick<WorkspaceSettings, "replicas">): number[] {
  return Array.from({ length: Math.max(replicas, 1) }, (_, ordinal) => ordinal);
}

export function hostnameOf(route: Pick<RouteSettings, "name" | "hostname">, domain: string): string {
  return route.hostname ?? `${route.name}.${domain}`;
}

export function releaseOf({ name, namespace = name }: AddonSettings): { name: string; namespace: string } {
  return { name, namespace };
}

export function sshServiceName({ name }: WorkspaceSettings, ordinal: number): string {
  return `ssh-${name}-${ordinal}`;
}
