import { sha256 } from "../../mirror/sha256";

export const ATTACHMENTS = "/var/lib/gpuplane/attachments";

/** Shell text that a host keeps under its digest, so that Pulumi's state need not hold it once for each step and host. */
export interface Attachment {
  readonly digest: string;
  readonly text: string;
}

export function attachment(text: string): Attachment {
  return { digest: sha256(text), text };
}

/** Shell text that reads them in, or ends the script unless each is exactly what the step was planned with. */
export function readingIn(attachments: readonly Attachment[]): string {
  return [
    `for part in ${attachments.map(({ digest }) => digest).join(" ")}; do`,
    `  sha256sum --check --status <<<"$part  ${ATTACHMENTS}/$part" && . "${ATTACHMENTS}/$part" && continue`,
    `  echo "This step's code in ${ATTACHMENTS} is missing or damaged. Run pulumi up again." >&2`,
    "  exit 1",
    "done\n",
  ].join("\n");
}
