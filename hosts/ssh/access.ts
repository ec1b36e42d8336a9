import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { Site, SiteNode, SshEndpoint } from "../../config/site";
import { ReachFailure } from "./failure";
import { knownHostsName, knownHostsPath, readKnownHosts, trustFor } from "./host-keys";

/** The way to a host. After a connection, each `hostKey` is the key that was verified. */
export interface HostAccess {
  readonly target: SshEndpoint;
  readonly bastion?: SshEndpoint;
}

/** The access that a connection would most likely give. `hostKey` is absent where none is on record. */
export function offlineAccess(site: Site, node: SiteNode): HostAccess {
  const { bastion } = site.ssh;
  return { target: withKnownKey(site, node.ssh, node.name), ...(bastion && { bastion: withKnownKey(site, bastion) }) };
}

function withKnownKey(site: Site, endpoint: SshEndpoint, alias?: string): SshEndpoint {
  try {
    const [best] = trustFor(site, endpoint, alias).keys;
    return best ? { ...endpoint, hostKey: best.key } : endpoint;
  } catch (error) {
    // An unreadable known_hosts is reported by whoever connects.
    if (error instanceof ReachFailure) return endpoint;
    throw error;
  }
}

/** Adds to known_hosts the keys that were accepted as new, so that a later change is refused. */
export function rememberHostKeys(site: Site, accesses: readonly HostAccess[]): void {
  if (!site.ssh.acceptNewHostKeys) return;
  const verified = accesses.flatMap(({ target, bastion }) => (bastion ? [bastion, target] : [target]));
  const configured: { endpoint: SshEndpoint; alias?: string }[] = [
    ...(site.ssh.bastion ? [{ endpoint: site.ssh.bastion }] : []),
    ...[...site.nodes, ...site.leavingNodes].map((node) => ({ endpoint: node.ssh, alias: node.name })),
  ];
  const lines = configured.flatMap(({ endpoint, alias }) => {
    const key = verified.find(({ address, port }) => address === endpoint.address && port === endpoint.port)?.hostKey;
    const isNew = key !== undefined && trustFor(site, endpoint, alias).keys.length === 0;
    return isNew ? [`${knownHostsName(endpoint.address, endpoint.port)} ${key}\n`] : [];
  });
  if (lines.length === 0) return;

  const file = knownHostsPath(site);
  const endsMidLine = /[^\n]$/.test(readKnownHosts(file));
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  appendFileSync(file, (endsMidLine ? "\n" : "") + [...new Set(lines)].join(""), { mode: 0o600 });
}
