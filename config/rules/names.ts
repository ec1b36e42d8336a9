import { isIPv4 } from "node:net";
import type { Path } from "../../lib/merge";
import { layersOn } from "../layer-settings";
import { mirrorHost, registryHost } from "../mirror";
import { describePlace, type Origins } from "../nodes/origin";
import { problem, type Problem } from "../problems";
import type { Draft } from "../schema";
import { hasBadUrl, mirrorLocations } from "./mirror";
import { entries, repeats } from "./rule";

interface Name {
  readonly path: Path;
  readonly name: string;
  readonly address?: string;
}

function named(path: Path, name: string | undefined, address?: string): Name[] {
  return name && !isIPv4(name) ? [{ path, name, address }] : [];
}

function registryNames({ registries }: Draft): Name[] {
  return entries(registries).flatMap(([index, { name = "", address }]) =>
    named(["registries", index, "name"], registryHost(name), address),
  );
}

/** What goes into /etc/hosts and the Corefile. */
function staticNames(stack: Draft): Name[] {
  const { cluster, mirror, network } = stack;
  const gateway = layersOn(stack).gateway ? stack.gateway : undefined;
  return [
    ...entries(stack.nodes).flatMap(([index, node]) => named(["nodes", index, "name"], node.name, node.address)),
    ...named(["cluster", "apiName"], cluster?.apiName, cluster?.apiAddress),
    ...(mirror?.address ? named(["mirror", "url"], mirrorHost(mirror), mirror.address) : []),
    ...registryNames(stack).filter(({ address }) => address),
    ...named(["gateway", "domain"], gateway?.domain, gateway?.address),
    ...entries(gateway?.hostnames).flatMap(([index, name]) =>
      named(["gateway", "hostnames", index], name, gateway?.address),
    ),
    ...Object.entries(network?.extraHosts ?? {}).flatMap(([name, address]) =>
      named(["network", "extraHosts", name], name, address),
    ),
  ];
}

/** The names that the site gives to other addresses than the Gateway's. */
export function otherHostNames(stack: Draft): (string | undefined)[] {
  const others = staticNames(stack).filter(({ address }) => address !== stack.gateway?.address || !address);
  return [...others.map(({ name }) => name), mirrorHost(stack.mirror)];
}

export function* namesAreUnambiguous(stack: Draft, _: unknown, origins: Origins): Iterable<Problem> {
  const names = staticNames(stack);
  for (const [later, earlier] of repeats(names, (each) => each.name)) {
    const bothNodes = later.path[0] === "nodes";
    if (bothNodes || !later.address || !earlier.address || later.address === earlier.address) continue;
    const clash = `${later.name} would be both ${later.address} and, by ${describePlace(origins, earlier.path)}, ${earlier.address}.`;
    yield problem(later.path, undefined, `${clash} Give each address a name of its own.`);
  }
  const domain = stack.cluster?.dnsDomain;
  for (const { path, name, address } of names) {
    if (name === "localhost" && !address?.startsWith("127.")) {
      yield problem(path, name, "every host already uses this name for itself. Choose another.");
    }
    if (domain && (name === domain || name.endsWith(`.svc.${domain}`) || name === `svc.${domain}`)) {
      yield problem(path, name, `pods know this name as part of cluster.dnsDomain (${domain}). Choose one outside it.`);
    }
  }
}

export function* namesResolve(stack: Draft, asWritten: unknown): Iterable<Problem> {
  const { mirror, network } = stack;
  const host = mirrorHost(mirror);
  if (host && isIPv4(host) && mirror?.address && mirror.address !== host) {
    yield problem(["mirror", "address"], mirror.address, `mirror.url already names ${host}. Remove this key.`);
  }
  if (network?.dnsServers?.length !== 0) return;

  const noDns = "network.dnsServers is empty, so nothing resolves";
  if (host && !isIPv4(host) && !mirror?.address) {
    yield problem(
      ["mirror", "address"],
      undefined,
      `missing: ${noDns} ${host}. Add the mirror's address, or a DNS server.`,
    );
  }
  const known = new Set([host, ...staticNames(stack).map((each) => each.name)]);
  for (const { path, name } of registryNames(stack).filter((each) => !known.has(each.name)))
    yield problem(
      [...path.slice(0, 2), "address"],
      undefined,
      `missing: ${noDns} ${name}. Add the registry's address.`,
    );
  const wanted = [
    ...entries(network.ntpServers).flatMap(([index, name]) => named(["network", "ntpServers", index], name)),
    ...(hasBadUrl(stack, asWritten) ? [] : mirrorLocations(stack)).flatMap(([path, url]) =>
      url.includes("://") ? named(path, new URL(url).hostname) : [],
    ),
  ];
  for (const { path, name } of wanted.filter((each) => !known.has(each.name))) {
    yield problem(path, undefined, `${noDns} ${name}. Add it to network.extraHosts, or write its address.`);
  }
}
