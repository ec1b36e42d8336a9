import type { Site } from "../../../config/site";
import type { Facts } from "../../survey/facts";
import { clusterOf } from "../members";
import type { Effect } from "./effect";
import { nodeEffects } from "./nodes";
import { objectEffects } from "./objects";
import { releaseEffects, type Upgrade } from "./releases";

export type { Effect, Upgrade };

/** All that this run restarts or ends, for an edit or for a repair. It follows from what runs, against the stack file. */
export function effectsOf(site: Site, facts: Facts, upgrades: readonly Upgrade[] = []): Effect[] {
  const cluster = clusterOf(facts);
  const ofNodes = nodeEffects(site, facts, cluster?.pods ?? []);
  if (!cluster) return ofNodes;
  return [...ofNodes, ...releaseEffects(site, facts, cluster, upgrades), ...objectEffects(site, facts, cluster)];
}
