import type { Secrets } from "../../config/secrets";
import { type CarriedKeys, GATEWAY_CA_KEYS } from "../../hosts/recovery/archive/contents";
import type { LoadedStack } from "../project";
import { stackOutputs } from "../stack-secrets";

type Made = Pick<Secrets, "rootCaCertificate" | "rootCaKey" | "backupKey">;

/** The stack's outputs, or why they cannot be read. */
async function madeByStack({ file, stackName }: LoadedStack): Promise<{ made: Made; failure?: string }> {
  try {
    const outputs = Object.entries(await stackOutputs(file, stackName));
    return { made: Object.fromEntries(outputs.filter(([, value]) => typeof value === "string")) };
  } catch (error) {
    return { made: {}, failure: `\`pulumi stack output\` failed: ${(error as Error).message}` };
  }
}

/** Both, since the output may still be the earlier key. */
export async function backupKeysOf(stack: LoadedStack, secrets: Secrets): Promise<string[]> {
  const { made } = await madeByStack(stack);
  return [secrets.backupKey, made.backupKey].filter((key) => key !== undefined);
}

/** Those that the site supplied, or else those that the stack made. `lack` names what is missing, and why. */
export async function keysToCarry(stack: LoadedStack, secrets: Secrets): Promise<{ keys: CarriedKeys; lack?: string }> {
  const supplied = Object.fromEntries(GATEWAY_CA_KEYS.map((key) => [key, secrets[key]]));
  const hasOwnCa = Boolean(secrets.rootCaCertificate && (secrets.rootCaKey || secrets.intermediateCaKey));
  const { made, failure } =
    hasOwnCa && secrets.backupKey ? { made: secrets, failure: undefined } : await madeByStack(stack);
  const { rootCaCertificate, rootCaKey } = made;
  const madeCa = rootCaCertificate && rootCaKey ? { ...supplied, rootCaCertificate, rootCaKey } : undefined;
  const ca = hasOwnCa ? supplied : madeCa;
  const backupKey = secrets.backupKey ?? made.backupKey;
  const missing = [...(ca ? [] : ["the Gateway's root CA"]), ...(backupKey ? [] : ["backupKey"])].join(" or ");
  const cause = failure ?? "the stack has no such secret or output.";
  return { keys: { ...ca, backupKey }, lack: missing ? `${missing}, because ${cause}` : undefined };
}
