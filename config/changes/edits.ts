import { isDeepStrictEqual } from "node:util";
import { byName, sortKeys } from "../../lib/collections";
import { nameList } from "../../lib/lists";
import { isMapping, type Path, valueAt } from "../../lib/merge";
import { manifestName } from "../apps/names";
import { layersOn } from "../layer-settings";
import { resolveMirror } from "../mirror";
import { formatPath, show } from "../problems";
import { type Stack, stackSchema } from "../schema";
import { fieldsOf, itemOf, schemaAt } from "../schema/walk";
import { namesSecret } from "../secret-names";

/** Every key with its default, each layer's `enabled` decided, and groups' members among the nodes. */
export type Settings = Readonly<Record<string, unknown>>;

export function settingsOf(stack: Stack): Settings {
  const layers = Object.entries(layersOn(stack)).map(([key, enabled]): [string, object] => [
    key,
    { ...(valueAt(stack, [key]) as object | undefined), enabled },
  ]);
  const lists = (["nodes", "registries", "teams", "workspaces", "routes"] as const).map((key): [string, object] => [
    key,
    [...stack[key]].sort(byName),
  ]);
  const all = {
    ...stack,
    nodeGroups: undefined,
    mirror: { ...stack.mirror, bundlePath: resolveMirror(stack).bundlePath },
    ...Object.fromEntries([...layers, ...lists]),
    // By their names, so that an edit shows as that of one object's field.
    addons: stack.addons.toSorted(byName).map((addon) => ({
      ...addon,
      manifests: Object.fromEntries(addon.manifests.map((each) => [manifestName(each), each])),
    })),
  };
  return JSON.parse(
    JSON.stringify(all, (_, value: unknown) => (isMapping(value) ? sortKeys(value) : value)),
  ) as Settings;
}

export interface Edit {
  /** An item of a list is 0. */
  readonly path: Path;
  /** The name of that item. */
  readonly item?: string;
  readonly from: unknown;
  readonly to: unknown;
}

/** Mappings are compared key by key, and all else whole. */
export function changedFields(from: unknown, to: unknown, path: Path = []): Edit[] {
  if (isDeepStrictEqual(from, to)) return [];
  if (![from, to].every((side) => side === undefined || isMapping(side))) return [{ path, from, to }];
  const keys = Object.keys({ ...(from as object), ...(to as object) }).sort();
  return keys.flatMap((key) => changedFields(valueAt(from, [key]), valueAt(to, [key]), [...path, key]));
}

function byItsName(list: unknown): Map<string, unknown> {
  return new Map((Array.isArray(list) ? list : []).map((item) => [String(valueAt(item, ["name"])), item]));
}

export function editsBetween(from: unknown, to: unknown, path: Path = [], item?: string): Edit[] {
  // A record from before a list existed lacks it.
  if (isDeepStrictEqual(from ?? [], to ?? [])) return [];
  const schema = schemaAt(stackSchema, path);
  if (fieldsOf(itemOf(schema)).has("name")) {
    const [old, now] = [byItsName(from), byItsName(to)];
    const names = [...new Set([...old.keys(), ...now.keys()])].sort();
    return names.flatMap((name) => editsBetween(old.get(name), now.get(name), [...path, 0], name));
  }
  const keys = [...fieldsOf(schema).keys()];
  if (keys.length === 0) return changedFields(from, to, path).map((edit) => ({ ...edit, item }));
  if (from === undefined || to === undefined) return [{ path, item, from, to }];
  return keys.flatMap((key) => editsBetween(valueAt(from, [key]), valueAt(to, [key]), [...path, key], item));
}

function shown(value: unknown, path: Path): string {
  if (value === undefined) return "unset";
  if (typeof value === "boolean") return String(value);
  // The schema's own keys hold no secret. What lies under a free-form one may.
  const own = path.filter((_, depth) => !schemaAt(stackSchema, path.slice(0, depth + 1)));
  if (own.some(namesSecret)) return "(hidden)";
  if (!Array.isArray(value)) return show(value) ?? "";
  // A free-form list may be of arguments or of variables, with nothing to tell a secret by.
  if (own.length > 0) return `a list of ${value.length}`;
  return `[${nameList(value.map((each) => show(isMapping(each) ? Object.values(each).join(" ") : each) ?? ""))}]`;
}

export function keyOfEdit({ path, item }: Edit): string {
  return formatPath(path).replace("[0]", `[${item}]`);
}

/** `cluster.kubelet.maxPods: unset -> 200`. */
export function describeEdit(edit: Edit): string {
  const { path, from, to } = edit;
  if (fieldsOf(schemaAt(stackSchema, path)).size > 0) return `${keyOfEdit(edit)}: ${to ? "added" : "removed"}`;
  return `${keyOfEdit(edit)}: ${shown(from, path)} -> ${shown(to, path)}`;
}
