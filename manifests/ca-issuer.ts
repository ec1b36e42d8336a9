import { NAMESPACES } from "../config/namespaces";
import type { KubernetesObject } from "./object";

export const CA_ISSUER = "internal-ca";

/** Holds the intermediate and its key. A ClusterIssuer reads Secrets only from cert-manager's own namespace. */
export const CA_SECRET = { name: "gpuplane-intermediate-ca", namespace: NAMESPACES.certManager } as const;

export function caIssuer(): KubernetesObject {
  return {
    apiVersion: "cert-manager.io/v1",
    kind: "ClusterIssuer",
    metadata: { name: CA_ISSUER },
    spec: { ca: { secretName: CA_SECRET.name } },
  };
}
