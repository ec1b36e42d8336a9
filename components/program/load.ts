import { existsSync, readFileSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { parseSite } from "../../config/parse";
import { collectSecrets, SECRET_KEYS, type Secrets } from "../../config/secrets";
import { extractSecrets } from "../../config/secure-values";
import type { Site } from "../../config/site";
import { PROJECT, readStackConfig } from "../../config/stack-file";
import { staleLock } from "../../mirror/checks/lock";
import { withLock } from "../../mirror/lock";
import { requireNoSecretSettings, requireOnlySource } from "./only-source";

/** Pulumi hands every top-level value over as text; a section is JSON. */
function decode(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text === "" ? null : text;
  }
}

/** The only place where the program reads its config. */
export function loadStack(): { site: Site; secrets: Secrets } {
  // Pulumi's own parser hides a key that is written twice, and what a number looked like.
  const file = `Pulumi.${pulumi.getStack()}.yaml`;
  const written = existsSync(file) ? readStackConfig(readFileSync(file), file) : undefined;

  const prefix = `${PROJECT}:`;
  const entries = Object.entries(pulumi.runtime.allConfig())
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, value]) => [key.slice(prefix.length), value] as const);
  const settings = entries
    .filter(([key]) => !(key in SECRET_KEYS))
    .map(([key, value]) => [key, decode(value)] as const);
  const values = new Map(entries);
  const { settings: handedOver, secrets } = extractSecrets(written, Object.fromEntries(settings));
  // Before any setting is judged, since a problem shows its value. The SDK has no public way to ask for these.
  requireNoSecretSettings(JSON.parse(process.env.PULUMI_CONFIG_SECRET_KEYS || "[]") as string[], written, handedOver);
  const site = withLock(parseSite(handedOver), file);
  // The command does not serve another project's stack.
  if (pulumi.getProject() === PROJECT) requireOnlySource(file, written, handedOver);
  const stale = staleLock(site);
  if (stale) throw new Error(`Nothing was changed. ${stale.message}`);
  return { site, secrets: { ...collectSecrets((key) => values.get(key)), ...secrets } };
}
