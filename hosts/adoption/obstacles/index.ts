// What keeps a cluster from being taken over as it runs.
import type { Secrets } from "../../../config/secrets";
import type { Site } from "../../../config/site";
import { isControlPlane } from "../../../config/topology";
import type { Facts } from "../../survey/facts";
import { type Obstacle, obstacles } from "./clauses";
import { ofKeys, ofKubeadm, ofMembers } from "./cluster";
import { ofControlPlane, ofKubelet, ofPrograms } from "./hosts";
import { ofPodNetwork, ofPools, ofRdma, ofReleases, ofRoot } from "./layers";

export function obstaclesOf(site: Site, facts: Facts, secrets: Secrets): Obstacle[] {
  const { setup } = facts;
  if (!setup) return obstacles(["no API server is ready; run again when one is"]);
  const ofHosts = facts.hosts.flatMap((host) =>
    host.setup
      ? obstacles(
          [
            ...ofPrograms(site, host, host.setup),
            ...ofKubelet(site, host, host.setup),
            ...(isControlPlane(host.node) ? ofControlPlane(site, host, host.setup) : []),
          ],
          host.node.name,
        )
      : [],
  );
  return [
    ...obstacles([...ofKubeadm(site, setup), ...ofKeys(facts)]),
    ...ofMembers(site, facts, setup),
    ...ofHosts,
    ...obstacles([
      ...[ofReleases, ofPodNetwork, ofPools, ofRdma].flatMap((clauses) => clauses(site, setup)),
      ...ofRoot(site, facts, setup, secrets),
    ]),
  ];
}
