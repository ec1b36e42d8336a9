import { type Path, valueAt } from "../../lib/merge";
import { formatPath, problem, type Problem } from "../problems";
import { otherHostNames } from "../rules/names";
import { entries, repeats, type Rule, wellFormed } from "../rules/rule";
import type { Draft } from "../schema";
import { nodes } from "../schema/nodes";
import { ADDON_RULES } from "./addon-rules";
import { hostnameOf, isBare } from "./names";
import { type ClusterProfile, profileOf } from "./profile";
import { routeProblems } from "./route-problems";
import { route } from "./schema";
import { workspace } from "./schema/workspace";
import { STORAGE_RULES } from "./storage-rules";
import { TEAM_RULES } from "./team-rules";
import { fixedAddresses, fixedNodePorts, workspaceProblems } from "./workspace-problems";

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
  for (const key of ["registries", "teams", "workspaces", "routes", "addons"] as const) {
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
    const team = entries(stack.teams).find(([, { name }]) => name === item.path?.split("/")[1])?.[1].name;
    if (isBare(item) && hostname !== stack.gateway?.address)
      yield problem([...path, "hostname"], hostname, `the Gateway's address is ${stack.gateway?.address}. Write that.`);
    if (isBare(item) && team && team !== item.namespace)
      yield problem([...path, "path"], item.path, `on the bare address, /${team} is the team's. Choose another.`);
    if (taken.has(hostname))
      yield problem(
        path,
        undefined,
        `${hostname} already names another address in this site. Choose another hostname.`,
      );
  }
}

export const APP_RULES: readonly Rule[] = [
  namesAreUnique,
  ...TEAM_RULES,
  workspacesCanRun,
  routesCanBeServed,
  ...STORAGE_RULES,
  ...ADDON_RULES,
];
