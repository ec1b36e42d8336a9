// Rules see one list, in which the groups' members follow `nodes`. Problems must name what the user wrote instead.
import { type Path, valueAt } from "../../lib/merge";
import { formatPath, isWithin, type Problem } from "../problems";
import { OWN_KEYS } from "../schema/node-groups";

export interface Place {
  readonly path: Path;
  readonly written: unknown;
}

/** Where the keys of a group's member come from. */
export interface Origin {
  readonly name: unknown;
  readonly group: Place;
  /** Its entry in `members`. */
  readonly entry?: Place;
  /** Set if its name comes from the group's run. */
  readonly inRun: boolean;
}

/** By position in the one list. An entry of `nodes` has none. */
export type Origins = ReadonlyMap<number, Origin>;

export function originAt(origins: Origins, [list, index]: Path): Origin | undefined {
  return list === "nodes" && typeof index === "number" ? origins.get(index) : undefined;
}

/** How many of `keys` a place spells out. */
function depthIn(place: Place | undefined, keys: Path): number {
  return keys.findLastIndex((_, depth) => valueAt(place?.written, keys.slice(0, depth + 1)) !== undefined) + 1;
}

/** The place in the file of a path such as `nodes[3].gpu.model`. Any other path is its own. */
function placeOf(origins: Origins, path: Path): Path {
  const origin = originAt(origins, path);
  if (!origin) return path;
  const { group, entry, inRun } = origin;
  const keys = path.slice(2);
  const run = [...group.path, "run"];
  if (inRun && keys[0] === "name") return [...run, "names"];
  if (keys.length === 0 || OWN_KEYS.includes(String(keys[0]))) {
    return entry && (!inRun || depthIn(entry, keys) > 0) ? [...entry.path, ...keys] : run;
  }
  // A member's list replaces the group's, so a position in it can only be the member's.
  const position = keys.findIndex((key) => typeof key === "number");
  const wanted = position === -1 ? keys : keys.slice(0, position);
  const own = entry && depthIn(entry, wanted) >= Math.max(depthIn(group, wanted), 1);
  return [...(own ? entry : group).path, ...keys];
}

/** For one problem to refer to another place. */
export function describePlace(origins: Origins, path: Path): string {
  return formatPath(placeOf(origins, path));
}

/** Two problems of one kind differ only in the names, addresses and positions that they mention. */
function kindOf({ message }: Problem): string {
  return message.replace(/\(.*?\)|\d+/g, "");
}

/** Moves each problem to its place in the file. A mistake in a group is reported once, not for each member. */
export function relocate(origins: Origins, problems: readonly Problem[]): Problem[] {
  const merged = new Map<unknown, { first: Problem; more: number }>();
  for (const each of problems) {
    const origin = originAt(origins, each.path);
    const path = placeOf(origins, each.path);
    // What a run gives a member is written nowhere, so the message has to spell it out.
    const given = origin !== undefined && isWithin(path, [...origin.group.path, "run"]);
    const gift = each.path[2] === "name" ? "a member the name" : `${String(origin?.name)} the address`;
    const message = given && each.found ? `it gives ${gift} ${each.found}: ${each.message}` : each.message;
    const key = origin ? JSON.stringify([path, given ? kindOf(each) : message]) : each;
    const earlier = merged.get(key);
    if (earlier) earlier.more += Number(given);
    else merged.set(key, { first: { ...each, path, message, ...(given && { found: undefined }) }, more: 0 });
  }
  return [...merged.values()].map(({ first, more }) =>
    more > 0 ? { ...first, message: `${first.message} The same goes for ${more} more of the run.` } : first,
  );
}
