import { covers } from "../../config/changes/permissions";
import type { Site, SiteNode } from "../../config/site";

/**
 * What a drain of this node may end, as words for its revision, which lib/evictions reads. They are no part of the
 * script, so a permission runs no step by itself and is gone from the host with the run.
 */
export function drainPermissions({ cluster }: Site, { name }: SiteNode): string[] {
  return [
    ...(covers(cluster.drainGpuJobs, name) ? ["gpu"] : []),
    ...(covers(cluster.drainBarePods, name) ? ["bare"] : []),
    // A workspace may move here from a node that is drained earlier.
    ...cluster.endSessions.map((each) => `ws-${each}`),
  ].map((word) => `_${word}_`);
}
