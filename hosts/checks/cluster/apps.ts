import { misfit } from "../../../config/apps/fit";
import { NFS_RELEASE, releaseOf } from "../../../config/apps/names";
import { type ClusterProfile, type NodeProfile, oversubscribesGpuMemory } from "../../../config/apps/profile";
import { workspaceWarnings } from "../../../config/apps/workspace-problems";
import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { allocatable } from "../../files/kubelet";
import { hostOf } from "../../plan/members";
import type { Facts } from "../../survey/facts";
import { chartVersionRefusals } from "./layers";

export const APP_CHECKS = {
  "workspace-fit": "Some node has the cores, the memory and the cards that each workspace asks for",
  "workspace-cuda13": "No workspace relies on HAMi's limits on a B300",
  "workspace-control-off": "No workspace turns HAMi's control off on a shared card",
  "workspace-no-rdma": "No workspace's GPU replicas may be on nodes that have no RDMA between them",
  "workspace-no-network": "Each workspace with RDMA has a secondary network, which RoCE needs",
} as const;

/** A node that did not answer stays as the stack file describes it. */
function observed(site: Site, node: NodeProfile, facts: Facts): NodeProfile {
  const host = hostOf(facts, node.name);
  if (!host) return node;
  const { machine } = host;
  const { gpuNames = [], memoryMiB = [] } = machine.nvidia ?? {};
  const measured = memoryMiB.length > 0 && !oversubscribesGpuMemory(site.gpu.hami.values);
  const gpu = node.gpu && {
    ...node.gpu,
    ...(gpuNames[0] && { model: gpuNames[0], cards: gpuNames.length }),
    ...(measured && { memoryMiB: Math.max(...memoryMiB) }),
  };
  const cpus = allocatable(site, host.node, "cpu", machine.cpus);
  return { ...node, cpus, memoryBytes: allocatable(site, host.node, "memory", machine.memoryBytes), gpu };
}

function checkWorkspaces(site: Site, facts: Facts): Finding[] {
  const { workspaces, cluster: written } = site.apps;
  if (workspaces.length === 0) return [];
  const cluster: ClusterProfile = { ...written, nodes: written.nodes.map((node) => observed(site, node, facts)) };
  return workspaces
    .filter(({ replicas }) => replicas > 0)
    .flatMap((workspace): Finding[] => {
      const obstacle = misfit(workspace, cluster);
      if (!obstacle) return [...workspaceWarnings(workspace, cluster)].map((each) => ({ ...each, severity: "warn" }));
      return [
        {
          id: "workspace-fit",
          severity: "refuse",
          nodes: [],
          found: `no node could hold the workspace ${workspace.name}: ${obstacle.reason}`,
          why: "Its pod would be Pending for ever.",
          remedy: `Lower or change its ${obstacle.path.join(".")}.`,
        },
      ];
    });
}

function checkChartVersions({ apps: { nfs, addons } }: Site, facts: Facts): Finding[] {
  const charts = [
    ...(nfs ? [{ section: "storage.nfs", release: NFS_RELEASE, settings: nfs }] : []),
    ...addons.map((addon) => ({ section: `addons[${addon.name}]`, release: releaseOf(addon), settings: addon })),
  ];
  return charts.flatMap(({ section, release, settings }) =>
    chartVersionRefusals(facts, {
      key: `${section}.version`,
      release,
      wanted: settings.version,
      rollBack: { key: `${section}.rollBackFrom`, from: settings.rollBackFrom },
    }),
  );
}

export function checkApps(site: Site, facts: Facts): Finding[] {
  return [...checkWorkspaces(site, facts), ...checkChartVersions(site, facts)];
}
