import { NAMESPACES } from "./layers";

export const CA_ISSUER = "internal-ca";

/** Holds the intermediate and its key. A ClusterIssuer reads Secrets only from cert-manager's own namespace. */
export const CA_SECRET = { name: "gpuplane-intermediate-ca", namespace: NAMESPACES.certManager } as const;

/** Marks the Secret as ours; one without it is never overwritten. */
export const MANAGED_BY = { key: "app.kubernetes.io/managed-by", value: "gpuplane" } as const;

/** On the Secret: the fingerprints in the trust bundle, with commas. The root that signs comes first. */
export const ROOTS_ANNOTATION = "gpuplane.io/roots";

/** The roots that the stack makes, by number. A supplied root takes the place of `current`. */
export interface RootGenerations {
  readonly current: number;
  readonly next?: number;
  readonly previous?: number;
}

/** The first generation has the name alone. */
export function nameInGeneration(name: string, generation: number): string {
  return generation === 1 ? name : `${name}-${generation}`;
}

export function rootGenerationOf(resourceName: string): number | undefined {
  const match = /^root-ca(?:-([0-9]+))?$/.exec(resourceName);
  return match ? Number(match[1] ?? 1) : undefined;
}
