import type { Secrets } from "../../config/secrets";
import type { Site, SiteNode } from "../../config/site";
import { isControlPlane } from "../../config/topology";
import type { ClusterFacts } from "./facts";
import { surveyHost, type Surveyed } from "./survey";

/** A cluster's members would all give the same long answer, so the first is asked. Another is only if that one cannot. */
export async function surveyAll(site: Site, nodes: readonly SiteNode[], secrets: Secrets): Promise<Surveyed[]> {
  const first = nodes.find(isControlPlane);
  const surveyed = await Promise.all(nodes.map((node) => surveyHost(site, node, secrets, node === first)));
  const described = new Map<string | undefined, ClusterFacts>();
  const completed: Surveyed[] = [];
  for (let each of surveyed) {
    if ("host" in each && each.host.apiVersion && !each.host.cluster) {
      const { host } = each;
      const cluster = described.get(host.clusterId);
      each = cluster
        ? { host: { ...host, cluster: { ...cluster, version: each.host.apiVersion } } }
        : await surveyHost(site, host.node, secrets, true);
    }
    if ("host" in each && each.host.cluster) described.set(each.host.clusterId, each.host.cluster);
    completed.push(each);
  }
  return completed;
}
