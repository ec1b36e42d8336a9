import type { DirectoryListing } from "../files/directory";
import type { Inventory } from "../inventory";

export interface Access {
  readonly password?: string;
  /** Where verified charts and receipts are kept. Without it nothing is written, and everything is asked for. */
  readonly cacheFolder?: string;
  /** By node, where the mirror is a directory on the hosts. The first holds the charts' and CRDs' bytes. */
  readonly directories?: ReadonlyMap<string, DirectoryListing>;
  /** Told what was looked for, once the charts have been read. */
  readonly onInventory?: (inventory: Inventory) => void;
}
