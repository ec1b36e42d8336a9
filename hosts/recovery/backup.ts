import type { Site, SiteNode } from "../../config/site";
import { controlPlanes } from "../../config/topology";
import { electClusterId } from "../plan/members";
import { manualBackupStep } from "../steps/backup";
import { belongsTo, clusterIdOf, refusal, Refused } from "./refusal";
import type { Remote } from "./remote";
import { type Hosts, surveyHosts } from "./survey";

export interface BackupOptions {
  /** The control plane to take it from. */
  readonly node?: string;
  readonly withoutQuorum?: boolean;
}

export function chooseSource(site: Site, { reached, unreached }: Hosts, options: BackupOptions): SiteNode {
  // Saving a cluster harms nothing, so one at the site's address need not be ours yet.
  const { apiAddress, apiName } = site.cluster;
  const atOurAddress = reached.filter(({ endpoint }) => endpoint === apiAddress || endpoint === apiName);
  const clusterId = clusterIdOf(site, reached) ?? electClusterId(atOurAddress);
  const members = reached.filter(
    (host) => host.membership === "member" && belongsTo(site, clusterId, host) && host.restoring === undefined,
  );
  const allowed = members.filter(({ node }) => options.node === undefined || node.name === options.node);
  const source = allowed.find((host) => host.hasQuorum) ?? (options.withoutQuorum ? allowed[0] : undefined);
  if (source) return source.node;
  const finding = refusal("backup-no-source", options.node ? [options.node] : [], {
    found: allowed.length > 0 ? "etcd has no quorum there" : "no control plane of this cluster answered",
    why: "A member without a quorum may lack the latest writes.",
    remedy:
      "Bring the control planes back. To save what a survivor still has, pass --without-quorum. " +
      "`gpuplane backups` lists those that the hosts already hold.",
  });
  throw new Refused([...unreached.map((host) => host.finding), finding]);
}

/** Takes a backup on a control plane, and hands its bytes to `save`. The host's copy is plain, and so does not stay. */
export async function takeBackup(
  remote: Remote,
  options: BackupOptions,
  save: (bytes: AsyncIterable<Buffer>) => Promise<void>,
): Promise<void> {
  const node = chooseSource(remote.site, await surveyHosts(remote, controlPlanes(remote.site)), options);
  const path = await remote.run(node, manualBackupStep(options.withoutQuorum ?? false));
  try {
    await save(remote.download(node, path));
  } finally {
    await remote
      .remove(node, path)
      .catch(() => remote.say(`warning: ${node.name}:${path} is not encrypted, and could not be deleted. Delete it.`));
  }
}
