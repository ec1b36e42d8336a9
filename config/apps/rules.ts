import { isIPv4 } from "node:net";
import type { z } from "zod";
import { type Path, valueAt } from "../../lib/merge";
import { layersOn } from "../layer-settings";
import { INFRASTRUCTURE_NAMESPACES, NAMESPACES, RELEASES } from "../layers";
import { formatPath, problem, type Problem } from "../problems";
import { entries, repeats, type Rule } from "../rules/rule";
import type { Draft } from "../schema";
import { nodes } from "../schema/nodes";
import { hostnameOf, NFS_RELEASE } from "./names";
import { type ClusterProfile, profileOf } from "./profile";
import { routeProblems } from "./route-problems";
import { route } from "./schema";
import { addon } from "./schema/charts";
import { workspace } from "./schema/workspace";
import { fixedAddresses, fixedNodePorts, workspaceProblems } from "./workspace-problems";

/** The items of a list that are well-formed as a whole. */
function wellFormed<T>(asWritten: unknown, key: string, schema: z.ZodType<T>): { path: Path; item: T }[] {
  const list = valueAt(asWritten, [key]);
  return (Array.isArray(list) ? list : []).flatMap((each, index) => {
    const { data } = schema.safeParse(each);
    return data ? [{ path: [key, index], item: data }] : [];
  });
}

function under(parent: Path, problems: Iterable<Problem>): Problem[] {
  return [...problems].map((each) => ({ ...each, path: [...parent, ...each.path] }));
}

/** A malformed node might be the one that fits. */
function trustedProfile(stack: Draft, asWritten: unknown): ClusterProfile | undefined {
  return nodes.safeParse(valueAt(asWritten, ["nodes"])).success ? profileOf(stack) : undefined;
}

function* unique(claims: readonly { path: Path; value: string | number }[], remedy: string): Iterable<Problem> {
  for (const [later, earlier] of repeats(claims, ({ value }) => value))
    yield problem(later.path, undefined, `${later.value} is taken by ${formatPath(earlier.path)}. ${remedy}`);
}

function* namesAreUnique(stack: Draft): Iterable<Problem> {
  for (const key of ["workspaces", "routes", "addons"] as const) {
    const names = entries<{ name?: string }>(stack[key]).flatMap(([index, { name }]) =>
      name ? [{ path: [key, index, "name"], value: name }] : [],
    );
    yield* unique(names, "Give each a name of its own.");
  }
}

function* workspacesCanRun(stack: Draft, asWritten: unknown): Iterable<Problem> {
  const all = wellFormed(asWritten, "workspaces", workspace);
  const cluster = all.length > 0 ? trustedProfile(stack, asWritten) : undefined;
  if (cluster) yield* all.flatMap(({ path, item }) => under(path, workspaceProblems(item, cluster)));
  const claims = all.flatMap(({ path, item }) => [
    ...fixedAddresses(item).map((value) => ({ path: [...path, "ssh", "address"], value })),
    ...fixedNodePorts(item).map((value) => ({ path: [...path, "ssh", "port"], value })),
  ]);
  yield* unique(claims, "Each replica takes the next one, so leave room for them.");
}

/** The names that the site gives to other addresses than the Gateway's. */
function otherHostNames({ nodes, cluster, mirror, network, gateway }: Draft): (string | undefined)[] {
  const extra = Object.entries(network?.extraHosts ?? {}).filter(([, address]) => address !== gateway?.address);
  return [
    ...entries(nodes).map(([, node]) => node.name),
    cluster?.apiName,
    mirror?.url && new URL(mirror.url).hostname,
    ...extra.map(([name]) => name),
  ];
}

function* routesCanBeServed(stack: Draft, asWritten: unknown): Iterable<Problem> {
  const cluster = profileOf(stack);
  const all = wellFormed(asWritten, "routes", route);
  yield* all.flatMap(({ path, item }) => under(path, routeProblems(item, cluster)));
  const domain = cluster.gateway?.domain;
  if (!domain) return;
  const taken = new Set(otherHostNames(stack));
  for (const [index, { path, item }] of all.entries()) {
    const hostname = hostnameOf(item, domain);
    const rival = all
      .slice(0, index)
      .filter((other) => other.item.name !== item.name && hostnameOf(other.item, domain) === hostname)
      .find((other) => other.item.protocol !== item.protocol || other.item.path === item.path);
    if (rival) {
      const remedy = "Only HTTP routes with different paths can share a name.";
      yield problem(path, undefined, `${formatPath(rival.path)} already serves ${hostname}. ${remedy}`);
    }
    if (taken.has(hostname))
      yield problem(
        path,
        undefined,
        `${hostname} already names another address in this site. Choose another hostname.`,
      );
  }
}

function* nfsServerResolves(stack: Draft): Iterable<Problem> {
  const server = stack.storage?.nfs?.server;
  if (!server || isIPv4(server) || stack.network?.dnsServers?.length !== 0) return;
  if (otherHostNames(stack).includes(server) || server.endsWith(`.svc.${stack.cluster?.dnsDomain}`)) return;
  const why = "network.dnsServers is empty, so nothing resolves this name.";
  yield problem(["storage", "nfs", "server"], server, `${why} Add it to network.extraHosts, or write its address.`);
}

function* addonsAreTheirOwn(stack: Draft, asWritten: unknown): Iterable<Problem> {
  const ours: string[] = [...Object.values(RELEASES), NFS_RELEASE].map(({ name }) => name);
  const reserved = [...ours, ...Object.keys(layersOn(stack)), "storage"];
  const lasting: string[] = [NAMESPACES.cilium, NAMESPACES.certManager];
  const known = new Set(entries(stack.nodes).map(([, node]) => node.name));
  const allKnown = stack.nodes?.every((node) => node?.name);
  for (const { path, item } of wellFormed(asWritten, "addons", addon)) {
    const { name, namespace = name, podSecurity } = item;
    const isOurs = INFRASTRUCTURE_NAMESPACES.some((each) => each === namespace);
    if (reserved.includes(name)) {
      yield problem([...path, "name"], name, "this names a part of the cluster itself. Choose another.");
    } else if (isOurs && !lasting.includes(namespace)) {
      yield problem([...path, "namespace"], namespace, "this namespace comes and goes with a layer. Choose another.");
    } else if (isOurs && podSecurity) {
      yield problem([...path, "podSecurity"], podSecurity, `the level of ${namespace} is ours. Remove this key.`);
    }
    for (const [index, node] of item.nodes.entries()) {
      if (allKnown && !known.has(node))
        yield problem([...path, "nodes", index], node, "no node has this name. Correct it.");
    }
  }
}

function* addonsHaveAnOrder(stack: Draft): Iterable<Problem> {
  const layers = new Map(Object.entries({ ...layersOn(stack), storage: stack.storage?.nfs !== undefined }));
  const addons = entries(stack.addons);
  const edges = new Map(addons.map(([, { name, after }]) => [name, entries(after).map(([, each]) => each)]));
  const upstreamOf = (start: string): Set<string | undefined> => {
    const seen = new Set<string | undefined>([start]);
    for (const name of seen) edges.get(name)?.forEach((next) => seen.add(next));
    return seen;
  };
  for (const [index, { name, after }] of addons) {
    for (const [position, needed] of entries(after)) {
      const complain = (message: string): Problem => problem(["addons", index, "after", position], needed, message);
      if (layers.get(needed) === false) yield complain("this layer is off. Turn it on, or remove this entry.");
      if (layers.has(needed)) continue;
      if (!edges.has(needed)) yield complain(`write an add-on's name, or one of ${[...layers.keys()].join(", ")}.`);
      else if (upstreamOf(needed).has(name)) yield complain(`it waits for ${name} in turn. Break the circle.`);
    }
  }
}

export const APP_RULES: readonly Rule[] = [
  namesAreUnique,
  workspacesCanRun,
  routesCanBeServed,
  nfsServerResolves,
  addonsAreTheirOwn,
  addonsHaveAnOrder,
];
