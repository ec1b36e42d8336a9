export interface ClusterObject {
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly generation?: number };
  readonly spec?: { readonly replicas?: number };
  readonly status?: {
    readonly observedGeneration?: number;
    readonly conditions?: readonly { readonly type: string; readonly status: string; readonly message?: string }[];
    readonly state?: string;
    readonly updatedReplicas?: number;
    readonly availableReplicas?: number;
    readonly desiredNumberScheduled?: number;
    readonly updatedNumberScheduled?: number;
    readonly numberAvailable?: number;
    readonly nodeInfo?: { readonly kubeletVersion: string };
  };
}

function condition({ status }: ClusterObject, type: string): string | undefined {
  const found = status?.conditions?.find((candidate) => candidate.type === type);
  if (found?.status === "True") return undefined;
  return found ? `${type} is ${found.status}: ${found.message ?? "no message"}` : `it has no ${type} condition`;
}

function rollout({ metadata, status }: ClusterObject, wanted = 0, updated = 0, available = 0): string | undefined {
  if (status?.observedGeneration !== metadata.generation) return "its controller has not seen the latest change";
  if (updated >= wanted && available >= wanted) return undefined;
  return `${String(Math.min(updated, available))} of ${String(wanted)} pods are up to date and available`;
}

/** Why the object is not ready, or nothing if it is. */
export function whyNotReady(object: ClusterObject): string | undefined {
  const { kind, spec, status } = object;
  switch (kind) {
    case "Deployment":
      return rollout(object, spec?.replicas, status?.updatedReplicas, status?.availableReplicas);
    case "DaemonSet":
      return rollout(object, status?.desiredNumberScheduled, status?.updatedNumberScheduled, status?.numberAvailable);
    case "ClusterPolicy":
    case "NicClusterPolicy":
      return status?.state === "ready" ? undefined : `its state is ${status?.state ?? "not set"}`;
    case "CustomResourceDefinition":
      return condition(object, "Established");
    case "Gateway":
      return condition(object, "Programmed");
    // These have no readiness of their own. The request through the Gateway proves them.
    case "CiliumLoadBalancerIPPool":
    case "CiliumL2AnnouncementPolicy":
      return undefined;
    default:
      return condition(object, "Ready");
  }
}
