import { byName } from "../../lib/collections";
import type { Stack } from "../schema";
import type { Site } from "../site";
import { hostnameOf, NFS_RELEASE, releaseOf } from "./names";
import { type ClusterProfile, profileOf } from "./profile";
import type { RouteSettings } from "./schema";
import type { AddonSettings, NfsSettings } from "./schema/charts";
import type { WorkspaceSettings } from "./schema/workspace";

/** Each list is sorted by name. */
export interface Apps {
  readonly nfs?: NfsSettings;
  readonly workspaces: readonly WorkspaceSettings[];
  readonly routes: readonly RouteSettings[];
  readonly addons: readonly AddonSettings[];
  readonly cluster: ClusterProfile;
}

export function resolveApps(stack: Stack): Apps {
  const { nfs } = stack.storage;
  // Many clusters keep the default name. No namespace has an underscore, so this is no folder of an older volume.
  const folder = nfs?.folder ?? `${stack.cluster.name}_${stack.cluster.apiAddress}`;
  return {
    ...(nfs && { nfs: { ...nfs, folder } }),
    workspaces: stack.workspaces.toSorted(byName),
    routes: stack.routes.toSorted(byName),
    addons: stack.addons.toSorted(byName),
    cluster: profileOf(stack),
  };
}

/** The routes' names, which pods and clients resolve to the Gateway. */
export function appHostnames({ gateway, apps }: Site): string[] {
  return gateway ? apps.routes.map((route) => hostnameOf(route, gateway.domain)) : [];
}

export function appReleases({ apps }: Site): { name: string; namespace: string }[] {
  return [...(apps.nfs ? [NFS_RELEASE] : []), ...apps.addons.map(releaseOf)];
}

export { isSiteName, ownsHostname } from "./ownership";
export { APP_RULES } from "./rules";
