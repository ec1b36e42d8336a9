import { built, dead, given, inStack, NOW, seenBy, unlisted, wiped, type Event } from "../../support/facts";
import type { Graph } from "../../support/pulumi";
import { plainNodes, plainSite } from "../../support/shapes";
import { changes, deletions, memoryOf, updates } from "./compare";
import { declare, once } from "./declare";

const ADDRESS_OF_CP1 = "192.168.222.10";
const CP4 = { name: "cp4", address: "192.168.222.13", role: "control-plane" };

/** With allowDestroy, where a deleted membership would reset its host. */
function withFirst(state: string, more: object[] = [], versions = {}) {
  const nodes = plainNodes(3, 1).map((node) => (node.name === "cp1" ? { ...node, state } : node));
  return plainSite(3, 1, { nodes: [...nodes, ...more], cluster: { allowDestroy: true }, versions });
}

const SITE = withFirst("present");
const first = once(() => declare(SITE));
const aimedAtFirst = (graph: Graph) =>
  graph.steps.filter((step) => step.input("connection", "host") === ADDRESS_OF_CP1);

async function next(before: Graph, site: typeof SITE, ...events: Event[]) {
  return declare(site, { facts: given(built(SITE), seenBy(site), inStack(memoryOf(before)), ...events), nonce: NOW });
}

describe.each(["offline", "lost"])("when the first control plane is %s", (state) => {
  const away = once(async () => next(await first(), withFirst(state), dead("cp1")));

  test("no step is made, run or deleted on its host", async () => {
    const [before, graph] = [await first(), await away()];
    const [existing, changed] = [before.steps.map(({ urn }) => urn), updates(before, graph)];
    expect(aimedAtFirst(graph).length).toBeGreaterThan(5);
    expect(aimedAtFirst(graph).filter(({ urn, id }) => !existing.includes(urn) || changed.includes(id))).toEqual([]);
    expect(deletions(before, graph)).toEqual([]);
  });

  test("its steps are dropped without a saved `delete` later, and only behind the guard", async () => {
    const graph = await away();
    const own = graph.steps.filter((step) => graph.groupOf(step) === "cp1" && !/release|forget/.test(step.id));
    expect(own.map(({ id }) => id)).toContain("cp1-membership");
    expect(own.filter(({ retainOnDelete }) => !retainOnDelete)).toEqual([]);
    expect(graph.before("Guard/guard")).toEqual(graph.custom.map(({ id }) => id));
  });

  test("the survivors run the cluster's steps, and wait for none of its own", async () => {
    const graph = await away();
    expect(graph.get("kubeconfig").input("connection", "host")).toBe("192.168.222.11");
    expect(graph.upstream(graph.get("gateway-ready")).filter((step) => aimedAtFirst(graph).includes(step))).toEqual([]);
  });
});

describe("a lost control plane", () => {
  test("is out of etcd, and its Node gone, before its successor is let in", async () => {
    const graph = await next(await first(), withFirst("lost", [CP4]), dead("cp1"));
    expect(graph.before("cp1-release")).toEqual([]);
    expect(graph.before("cp1-forget")).toEqual(["cp1-release"]);
    expect(graph.before("cp4-ticket")).toContain("cp1-forget");
    expect(graph.has("cp1-reset")).toBe(false);
  });

  test("is given up before an upgrade's snapshot", async () => {
    const graph = await next(await first(), withFirst("lost", [], { kubernetes: "v1.36.5" }), dead("cp1"));
    expect(graph.before("etcd-snapshot")).toContain("cp1-forget");
  });
});

describe("an absent control plane", () => {
  const site = withFirst("absent");
  const leaving = once(async () => next(await first(), site));

  test("hands over the VIP before it is drained", async () => {
    const graph = await leaving();
    expect(graph.before("cp1-release")).toContain("cp1-step-down");
    expect(
      aimedAtFirst(graph)
        .map(({ id }) => id)
        .sort(),
    ).toEqual(["cp1-reset", "cp1-step-down"]);
  });

  test("may then be switched off: the next run has nothing to do on it, and deletes nothing", async () => {
    const graph = await leaving();
    const later = await next(graph, site, wiped("cp1"), unlisted("cp1"), dead("cp1"));
    expect(changes(graph, later).filter((id) => id.startsWith("cp1-"))).toEqual([]);
  });
});
