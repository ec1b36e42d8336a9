import { isIP } from "node:net";
import { mirrorHost } from "../config/mirror";
import type { Mirror, Site } from "../config/site";
import { KUBERNETES_PUBLISHER, kubernetesFiles } from "./inventory/files";
import type { FileArtifact } from "./inventory/types";
import { bundleDirectory, bundleUrl, CHECKSUMS } from "./layout";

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

/** Whether a password for `own` may go to `url`: the server on any of its ports, and never from HTTPS to HTTP. */
export function sharesPassword(own: string, url: string): boolean {
  const [server, target] = [new URL(own), new URL(url)];
  return target.hostname === server.hostname && (target.protocol === "https:" || server.protocol === "http:");
}

export function takesPassword({ mirror }: Site, url: string): boolean {
  if (!mirror.url || !mirror.username) return false;
  return sharesPassword(mirror.url, url);
}

export type Elsewhere = Pick<FileArtifact, "checksum"> & { readonly url: string };

/** Where a file comes from that the bundle does not list: the proxy of dl.k8s.io, or, with no bundle, its publisher. */
export function elsewhere(mirror: Mirror, { url, checksum, versionKey }: FileArtifact): Elsewhere | undefined {
  if (!url) return undefined;
  if (!bundleUrl(mirror)) return { url, checksum };
  if (versionKey !== "kubernetes" || !mirror.url || bundleDirectory(mirror)) return undefined;
  const proxied = `${mirror.url}/repository/${mirror.kubernetesRepository}${url.slice(KUBERNETES_PUBLISHER.length)}`;
  return { url: proxied, checksum: { format: "digest", url: `${proxied}.sha256` } };
}

/** An optional file is needed once the lock lists it, and where it comes from its publisher. */
export function isRequired(mirror: Mirror, file: FileArtifact): boolean {
  if (!file.optional) return true;
  return mirror.lock ? Object.hasOwn(mirror.lock.files, file.path) : !bundleUrl(mirror);
}

/** Something small that shows whether a host reaches its source. */
export function probedUrl({ mirror, versions }: Site): string | undefined {
  if (bundleDirectory(mirror)) return mirror.url && `${mirror.url}/`;
  const bundle = bundleUrl(mirror);
  return bundle ? `${bundle}/${CHECKSUMS}` : kubernetesFiles(versions, "amd64")[0]?.checksum?.url;
}
