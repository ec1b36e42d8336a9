// kubelet's and containerd's files as a member has them, against the stack file's. A cost follows the fields that differ.
import { costOfEdit } from "../../config/changes/costs";
import { changedFields, type Edit, keyOfEdit } from "../../config/changes/edits";
import { CRI_RUNTIME, FIXED_IN_CONTAINERD } from "../../config/changes/fields";
import type { Site } from "../../config/site";
import { mergeOverrides, valueAt } from "../../lib/merge";
import { formatPath } from "../../config/problems";
import { containerdConfiguration } from "../files/containerd";
import { kubeletConfiguration, sizedConfiguration } from "../files/kubelet";
import type { HostFacts } from "../survey/facts";

/** A host that is being taken over has none of our files. What we leave unset, its program then fills in. */
export function containerdChanges(site: Site, { settings, setup, records }: HostFacts): Edit[] {
  const foreign = records.runtime ? undefined : setup?.containerd;
  const [has, ours] = [foreign?.live ?? settings?.containerd, containerdConfiguration(site)];
  // The dump has no imports.
  const wanted = foreign
    ? mergeOverrides(foreign.defaults, { ...ours, imports: null, version: valueAt(has, ["version"]) })
    : ours;
  return has ? changedFields(has, wanted, ["containerd", "config"]) : [];
}

export function kubeletChanges(site: Site, { node, machine, settings, setup, records }: HostFacts): Edit[] {
  const foreign = records.kubelet ? undefined : setup?.kubelet.live;
  const wanted = foreign
    ? mergeOverrides(foreign, sizedConfiguration(site, node, { cpu: machine.cpus, memory: machine.memoryBytes }))
    : kubeletConfiguration(site, node);
  const has = foreign ?? settings?.kubelet;
  return (has ? changedFields(has, wanted) : []).map((edit) =>
    valueAt(node.kubelet, edit.path) === undefined
      ? { ...edit, path: ["cluster", "kubelet", ...edit.path] }
      : { ...edit, path: ["nodes", 0, "kubelet", ...edit.path], item: node.name },
  );
}

/** The keys for which each step must drain the node. */
export function drainingSettings(site: Site, host: HostFacts): Record<"runtime" | "kubelet", string[]> {
  const draining = (edits: Edit[]): string[] =>
    edits.filter(({ path }) => costOfEdit(path).kind === "drains").map(keyOfEdit);
  return { runtime: draining(containerdChanges(site, host)), kubelet: draining(kubeletChanges(site, host)) };
}

/** NVIDIA's drop-in is a copy of this table, which the toolkit makes when it starts. */
export function changesRuntimeTable(site: Site, host: HostFacts): boolean {
  return containerdChanges(site, host).some(({ path }) => path.includes(CRI_RUNTIME));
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
