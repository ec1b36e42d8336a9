import type { Secrets } from "../config/secrets";
import type { Site } from "../config/site";
import { formatFindings } from "./checks";
import { runAsRoot } from "./ssh/session";
import { assignments } from "./ssh/shell";
import { type Attachment, ATTACHMENTS, shellSource } from "./steps/step";
import type { HostFacts } from "./survey/facts";

const DELIVERY_SECONDS = 120;

/** Resolves once the host has the attachments. */
export type UploadScripts = (host: string, attachments: readonly Attachment[]) => Promise<void>;

export function deliveryScript(wanted: readonly Attachment[], missing: readonly Attachment[]): string {
  const parameters = assignments({
    ATTACHMENTS,
    WANTED: wanted.map(({ digest }) => digest),
    DIGESTS: missing.map(({ digest }) => digest),
    TEXTS: missing.map(({ text }) => text),
  });
  return `${parameters}${shellSource(["host/receive"])}receive </dev/null\n`;
}

/**
 * Gathers what all the steps ask for while they are declared, and then visits each host that lacks something, once.
 * Every step waits for the whole round, so none starts when a host cannot be supplied.
 */
export function scriptUploader(site: Site, secrets: Secrets, hosts: readonly HostFacts[]): UploadScripts {
  const parcels = new Map(
    hosts.map(({ node, attachments }) => [
      node.name,
      { node, held: new Set(attachments), wanted: new Map<string, Attachment>() },
    ]),
  );
  let round: Promise<void> | undefined;

  async function deliver(): Promise<void> {
    round = undefined;
    const visits = [...parcels.values()].map(async ({ node, held, wanted }) => {
      const missing = [...wanted.values()].filter(({ digest }) => !held.has(digest));
      if (missing.length === 0) return [];
      const script = deliveryScript([...wanted.values()], missing);
      const result = await runAsRoot(site, node, secrets, script, DELIVERY_SECONDS);
      if (!result.ok) return [result.finding];
      for (const { digest } of missing) held.add(digest);
      return [];
    });
    const failures = (await Promise.all(visits)).flat();
    if (failures.length > 0)
      throw new Error(`No step has run: their code could not be copied.\n${formatFindings(failures)}`);
  }

  return (host, attachments) => {
    for (const each of attachments) parcels.get(host)?.wanted.set(each.digest, each);
    return (round ??= Promise.resolve().then(deliver));
  };
}
