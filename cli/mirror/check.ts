import type { Architecture } from "../../config/mirror";
import { SECRET_KEYS } from "../../config/secrets";
import { formatFindings, isRefusal, mergeFindings } from "../../hosts/checks/format";
import { checkMirrorFor } from "../../hosts/mirror";
import { platformOf } from "../../hosts/mirror/needs";
import type { Finding } from "../../lib/finding";
import { type Access, checkMirror } from "../../mirror/checks";
import type { Inventory } from "../../mirror/inventory";
import { bundleDirectory } from "../../mirror/layout";
import type { LoadedStack } from "../project";
import { availableSecrets, stackSecrets } from "../stack-secrets";

export interface MirrorCheckOptions {
  readonly arch?: readonly Architecture[];
  readonly json?: boolean;
  readonly warm?: boolean;
}

async function forArchitectures(
  { site, file, stackName }: LoadedStack,
  architectures: readonly Architecture[],
  access: Access,
): Promise<Finding[]> {
  const directory = bundleDirectory(site.mirror);
  if (directory)
    throw new Error(`The mirror is ${directory} on each host, so it is checked there, over SSH. Leave out --arch.`);
  // Pulumi is not asked for secrets that this has no use for.
  const password =
    site.mirror.username &&
    (process.env[SECRET_KEYS.mirrorPassword] || (await stackSecrets(file, stackName)).mirrorPassword);
  const hasLogins = site.registries.some((registry) => registry.password);
  const secrets = hasLogins ? (await availableSecrets(file, stackName)).secrets : {};
  return checkMirror(site, { hosts: {}, architectures }, { ...access, password, secrets });
}

async function forHosts({ site, file, stackName }: LoadedStack, access: Access): Promise<Finding[]> {
  const secrets = await stackSecrets(file, stackName);
  const asked = await Promise.all(
    site.nodes.map(async (node) => ({ node, answer: await platformOf(site, node, secrets) })),
  );
  const hosts = asked.flatMap(({ node, answer }) => ("found" in answer ? [] : [{ node, needs: answer }]));
  const withoutHosts = bundleDirectory(site.mirror) ? "" : " To check the mirror without the hosts, pass --arch.";
  return [
    ...asked.flatMap(({ answer }) => ("found" in answer ? [{ ...answer, remedy: answer.remedy + withoutHosts }] : [])),
    ...(hosts.length > 0 ? await checkMirrorFor(site, secrets, hosts, access) : []),
  ];
}

/** Returns the exit status. */
export async function runMirrorCheck(loaded: LoadedStack, { arch, json, warm }: MirrorCheckOptions): Promise<number> {
  let checked: Inventory | undefined;
  const access = { warm, onInventory: (inventory: Inventory): void => void (checked = inventory) };
  const findings = mergeFindings(await (arch ? forArchitectures(loaded, arch, access) : forHosts(loaded, access)));
  const refused = findings.filter(isRefusal).length;
  if (json) {
    console.log(
      JSON.stringify(
        { ok: refused === 0, architectures: checked?.architectures ?? arch ?? [], findings },
        undefined,
        2,
      ),
    );
  } else {
    const { lock } = loaded.site.mirror;
    const served = `${checked?.files.length} files and ${checked?.images.length} images for ${checked?.architectures.join(" and ")}`;
    const verdict = refused > 0 ? `${refused} refused.` : `Checked ${served}${lock ? ` against ${lock.file}` : ""}.`;
    const warned =
      findings.length > refused ? ` ${findings.length - refused} warned of.` : refused > 0 ? "" : " All are served.";
    console.log([formatFindings(findings), verdict + warned].filter(Boolean).join("\n\n"));
  }
  return refused > 0 ? 1 : 0;
}
