/** A chart's Helm values. They hold no null, because some versions of the Kubernetes provider drop those. */
export type Values = Record<string, unknown>;
