import { CA_SECRET } from "../../config/issuer";
import type { Site, SiteNode } from "../../config/site";
import { controlPlanes } from "../../config/topology";
import { addresses } from "../steps/control-plane";
import { ISSUER_KEY_STEP } from "../steps/layers";
import { type Step, withNeeds } from "../steps/step";

function step(name: string, source: string, changesHost: boolean, parameters: Step["parameters"] = {}): Step {
  return { name, sources: withNeeds(`adoption/${source}`), changesHost, parameters, timeoutSeconds: 1800 };
}

export const BACKUP_STEP: Step = step("adoption-backup", "backup", false);
export const SECRETS_KEY_STEP: Step = step("secrets-key", "secrets-key", true);
export const REWRITE_STEP: Step = step("rewrite-secrets", "rewrite-secrets", false);
export const ROOT_KEY_STEP = "adopted-root-key";

export function hostAdoptionStep(node: SiteNode): Step {
  return step("adoption", "host", true, { ROLE: node.role });
}

export function encryptStep(site: Site, node: SiteNode): Step {
  return step("encrypt", "encrypt", true, { ...addresses(site, node), CONTROL_PLANES: controlPlanes(site).length });
}

export function rootKeyStep(secretName: string): Step {
  return {
    ...ISSUER_KEY_STEP,
    name: ROOT_KEY_STEP,
    parameters: { CA_NAMESPACE: CA_SECRET.namespace, CA_SECRET: secretName },
  };
}
