import { byName } from "../../lib/collections";
import type { Stack } from "../schema";
import type { Site } from "../site";
import { hostnameOf, isBare } from "./names";
import { type ClusterProfile, profileOf } from "./profile";
import type { RouteSettings } from "./schema";
import type { AddonSettings, LocalSettings, NfsSettings } from "./schema/charts";
import type { TeamSettings } from "./schema/team";
import type { WorkspaceSettings } from "./schema/workspace";

/** Each list is sorted by name. */
export interface Apps {
  readonly nfs?: NfsSettings;
  readonly local?: LocalSettings;
  readonly teams: readonly TeamSettings[];
  readonly workspaces: readonly WorkspaceSettings[];
  readonly routes: readonly RouteSettings[];
  readonly addons: readonly AddonSettings[];
  readonly cluster: ClusterProfile;
}

export function resolveApps(stack: Stack): Apps {
  const { nfs, local } = stack.storage;
  // Many clusters keep the default name. No namespace has an underscore, so this is no folder of an older volume.
  const folder = nfs?.folder ?? `${stack.cluster.name}_${stack.cluster.apiAddress}`;
  return {
    ...(nfs && { nfs: { ...nfs, folder } }),
    ...(local && { local: { ...local, defaultClass: local.defaultClass ?? !nfs?.defaultClass } }),
    teams: stack.teams.toSorted(byName),
    workspaces: stack.workspaces.toSorted(byName),
    routes: stack.routes.toSorted(byName),
    addons: stack.addons.toSorted(byName),
    cluster: profileOf(stack),
  };
}

/** The routes' names, which pods and clients resolve to the Gateway. */
export function appHostnames({ gateway, apps }: Site): string[] {
  return gateway ? apps.routes.filter((route) => !isBare(route)).map((route) => hostnameOf(route, gateway.domain)) : [];
}

export function isShared({ cluster, apps }: Site): boolean {
  return cluster.admins.length + apps.teams.length > 0;
}

/** The administrators and every team's members, each once. */
export function usersOf({ cluster, apps }: Site): string[] {
  return [...new Set([...cluster.admins, ...apps.teams.flatMap(({ members }) => members)])].sort();
}

export { isSiteName, ownsHostname } from "./ownership";
export { APP_RULES } from "./rules";
