import { isShared, usersOf } from "../../config/apps";
import { hostnameOwners } from "../../config/apps/ownership";
import type { Site } from "../../config/site";
import type { KubernetesObject } from "../object";
import { adminsBinding, memberBindings, teamRole, userAccount } from "./access";
import { teamAdmission } from "./admission";
import { teamBounds } from "./bounds";

/** What all teams share. */
export function teamRules(site: Site): KubernetesObject[] {
  if (site.apps.teams.length === 0) return [];
  return [teamRole(), ...teamAdmission({ dnsDomain: site.cluster.dnsDomain, hostnames: hostnameOwners(site) })];
}

/** Without their namespaces. */
export function teamManifests(site: Site): Record<string, KubernetesObject[]> {
  if (!isShared(site)) return {};
  return {
    users: [...usersOf(site).map(userAccount), adminsBinding(site.cluster.admins)],
    teams: teamRules(site),
    ...Object.fromEntries(
      site.apps.teams.map((team) => [`team-${team.name}`, [...teamBounds(team), ...memberBindings(team)]]),
    ),
  };
}
