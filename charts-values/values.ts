/** A chart's Helm values. */
export type Values = Record<string, unknown>;
