import type { Secrets } from "../../config/secrets";
import type { Finding } from "../../lib/finding";
import { quote } from "./shell";

export const REACH_CHECKS = {
  "ssh-unreachable": "The host, and the bastion if there is one, answers on its SSH port",
  "ssh-host-key": "The host's key is known, unchanged, not revoked, and of a type that the steps can pin",
  "ssh-login": "The private key or ssh-agent is usable, and the host accepts it",
  "ssh-sudo": "The login user can become root",
  "ssh-shell": "The login can run bash with a script on its input",
  "ssh-timeout": "The survey ends in time",
  "ssh-script": "The survey ends without an error",
} as const;

export type ReachCheck = keyof typeof REACH_CHECKS;

const WHY: Record<ReachCheck, string> = {
  "ssh-unreachable": "A host that cannot be asked may be in any state, so nothing can be planned for it.",
  "ssh-host-key": "Whoever holds that key would receive the sudo password and the cluster's credentials.",
  "ssh-login": "Every step runs over SSH.",
  "ssh-sudo": "Every step runs as root.",
  "ssh-shell": "Every step is a script that bash reads from its input.",
  "ssh-timeout": "The host's state is unknown, and a step would hang on it too.",
  "ssh-script": "The host's state is unknown, so nothing can be planned for it.",
};

export class ReachFailure extends Error {
  constructor(
    readonly id: ReachCheck,
    found: string,
    readonly remedy: string,
  ) {
    super(found);
  }

  toFinding(node: string): Finding {
    return {
      id: this.id,
      severity: "refuse",
      nodes: [node],
      found: this.message,
      why: WHY[this.id],
      remedy: this.remedy,
    };
  }
}

/** The end of what a host printed, on one line. A shell that trips over its input may echo the password in it. */
export function excerpt(output: string, secrets: Secrets): string {
  const hidden = Object.values(secrets)
    .flatMap((secret) => (secret ? [quote(secret), secret, ...secret.split(/\r?\n/)] : []))
    .filter((text) => text.trim() !== "");
  return hidden
    .reduce((text, secret) => text.replaceAll(secret, "[secret]"), output)
    .split("\n")
    .map((line) => line.replace(/\p{Cc}/gu, " ").trim())
    .filter((line) => line !== "")
    .slice(-4)
    .join(" | ")
    .slice(-500);
}
