import type { DirectoryListing } from "../files/directory";
import type { Inventory } from "../inventory";

export interface Access {
  readonly password?: string;
  /** Where verified charts and receipts are kept. Without it nothing is written, and everything is asked for. */
  readonly cacheFolder?: string;
  /** By node, where the mirror is a directory on the hosts. The first holds the charts' and CRDs' bytes. */
  readonly directories?: ReadonlyMap<string, DirectoryListing>;
  /** Asks for every layer too, so that a proxy has it before a node does. */
  readonly warm?: boolean;
  /** Told what was looked for, once the charts have been read. */
  readonly onInventory?: (inventory: Inventory) => void;
}
