import { isDeepStrictEqual } from "node:util";
import { admits } from "../config/node-selection";
import { controlPlaneMembers } from "../config/placement";
import type { Overrides, Site } from "../config/site";
import { isMapping, mergeChartValues, valueAt } from "../lib/merge";
import type { Values } from ".";

/**
 * Our tolerations carry the nodes' taints, so the site's are added to them. Our selector asks for a control plane,
 * and gives way where the site's own placement admits none.
 */
function reconciled(site: Site, ours: Values, own: Overrides, global: unknown): [ours: Values, own: Overrides] {
  const [left, right] = [{ ...ours }, { ...own }];
  for (const [key, value] of Object.entries(ours)) {
    const theirs = own[key];
    if (key === "tolerations" && Array.isArray(value) && (theirs === null || Array.isArray(theirs))) {
      const added = ((theirs ?? []) as unknown[]).filter((each) => !value.some((our) => isDeepStrictEqual(our, each)));
      right[key] = [...(value as unknown[]), ...added];
    } else if (key === "nodeSelector") {
      if (!controlPlaneMembers(site).some((node) => admits(own, node) && admits(global, node))) left[key] = {};
    } else if (isMapping(value)) {
      const [inner, innerOwn] = reconciled(site, value, isMapping(theirs) ? theirs : {}, global);
      left[key] = inner;
      if (isMapping(theirs)) right[key] = innerOwn;
    }
  }
  return [left, right];
}

export function withOverrides(site: Site, ours: Values, own: Overrides): Values {
  return mergeChartValues(...reconciled(site, ours, own, valueAt(own, ["global"])));
}
