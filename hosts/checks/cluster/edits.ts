// The edits that the table of costs refuses, where no host's record would tell.
import { namespaceOf, objectName, releaseOf, volumeOf } from "../../../config/apps/names";
import { type Cost, costOfEdit, keyOf, MOVED_ADDON, NEW_NODE, NEW_VOLUME } from "../../../config/changes/costs";
import { describeEdit, type Edit } from "../../../config/changes/edits";
import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { valueAt } from "../../../lib/merge";
import { quantity } from "../../../lib/quantity";
import { appReleases } from "../../../mirror/inventory/app-releases";
import { deletedTeams, NIC_POLICY_ID } from "../../plan/effects/objects";
import { leavingReleases } from "../../plan/effects/releases";
import { drainingSettings, movedContainerdData } from "../../plan/host-settings";
import { isMember, presentHosts } from "../../plan/members";
import { editsOf } from "../../plan/summary";
import type { Facts, HostFacts } from "../../survey/facts";
import { objectId } from "../../survey/objects";
import { refusal } from "./catalog";

function refuse(nodes: readonly string[], found: string, why: string, { note }: Cost): Finding {
  return refusal("cluster-fixed-setting", nodes, { found, why, remedy: `Put the old value back; ${note}.` });
}

function ofHost(site: Site, host: HostFacts): Finding[] {
  const nodes = [host.node.name];
  const moved = movedContainerdData(site, host).map(({ key, has, wanted }) =>
    refuse(
      nodes,
      `${key} is "${wanted}", but the host's containerd uses "${has}"`,
      "containerd would lose sight of every running container and image.",
      NEW_NODE,
    ),
  );
  const draining = host.node.hold ? Object.values(drainingSettings(site, host)).flat() : [];
  if (draining.length === 0) return moved;
  const held = refusal("cluster-drain", nodes, {
    found: `the node is held, and a change to ${draining.join(", ")} needs a drain`,
    why: "A hold promises that nothing drains the node.",
    remedy: "Lift the hold, or leave that setting for later.",
  });
  return [...moved, held];
}

/** Naming what the volume has anyway changes nothing. */
function changesVolume({ apps }: Site, { path, item, from, to }: Edit): boolean {
  if (keyOf(path) === "workspaces[].volume.size") return quantity(String(to)) < quantity(String(from));
  const workspace = apps.workspaces.find(({ name }) => name === item);
  if (!workspace || costOfEdit(path) !== NEW_VOLUME) return false;
  const key = path.at(-1) as "storageClass" | "accessMode";
  const usual = volumeOf({ ...workspace, volume: { ...workspace.volume, [key]: undefined } }, apps.cluster)[key];
  return (from ?? usual) !== (to ?? usual);
}

/** A workspace that names no class follows `storage`, to which a class may have been added. */
function ofUsualClass({ apps }: Site, { stack }: Facts): Finding[] {
  return apps.workspaces.flatMap((workspace) => {
    const { name, volume } = workspace;
    const id = objectId("PersistentVolumeClaim", { namespace: namespaceOf(workspace), name: objectName(workspace) });
    const has = valueAt(stack?.objects?.[id]?.spec, ["storageClassName"]);
    if (!volume.enabled || volume.storageClass || typeof has !== "string" || has === apps.cluster.storageClass)
      return [];
    return refusal("cluster-fixed-setting", [], {
      found: `the volume of the workspace ${name} has the class ${has}, and would now get ${apps.cluster.storageClass}`,
      why: "A volume keeps its class.",
      remedy: `Set its volume.storageClass to ${has}.`,
    });
  });
}

function ofVolumes(site: Site, facts: Facts): Finding[] {
  const edits = editsOf(site, facts);
  const getsNewClaim = ({ item }: Edit): boolean =>
    site.apps.workspaces.some(({ name, volume }) => name === item && !volume.enabled) ||
    edits.some(
      (edit) => edit.item === item && /^workspaces\[\]\.(team|namespace|volume\.enabled)$/.test(keyOf(edit.path)),
    );
  // The state knows better what a volume has, where the usual class has changed as well.
  const namesWhatItHas = ({ item, to }: Edit): boolean =>
    Object.entries(facts.stack?.objects ?? {}).some(
      ([id, object]) =>
        id.endsWith(`/${objectName({ name: item ?? "" })}`) && to && valueAt(object?.spec, ["storageClassName"]) === to,
    );
  return edits
    .filter((edit) => changesVolume(site, edit) && !getsNewClaim(edit) && !namesWhatItHas(edit))
    .map((edit) => refuse([], describeEdit(edit), "The API would refuse it, after the rest of the run.", NEW_VOLUME));
}

function ofAddons(site: Site, facts: Facts): Finding[] {
  const leaving = leavingReleases(site, facts);
  return appReleases(site).flatMap(({ release: { name, namespace } }) =>
    leaving
      .filter((id) => id.endsWith(`/${name}`))
      .map((id) =>
        refuse(
          [],
          `the add-on ${name} would move from ${id.replace(/\/.*/, "")} to ${namespace}`,
          "The two releases would claim the same cluster-wide objects.",
          MOVED_ADDON,
        ),
      ),
  );
}

function ofTeams(site: Site, facts: Facts): Finding[] {
  const { workspaces, routes, addons } = site.apps;
  const inUse = [
    ...workspaces.map(namespaceOf),
    ...[...routes, ...addons.map(releaseOf)].map(({ namespace }) => namespace),
  ];
  return deletedTeams(site, facts)
    .filter((name) => inUse.includes(name))
    .map((name) =>
      refusal("cluster-fixed-setting", [], {
        found: `the team ${name} goes with its namespace, which a workspace, a route or an add-on still names`,
        why: "They would be deleted with it.",
        remedy: "Remove them too. Or put the team back without deleteOnRemoval for one run, and then remove it.",
      }),
    );
}

function ofConnectXDriver({ rdma, networkOperator }: Site, { stack }: Facts): Finding[] {
  const runs = valueAt(stack?.objects?.[NIC_POLICY_ID]?.spec, ["ofedDriver"]);
  const { enabled, chosen } = rdma.connectXDriver;
  if (!runs || enabled || chosen || !networkOperator.enabled) return [];
  return [
    refusal("cluster-fixed-setting", [], {
      found: "the Network Operator runs NVIDIA's ConnectX driver, which is off by default where there is a mirror",
      why: "Unloading it takes the NICs from every pod.",
      remedy: "Set rdma.connectXDriver.enabled: true to keep it, or false once the hosts have a driver of their own.",
    }),
  ];
}

export function checkEdits(site: Site, facts: Facts): Finding[] {
  return [
    ...presentHosts(facts).flatMap((host) => (isMember(facts, host) ? ofHost(site, host) : [])),
    ...[ofVolumes, ofUsualClass, ofAddons, ofTeams, ofConnectXDriver].flatMap((check) => check(site, facts)),
  ];
}
