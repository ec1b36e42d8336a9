import { NAMESPACES } from "./namespaces";

export const CA_ISSUER = "internal-ca";

/** Holds the intermediate and its key. A ClusterIssuer reads Secrets only from cert-manager's own namespace. */
export const CA_SECRET = { name: "gpuplane-intermediate-ca", namespace: NAMESPACES.certManager } as const;

/** Marks the Secret as ours; one without it is never overwritten. */
export const MANAGED_BY = { key: "app.kubernetes.io/managed-by", value: "gpuplane" } as const;
