export const MIRROR_CHECKS = {
  "mirror-unreachable": "The mirror answers this machine",
  "mirror-certificate": "The mirror's certificate is valid for its name and chains to a trusted CA",
  "mirror-artifact": "SHA256SUMS lists, and the mirror serves, every needed file for each architecture",
  "mirror-token": "The registries hand out anonymous pull tokens",
  "mirror-image": "The registries serve a manifest for each image that the versions determine",
  "mirror-platform": "Each of those images exists for the architecture of the nodes that run it",
} as const;

export type MirrorCheck = keyof typeof MIRROR_CHECKS;

/** Has the shape of the host checks' findings, and is listed with them. */
export interface MirrorFinding {
  readonly id: MirrorCheck;
  readonly severity: "refuse" | "warn";
  readonly nodes: readonly string[];
  readonly found: string;
  readonly why: string;
  readonly remedy: string;
}

const WHY: Record<MirrorCheck, string> = {
  "mirror-unreachable": "Every program, chart and image comes from the mirror.",
  "mirror-certificate": "What the mirror serves runs as root, so it is taken only from a verified server.",
  "mirror-artifact": "The run would stop half-way, at the step that needs it.",
  "mirror-token": "containerd pulls without credentials, so no image could be pulled.",
  "mirror-image": "Its pods would never start.",
  "mirror-platform": "Its pods would never start on those nodes.",
};

export class MirrorError extends Error {
  constructor(
    readonly id: MirrorCheck,
    readonly found: string,
    readonly remedy: string,
    /** The HTTP status, when that is what was wrong. */
    readonly status?: number,
  ) {
    super(`${found} ${remedy}`);
    this.name = "MirrorError";
  }

  toFinding(nodes: readonly string[] = []): MirrorFinding {
    return { id: this.id, severity: "refuse", nodes, found: this.found, why: WHY[this.id], remedy: this.remedy };
  }
}

/** For `catch`: the mirror's faults become values, and ours stay exceptions. */
export function caught(error: unknown): MirrorError {
  if (error instanceof MirrorError) return error;
  throw error;
}
