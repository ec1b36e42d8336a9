// A person is a ServiceAccount. Unlike a client certificate, its tokens end when it is deleted.
import { USERS_NAMESPACE } from "../../config/apps/names";
import type { TeamSettings } from "../../config/apps/schema/team";
import type { KubernetesObject } from "../object";

const RBAC = "rbac.authorization.k8s.io";
const TEAM_ROLE = "gpuplane-team";

export function userAccount(name: string): KubernetesObject {
  return { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace: USERS_NAMESPACE } };
}

/** Also for nobody: Pulumi updates early, and deletes only once all else has succeeded. */
function binding(metadata: KubernetesObject["metadata"], role: string, users: readonly string[]): KubernetesObject {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: metadata.namespace ? "RoleBinding" : "ClusterRoleBinding",
    metadata,
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: role },
    subjects: [...new Set(users)].sort().map((name) => ({ kind: "ServiceAccount", name, namespace: USERS_NAMESPACE })),
  };
}

export function adminsBinding(admins: readonly string[]): KubernetesObject {
  return binding({ name: "gpuplane-admins" }, "cluster-admin", admins);
}

/** What Kubernetes' own role `edit` lacks. Neither lets its holder change a role, a quota or the namespace. */
export function teamRole(): KubernetesObject {
  const verbs = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];
  return {
    apiVersion: `${RBAC}/v1`,
    kind: "ClusterRole",
    metadata: { name: TEAM_ROLE },
    rules: [
      { apiGroups: ["gateway.networking.k8s.io"], resources: ["httproutes", "grpcroutes", "listenersets"], verbs },
      { apiGroups: ["cert-manager.io"], resources: ["certificates"], verbs },
    ],
  };
}

export function memberBindings({ name: namespace, members }: TeamSettings): KubernetesObject[] {
  return [
    binding({ name: "gpuplane-edit", namespace }, "edit", members),
    binding({ name: TEAM_ROLE, namespace }, TEAM_ROLE, members),
  ];
}
