import type { Architecture } from "../../config/mirror";
import type { Site } from "../../config/site";
import { fileInventory } from "./files";
import { imageInventory, type Knowledge } from "./images";
import type { Inventory } from "./types";

export { type ChartContents, readBundledCharts, readCharts } from "./charts/archive";
export { publishedDigest } from "./files";
export { parseReference } from "./types";
export type { FileArtifact, ImageArtifact, Inventory } from "./types";

/** Every file and image that the site needs. It asks nobody: `known` holds what the stack file cannot tell. */
export function inventory(site: Site, architectures: readonly Architecture[], known: Knowledge = {}): Inventory {
  const sorted = [...new Set(architectures)].sort();
  return { architectures: sorted, files: fileInventory(site, sorted), ...imageInventory(site, sorted, known) };
}
