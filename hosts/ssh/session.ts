import pLimit from "p-limit";
import type { Secrets } from "../../config/secrets";
import type { Site, SiteNode } from "../../config/site";
import type { Finding } from "../../lib/finding";
import type { HostAccess } from "./access";
import { asRoot } from "./as-root";
import { tunnel, withBastion } from "./bastion";
import { connect, type Connection } from "./connection";
import { credentialsFrom } from "./credentials";
import { execute, scriptOutput, STARTED, type Streams } from "./execute";
import { ReachFailure } from "./failure";
import { trustFor } from "./host-keys";

/** The host enforces the limit itself. Ours is for a login that hangs before it gets that far. */
const GRACE_SECONDS = 20;

/** Well within a shell's usual 1,024 open files, and few enough that no login times out behind the others' handshakes. */
const inTurn = pLimit(64);

export type RunResult =
  | { readonly ok: true; readonly access: HostAccess; readonly stdout: string; readonly sentAt: number }
  | { readonly ok: false; readonly finding: Finding };

/** Runs a script as root in one round trip, the way that a step would. A status other than 0 is a finding. */
export async function runAsRoot(
  site: Pick<Site, "ssh">,
  node: Pick<SiteNode, "name" | "ssh">,
  secrets: Secrets,
  script: string,
  timeoutSeconds: number,
  streams: Streams = {},
): Promise<RunResult> {
  const { user, address, port } = node.ssh;
  const elevation = { user, sudoPassword: secrets.sudoPassword, timeoutSeconds };
  // LC_ALL is set ahead of sudo as well, so that its complaints can be told apart.
  const stdin = `export LC_ALL=C\n${asRoot(`printf '\\n%s\\n' '${STARTED}'\n${script}\n`, elevation)}`;
  try {
    const credentials = await credentialsFrom(secrets);
    const run = async (bastion: Connection | undefined): Promise<RunResult> => {
      const { client, endpoint } = await connect({
        endpoint: node.ssh,
        who: `${address}:${port}`,
        trust: trustFor(site, node.ssh, node.name),
        credentials,
        tunnel: bastion && (() => tunnel(bastion, node.ssh)),
      });
      const sentAt = Date.now();
      const outcome = await execute(client, stdin, timeoutSeconds + GRACE_SECONDS, streams).catch((error: unknown) => {
        client.destroy();
        throw error;
      });
      if (typeof outcome.status === "number") client.end();
      else client.destroy();
      const stdout = scriptOutput(outcome, { user, secrets, timeoutSeconds });
      if (stdout instanceof ReachFailure) throw stdout;
      return { ok: true, access: { target: endpoint, ...(bastion && { bastion: bastion.endpoint }) }, stdout, sentAt };
    };
    return await withBastion(site, credentials, (bastion) => inTurn(() => run(bastion)));
  } catch (error) {
    if (error instanceof ReachFailure) return { ok: false, finding: error.toFinding(node.name) };
    throw error;
  }
}
