import { isIP } from "node:net";
import { mirrorHost } from "../config/mirror";
import type { Site } from "../config/site";

/** The address that the stack file gives for the mirror's name, if it gives one. */
export function mirrorAddress(site: Site): string | undefined {
  const hostname = mirrorHost(site.mirror);
  return !hostname || isIP(hostname) ? undefined : (site.mirror.address ?? site.network.extraHosts[hostname]);
}

/** The same for any name: the mirror's, or one of `network.extraHosts`. */
export function addressOf(site: Site, hostname: string): string | undefined {
  return hostname === mirrorHost(site.mirror) ? mirrorAddress(site) : site.network.extraHosts[hostname];
}

export function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === "http:" ? 80 : 443));
}

/** Whether the mirror's password may go to `url`: the server on any of its ports, and never from HTTPS to HTTP. */
export function takesPassword({ mirror }: Site, url: string): boolean {
  if (!mirror.url || !mirror.username) return false;
  const [server, target] = [new URL(mirror.url), new URL(url)];
  return target.hostname === server.hostname && (target.protocol === "https:" || server.protocol === "http:");
}
