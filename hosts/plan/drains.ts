import { covers } from "../../config/changes/permissions";
import type { Site, SiteNode } from "../../config/site";
import type { Facts } from "../survey/facts";
import { clusterOf } from "./members";

/**
 * What a drain of this node may end, as words for its revision, which lib/evictions reads. They are no part of the
 * script, so a permission runs no step by itself and is gone from the host with the run.
 */
export function drainPermissions({ cluster }: Site, facts: Facts, { name }: SiteNode): string[] {
  const here = clusterOf(facts)?.pods.filter(({ node }) => node === name) ?? [];
  const workspaces = cluster.endSessions.filter((each) => here.some((pod) => pod.workload?.endsWith(`/ws-${each}`)));
  return [
    ...(covers(cluster.drainGpuJobs, name) ? ["gpu"] : []),
    ...(covers(cluster.drainBarePods, name) ? ["bare"] : []),
    ...workspaces.map((each) => `ws-${each}`),
  ].map((word) => `_${word}_`);
}
