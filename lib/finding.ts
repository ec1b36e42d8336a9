/** One thing that a check found. A refusal stops `preview` and `up` before any change. */
export interface Finding {
  /** Stable; a site waives a check by it. */
  readonly id: string;
  readonly severity: "refuse" | "warn";
  /** The nodes concerned; empty for the site as a whole. */
  readonly nodes: readonly string[];
  readonly found: string;
  readonly why: string;
  readonly remedy: string;
  /** Set on a refusal that the site has waived, which is then a warning. */
  readonly waived?: true;
}
