// The free-form settings of a running cluster, where they are not what gpuplane would write anyway.
import { isDeepStrictEqual } from "node:util";
import { chartValues } from "../../../charts-values";
import { changedFields, type Edit } from "../../../config/changes/edits";
import { cutsPodNetwork } from "../../../config/changes/fields";
import { HAMI_NODE_LIST, ownHamiNodes } from "../../../config/chart-settings";
import { CHARTS, chartsInUse } from "../../../config/layers";
import { isWithin } from "../../../config/problems";
import type { Site } from "../../../config/site";
import { controlPlanes } from "../../../config/topology";
import { ownContainerdFields, ownKubeletFields } from "../../../hosts/adoption/host-settings";
import type { ClusterSetup, HostSetup } from "../../../hosts/adoption/setup";
import { containerdConfiguration } from "../../../hosts/files/containerd";
import { kubeletConfiguration } from "../../../hosts/files/kubelet";
import { type Path, valueAt } from "../../../lib/merge";
import { releaseOf } from "./layers";

type Override = readonly [Path, unknown];

function beyond(ours: unknown, fields: readonly Edit[], section: Path): Override[] {
  return fields.flatMap(({ path, to }) =>
    isDeepStrictEqual(valueAt(ours, path), to) ? [] : [[[...section, ...path], to]],
  );
}

/** The nodes' `splitCount` says as much. */
function holdsOnlySplits(values: unknown): boolean {
  const isPlain = ([key, value]: [string, unknown]): boolean =>
    key === "name" || key === "devicesplitcount" || value === "hami-core";
  return ownHamiNodes(values)?.every((entry) => Object.entries(entry).every(isPlain)) ?? false;
}

/** `site` is the stack file without them. */
export function overridesOf(site: Site, host: HostSetup, cluster: ClusterSetup): Override[] {
  const values = chartValues(site);
  const ofCharts = chartsInUse(site).flatMap((key) => {
    const live = releaseOf(cluster, key)?.values;
    // Where ours would change how pods are reached, a null takes it out. The rest of ours is an improvement.
    const fields = changedFields(values[key], live).flatMap((edit) => {
      if (key === "hami" && isWithin(edit.path, HAMI_NODE_LIST) && holdsOnlySplits(live)) return [];
      // It asks the chart to choose, as we do.
      if (edit.to === "" && edit.from !== undefined) return [];
      if (edit.to !== undefined) return [edit];
      return live && key === "cilium" && cutsPodNetwork(edit.path) ? [{ ...edit, to: null }] : [];
    });
    return beyond(values[key], fields, [...CHARTS[key].settings, "values"]);
  });
  const containerd = ownContainerdFields(host).filter(({ path }) => path[0] !== "version");
  return [
    ...controlPlanes(site)
      .slice(0, 1)
      .flatMap((node) => beyond(kubeletConfiguration(site, node), ownKubeletFields(host), ["cluster", "kubelet"])),
    ...beyond(containerdConfiguration(site), containerd, ["containerd", "config"]),
    ...ofCharts,
  ];
}
