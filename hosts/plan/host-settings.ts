// kubelet's and containerd's files as a member has them, against the stack file's. A cost follows the fields that differ.
import { costOfEdit } from "../../config/changes/costs";
import { changedFields } from "../../config/changes/edits";
import { CRI_RUNTIME, FIXED_IN_CONTAINERD } from "../../config/changes/fields";
import type { Site } from "../../config/site";
import { type Path, valueAt } from "../../lib/merge";
import { formatPath } from "../../config/problems";
import { containerdConfiguration } from "../files/containerd";
import { kubeletConfiguration } from "../files/kubelet";
import type { HostFacts } from "../survey/facts";

function changedKeys(section: Path, has: unknown, wanted: unknown): Path[] {
  return has ? changedFields(has, wanted, section).map(({ path }) => path) : [];
}

function containerdChanges(site: Site, host: HostFacts): Path[] {
  return changedKeys(["containerd", "config"], host.settings?.containerd, containerdConfiguration(site));
}

/** The keys for which each step must drain the node. */
export function drainingSettings(site: Site, host: HostFacts): Record<"runtime" | "kubelet", string[]> {
  const draining = (paths: Path[]): string[] =>
    paths.filter((path) => costOfEdit(path).kind === "drains").map(formatPath);
  return {
    runtime: draining(containerdChanges(site, host)),
    kubelet: draining(
      changedKeys(["cluster", "kubelet"], host.settings?.kubelet, kubeletConfiguration(site, host.node)),
    ),
  };
}

/** NVIDIA's drop-in is a copy of this table, which the toolkit makes when it starts. */
export function changesRuntimeTable(site: Site, host: HostFacts): boolean {
  return containerdChanges(site, host).some((path) => path.includes(CRI_RUNTIME));
}

/** By the file that containerd reads, so that a move by hand counts. */
export function movedContainerdData(site: Site, host: HostFacts): { key: string; has: string; wanted: string }[] {
  const inUse = host.settings?.containerdInUse;
  if (!inUse) return [];
  return FIXED_IN_CONTAINERD.flatMap(([path, usual]) => {
    const [has = "", wanted = ""] = [inUse, containerdConfiguration(site)].map((config) =>
      ((valueAt(config, path) as string | undefined) || usual).replace(/\/+$/, ""),
    );
    return has === wanted ? [] : [{ key: formatPath(["containerd", "config", ...path]), has, wanted }];
  });
}
