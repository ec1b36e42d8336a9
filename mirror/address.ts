import { isIP } from "node:net";
import type { Site } from "../config/site";

/** The address that the stack file gives for the mirror's name, if it gives one. */
export function mirrorAddress(site: Site): string | undefined {
  const { hostname } = new URL(site.mirror.url);
  return isIP(hostname) ? undefined : (site.mirror.address ?? site.network.extraHosts[hostname]);
}
