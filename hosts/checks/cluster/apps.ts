import { misfit } from "../../../config/apps/fit";
import { TEAM_LABEL } from "../../../config/apps/names";
import { type ClusterProfile, type NodeProfile, oversubscribesGpuMemory } from "../../../config/apps/profile";
import { workspaceWarnings } from "../../../config/apps/workspace-problems";
import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { appReleases } from "../../../mirror/inventory/app-releases";
import { allocatable } from "../../files/kubelet";
import { clusterOf, hostOf } from "../../plan/members";
import type { Facts } from "../../survey/facts";
import { objectId } from "../../survey/objects";
import { chartVersionRefusals } from "./layers";

export const APP_CHECKS = {
  "workspace-fit": "Some node has the cores, the memory and the cards that each workspace asks for",
  "workspace-cuda13": "No workspace relies on HAMi's limits on a B300",
  "workspace-control-off": "No workspace turns HAMi's control off on a shared card",
  "workspace-no-rdma": "No workspace's GPU replicas may be on nodes that have no RDMA between them",
  "workspace-no-network": "Each workspace with RDMA has a secondary network, which RoCE needs",
  "team-namespace": "No new team takes over a namespace that is in use",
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

function checkTeams({ apps }: Site, facts: Facts): Finding[] {
  return apps.teams.flatMap(({ name }): Finding[] => {
    const labels = clusterOf(facts)?.objects?.get(objectId("Namespace", { name }));
    if (!labels || labels[TEAM_LABEL]) return [];
    return [
      {
        id: "team-namespace",
        severity: "warn",
        nodes: [],
        found: `the team ${name} takes over the namespace of that name`,
        why: "Its members get every Secret there, and the rights of every ServiceAccount. Other namespaces lose their way to its pods.",
        remedy: "If that is not meant, give the team another name.",
      },
    ];
  });
}

function checkChartVersions(site: Site, facts: Facts): Finding[] {
  return appReleases(site).flatMap(({ section, release, chart, rollBackFrom }) => {
    const rollBack = { key: `${section}.rollBackFrom`, from: rollBackFrom };
    return chart
      ? chartVersionRefusals(facts, { key: `${section}.version`, release, wanted: chart.version, rollBack })
      : [];
  });
}

export function checkApps(site: Site, facts: Facts): Finding[] {
  return [...checkWorkspaces(site, facts), ...checkTeams(site, facts), ...checkChartVersions(site, facts)];
}
