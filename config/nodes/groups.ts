import { closest } from "fastest-levenshtein";
import type { z } from "zod";
import { toAddress, toNumber } from "../../lib/ipv4";
import { isMapping, type Path, valueAt } from "../../lib/merge";
import { formatPath, problem, type Problem } from "../problems";
import { repeats } from "../rules/rule";
import { run as runSchema, sharedSettings } from "../schema/node-groups";
import { node as nodeSchema } from "../schema/nodes";
import { fieldsOf } from "../schema/walk";
import { layOver } from "./lay-over";
import type { Origin, Origins, Place } from "./origin";

type Run = z.output<typeof runSchema>;

interface Member {
  /** As if it were written in `nodes`. */
  readonly node: unknown;
  readonly origin: Origin;
}

interface Expansion {
  readonly members: readonly Member[];
  readonly problems: readonly Problem[];
}

/** Name to address. Both follow from a member's number alone, so no edit to another member moves them. */
function addressesOfRun({ names, firstNumber, firstAddress, count }: Run): Map<string, string> {
  const nameOf = (number: number): string => names.replace(/#+/, (row) => String(number).padStart(row.length, "0"));
  const first = toNumber(firstAddress);
  return new Map(Array.from({ length: count }, (_, step) => [nameOf(firstNumber + step), toAddress(first + step)]));
}

/** Only the keys that `schema` has: the others have been reported where they stand. */
function knownKeys(schema: z.ZodType, value: unknown): unknown {
  const fields = fieldsOf(schema);
  if (fields.size === 0 || !isMapping(value)) return value;
  const known = [...fields].filter(([key]) => Object.hasOwn(value, key));
  return Object.fromEntries(known.map(([key, field]) => [key, knownKeys(field, value[key])]));
}

function placesIn({ path, written }: Place, key: string): Place[] {
  const list = valueAt(written, [key]);
  return Array.isArray(list)
    ? list.map((each: unknown, index) => ({ path: [...path, key, index], written: each }))
    : [];
}

function nameOf(entry: Place): unknown {
  return valueAt(entry.written, ["name"]);
}

function* strays(group: Place, run: Run, addresses: ReadonlyMap<string, string>): Iterable<Problem> {
  const names = [...addresses.keys()];
  const outside = (path: Path, name: string, remedy: string): Problem => {
    const extent = names.length > 0 ? `goes from ${names[0]} to ${names.at(-1)}` : "is empty";
    const guess = names.length > 0 ? ` Did you mean ${closest(name, names)}?` : "";
    return problem(path, name, `the run ${extent}, and has no such name.${guess} ${remedy}`);
  };
  for (const [index, name] of run.skip.entries()) {
    if (!addresses.has(name)) yield outside([...group.path, "run", "skip", index], name, "Correct or remove it.");
  }
  for (const [[index, name]] of repeats([...run.skip.entries()], ([, each]) => each)) {
    yield problem([...group.path, "run", "skip", index], name, "it is in this list twice. Keep one.");
  }
  const entries = placesIn(group, "members");
  const skipped = new Set(run.skip);
  for (const entry of entries) {
    const [path, name] = [[...entry.path, "name"], nodeSchema.shape.name.safeParse(nameOf(entry)).data];
    if (name === undefined) continue;
    if (!addresses.has(name)) yield outside(path, name, "Correct it, raise run.count, or remove this entry.");
    else if (skipped.has(name)) yield problem(path, name, "run.skip leaves it out, so this does nothing. Keep one.");
  }
  for (const [later, earlier] of repeats(entries, nameOf)) {
    const message = `${formatPath(earlier.path)} is about the same member, and only one can count. Merge the two.`;
    yield problem([...later.path, "name"], nameOf(later), message);
  }
}

function expandGroup(group: Place): Expansion {
  const shared = knownKeys(sharedSettings, group.written);
  const entries = placesIn(group, "members");
  const written = valueAt(group.written, ["run"]);
  const member = (origin: Origin, given: object = {}): Member => {
    const own = origin.entry ? knownKeys(nodeSchema, origin.entry.written) : {};
    return { origin, node: layOver(layOver(shared, given), own) };
  };
  // Stands for members that cannot be told, so that no rule takes the list for complete.
  const unknown = [{ node: undefined, origin: { name: undefined, group, inRun: true } }];

  if (written === undefined) {
    if (Array.isArray(valueAt(group.written, ["members"]))) {
      return {
        members: entries.map((entry) => member({ name: nameOf(entry), group, entry, inRun: false })),
        problems: [],
      };
    }
    const isBare = isMapping(group.written) && group.written.members === undefined;
    const message = "it has no machines. List them in members, or add a run with names, firstAddress and count.";
    return { members: unknown, problems: isBare ? [problem(group.path, undefined, message)] : [] };
  }
  const run = runSchema.safeParse(written).data;
  if (!run) return { members: unknown, problems: [] };

  const addresses = addressesOfRun(run);
  const entryOf = new Map(entries.map((entry) => [nameOf(entry), entry]));
  const skipped = new Set(run.skip);
  const members = [...addresses]
    .filter(([name]) => !skipped.has(name))
    .map(([name, address]) => member({ name, group, entry: entryOf.get(name), inRun: true }, { name, address }));
  return { members, problems: [...strays(group, run, addresses)] };
}

/** In overrides a null takes a key out, so somebody will try it here. `raw` still has its blank keys. */
export function blanksOverGroups(raw: unknown): Problem[] {
  const message = `a blank does not take the group's out. Remove this key, or list the machine outside the group.`;
  return placesIn({ path: [], written: raw }, "nodeGroups").flatMap((group) =>
    placesIn(group, "members").flatMap(({ path, written }) =>
      ["gpu", "rdma", "labels", "taints", "schedulable", "kubelet", "dataDir"]
        .filter((key) => valueAt(written, [key]) === null && valueAt(group.written, [key]))
        .map((key) => problem([...path, key], undefined, message)),
    ),
  );
}

export interface Flattening {
  /** The stack as written, but with the groups' members at the end of `nodes`. */
  readonly flattened: unknown;
  readonly origins: Origins;
  readonly problems: readonly Problem[];
}

export function expandGroups(input: unknown): Flattening {
  if (!isMapping(input) || input.nodeGroups === undefined)
    return { flattened: input, origins: new Map(), problems: [] };
  const { nodeGroups, nodes = [], ...rest } = input;
  const groups = placesIn({ path: [], written: input }, "nodeGroups").map(expandGroup);
  const problems = groups.flatMap((group) => group.problems);
  const members = groups.flatMap((group) => group.members);
  const listed: unknown[] = Array.isArray(nodes) ? nodes : [undefined];
  const all = Array.isArray(nodeGroups) ? [...listed, ...members.map(({ node }) => node)] : [...listed, undefined];
  const origins = new Map(members.map(({ origin }, index) => [listed.length + index, origin]));
  return { flattened: { ...rest, nodes: all }, origins, problems };
}
