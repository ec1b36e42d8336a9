// The edits that the table of costs refuses, where no host's record would tell.
import { releaseOf } from "../../../config/apps/names";
import { type Cost, costOfEdit, keyOf, MOVED_ADDON, NEW_NODE, NEW_VOLUME } from "../../../config/changes/costs";
import { describeEdit, type Edit } from "../../../config/changes/edits";
import type { Site } from "../../../config/site";
import type { Finding } from "../../../lib/finding";
import { valueAt } from "../../../lib/merge";
import { quantity } from "../../../lib/quantity";
import { NIC_POLICY_ID } from "../../plan/effects/objects";
import { leavingReleases } from "../../plan/effects/releases";
import { drainingSettings, movedContainerdData } from "../../plan/host-settings";
import { isMember, presentHosts } from "../../plan/members";
import { editsOf } from "../../plan/summary";
import type { Facts, HostFacts } from "../../survey/facts";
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

/** Naming the class that the volume has anyway changes nothing. */
function changesVolume(site: Site, { path, from, to }: Edit): boolean {
  if (keyOf(path) === "workspaces[].volume.size") return quantity(String(to)) < quantity(String(from));
  const usual = site.apps.nfs?.className;
  return costOfEdit(path) === NEW_VOLUME && (from ?? usual) !== (to ?? usual);
}

function ofVolumes(site: Site, facts: Facts): Finding[] {
  const edits = editsOf(site, facts);
  const getsNewClaim = ({ item }: Edit): boolean =>
    site.apps.workspaces.some(({ name, volume }) => name === item && !volume.enabled) ||
    edits.some((edit) => edit.item === item && /^workspaces\[\]\.(namespace|volume\.enabled)$/.test(keyOf(edit.path)));
  return edits
    .filter((edit) => changesVolume(site, edit) && !getsNewClaim(edit))
    .map((edit) => refuse([], describeEdit(edit), "The API would refuse it, after the rest of the run.", NEW_VOLUME));
}

function ofAddons(site: Site, facts: Facts): Finding[] {
  return site.apps.addons.map(releaseOf).flatMap(({ name, namespace }) =>
    leavingReleases(site, facts)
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
    ...[ofVolumes, ofAddons, ofConnectXDriver].flatMap((check) => check(site, facts)),
  ];
}
