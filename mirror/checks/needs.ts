import type { Architecture } from "../../config/mirror";
import type { Secrets } from "../../config/secrets";
import type { DirectoryListing } from "../files/directory";
import type { Inventory } from "../inventory";
import type { Render } from "../inventory/charts/rendered";
import type { FileArtifact } from "../inventory/types";
import type { RuntimePart } from "../layout";

/** What a host downloads, by its key under `versions`. */
export type Part = RuntimePart | "kubernetes";

export interface HostNeeds {
  readonly architecture: Architecture;
  /** Such as `ubuntu24.04`. */
  readonly system?: string;
  /** What it is about to install. Absent for all that it could ever need. */
  readonly installs?: readonly Part[];
}

export interface Needs {
  /** By node. */
  readonly hosts: Readonly<Record<string, HostNeeds>>;
  /** Where no host was asked: everything is needed for each of these. */
  readonly architectures?: readonly Architecture[];
}

export function architecturesOf({ hosts, architectures = [] }: Needs): Architecture[] {
  return [...new Set([...architectures, ...Object.values(hosts).map((host) => host.architecture)])].sort();
}

/** The whole inventory is asked for, rather than what one run needs. */
export function isComplete({ hosts }: Needs): boolean {
  return Object.values(hosts).every((host) => !host.installs);
}

export function isInstalling(host: HostNeeds): boolean {
  return host.installs?.length !== 0;
}

export function installs(host: HostNeeds, file: FileArtifact): boolean {
  return host.architecture === file.architecture && (host.installs?.some((part) => part === file.versionKey) ?? true);
}

export function nodesThatInstall({ hosts }: Needs, file: FileArtifact): string[] {
  return Object.entries(hosts).flatMap(([name, host]) => (installs(host, file) ? [name] : []));
}

export interface Access {
  readonly password?: string;
  /** For the private registries' passwords. */
  readonly secrets?: Secrets;
  /** For the add-ons' images. Default: the helm on PATH. */
  readonly render?: Render;
  /** Where verified charts and receipts are kept. Without it nothing is written, and everything is asked for. */
  readonly cacheFolder?: string;
  /** By node, where the mirror is a directory on the hosts. The first holds the charts' and CRDs' bytes. */
  readonly directories?: ReadonlyMap<string, DirectoryListing>;
  /** Asks for every layer too, so that a proxy has it before a node does. */
  readonly warm?: boolean;
  /** Told what was looked for, once the charts have been read. */
  readonly onInventory?: (inventory: Inventory) => void;
}
