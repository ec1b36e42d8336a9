import type { Finding } from "../lib/finding";

export const MIRROR_CHECKS = {
  "mirror-unreachable": "The mirror answers this machine",
  "mirror-certificate": "The mirror's certificate is valid for its name and chains to a trusted CA",
  "mirror-login": "`mirror.username` has a password, and the mirror accepts the two",
  "mirror-lock": "The lock file covers the stack file, and the mirror holds what it names",
  "mirror-artifact": "The mirror serves each needed file, with the right SHA-256",
  "mirror-style": "`mirror.style` is the one in which the server answers",
  "mirror-token": "The registries hand out pull tokens",
  "mirror-image": "The mirror has each needed image",
  "registry-access":
    "Each of `registries` has a trusted certificate, takes its password, and sends it to no other host",
  "mirror-platform": "Each binary and image is for the architecture of the nodes that run it",
} as const;

export type MirrorCheck = keyof typeof MIRROR_CHECKS;

export interface MirrorFinding extends Finding {
  readonly id: MirrorCheck;
}

const WHY: Record<MirrorCheck, string> = {
  "mirror-unreachable": "Every binary, chart and image comes from the mirror.",
  "mirror-certificate": "What the mirror serves runs as root, so it is taken only from a verified server.",
  "mirror-artifact": "The run would stop half-way, at the step that needs it.",
  "mirror-login": "Nothing could be downloaded.",
  "mirror-lock": "The lock file is the site's record of which bytes may run as root.",
  "mirror-style": "No image could be pulled.",
  "mirror-token": "containerd asks in the same way, so no image could be pulled.",
  "mirror-image": "Its pods would never start.",
  "registry-access": "Nodes pull from it with these same settings.",
  "mirror-platform": "It would not start on those nodes.",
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

  toFinding(nodes: readonly string[] = [], severity: MirrorFinding["severity"] = "refuse"): MirrorFinding {
    return { id: this.id, severity, nodes, found: this.found, why: WHY[this.id], remedy: this.remedy };
  }
}

/** For `catch`: the mirror's faults become values, and ours stay exceptions. */
export function caught(error: unknown): MirrorError {
  if (error instanceof MirrorError) return error;
  throw error;
}
