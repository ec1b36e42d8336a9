import { existsSync, lstatSync, readFileSync } from "node:fs";
import { paths } from "./paths";
import type { Versions } from "./programs/programs";
import { writeAtomically } from "./support/cache";
import { guestTopology, type SandboxNode, topology } from "./topology";
import type { SecurityModule } from "./vm/debian";

/** What `up` chose, so that later commands need neither its environment nor its builds. */
export interface Installation {
  readonly runc: string;
  readonly rootfs: string;
  readonly versions: Versions;
  /** Set where the guest takes the place of the five hosts. */
  readonly guest?: { readonly security: SecurityModule; readonly rootfs: string };
}

export function saveInstallation(installation: Installation): Promise<void> {
  return writeAtomically(paths.installation, JSON.stringify(installation, undefined, 2));
}

export function installation(): Installation {
  if (process.getuid?.() !== 0) {
    throw new Error('Only root can enter the sandbox. Put `sudo env "PATH=$PATH"` before the command.');
  }
  if (!existsSync(paths.installation)) throw new Error("The sandbox is not up. Run `npm run sandbox -- up` first.");
  if (lstatSync(paths.state).uid !== 0) {
    throw new Error(`${paths.state} is not root's, so the programs that it names cannot be trusted. Run "down".`);
  }
  return JSON.parse(readFileSync(paths.installation, "utf8")) as Installation;
}

/** The hosts that `up` booted. */
export function siteNodes(): readonly SandboxNode[] {
  return installation().guest ? [guestTopology.node] : topology.nodes;
}
