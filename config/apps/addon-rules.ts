import { valueAt } from "../../lib/merge";
import { layersOn } from "../layer-settings";
import { INFRASTRUCTURE_NAMESPACES, NAMESPACES, RELEASES } from "../layers";
import { problem, type Problem } from "../problems";
import { entries, repeats, type Rule, wellFormed } from "../rules/rule";
import type { Draft } from "../schema";
import { LOCAL_RELEASE, manifestName, manifestsReleaseOf, NFS_RELEASE, USERS_NAMESPACE } from "./names";
import { addon } from "./schema/charts";

const IDENTITY = [["apiVersion"], ["kind"], ["metadata", "name"]];

function* addonsHaveContent(stack: Draft, asWritten: unknown): Iterable<Problem> {
  for (const { path, item } of wellFormed(asWritten, "addons", addon)) {
    const { version, chart, source, values, manifests } = item;
    if (!version && (manifests.length === 0 || chart || source || Object.keys(values).length > 0))
      yield problem(
        [...path, "version"],
        undefined,
        "missing. Add the chart's version. Only `manifests` need no chart.",
      );
    const release = manifestsReleaseOf(item).name;
    if (manifests.length > 0 && stack.addons?.some((other) => other?.name === release))
      yield problem(
        [...path, "manifests"],
        undefined,
        `their release would be ${release}, as another add-on is called.`,
      );
    for (const [index, manifest] of manifests.entries()) {
      for (const field of IDENTITY.filter((each) => typeof valueAt(manifest, each) !== "string"))
        yield problem([...path, "manifests", index, ...field], undefined, "missing. Every object needs it, as text.");
    }
    const named = [...manifests.entries()].filter(([, each]) => valueAt(each, ["metadata", "name"]));
    for (const [[index, twin]] of repeats(named, ([, each]) => manifestName(each)))
      yield problem([...path, "manifests", index], undefined, `the ${manifestName(twin)} is listed twice. Keep one.`);
  }
}

function* addonsAreTheirOwn(stack: Draft, asWritten: unknown): Iterable<Problem> {
  const ours: string[] = [...Object.values(RELEASES), NFS_RELEASE, LOCAL_RELEASE].map(({ name }) => name);
  const reserved = [...ours, ...Object.keys(layersOn(stack)), "storage"];
  const lasting: string[] = [NAMESPACES.cilium, NAMESPACES.certManager];
  const known = new Set(entries(stack.nodes).map(([, node]) => node.name));
  const allKnown = stack.nodes?.every((node) => node?.name);
  for (const { path, item } of wellFormed(asWritten, "addons", addon)) {
    const { name, namespace = name, podSecurity } = item;
    const isOurs = INFRASTRUCTURE_NAMESPACES.some((each) => each === namespace);
    if (reserved.includes(name)) {
      yield problem([...path, "name"], name, "this names a part of the cluster itself. Choose another.");
    } else if (namespace === USERS_NAMESPACE || (isOurs && !lasting.includes(namespace))) {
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
  const layers = new Map(
    Object.entries({ ...layersOn(stack), storage: Boolean(stack.storage?.nfs ?? stack.storage?.local) }),
  );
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

export const ADDON_RULES: readonly Rule[] = [addonsHaveContent, addonsAreTheirOwn, addonsHaveAnOrder];
