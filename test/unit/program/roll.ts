import { built, given, inCluster, inStack, NOW, onHost, planOf, seenBy } from "../../support/facts";
import { plainSite } from "../../support/shapes";
import { changes, deletions, memoryOf } from "./compare";
import { declare, once } from "./declare";

/** In their turns: cp1 holds the VIP. */
const PLANES = ["cp2", "cp3", "cp1"];
const WORKERS = ["w1", "w2", "w3"];
const NODES = [...PLANES, ...WORKERS];

const OLD = plainSite(3, 3, { cluster: { maxUnavailable: 2 } });
const NEW = plainSite(3, 3, { cluster: { maxUnavailable: 2 }, versions: { kubernetes: "v1.36.5" } });
const FACTS = given(built(OLD), seenBy(NEW), inCluster({ vipHolder: "cp1" }));

describe("an upgrade", () => {
  const upgrade = once(() => declare(NEW, { facts: FACTS, nonce: NOW }));
  /** The nodes whose `step` is over before `id` begins. */
  const doneBefore = async (id: string, step: string) =>
    new Set((await upgrade()).before(id).flatMap((other) => new RegExp(`^(\\w+)-${step}$`).exec(other)?.[1] ?? []));

  test("is staged on every host side by side, and only then is etcd saved", async () => {
    const graph = await upgrade();
    for (const node of NODES) expect(graph.before(`${node}-stage`)).toEqual([`${node}-names`, `${node}-os`]);
    expect(await doneBefore("etcd-snapshot", "stage")).toEqual(new Set(NODES));
  });

  test("touches nothing but the hosts' OS before the snapshot", async () => {
    const graph = await upgrade();
    const early = graph.steps.filter(({ id }) => !graph.before(id).includes("etcd-snapshot")).map(({ id }) => id);
    expect(early.filter((id) => !/-(names|os|stage)$/.test(id))).toEqual(["etcd-snapshot"]);
  });

  test("takes the control planes one at a time, the holder of the address last", async () => {
    for (const [turn, node] of PLANES.entries())
      expect(await doneBefore(`${node}-control-plane`, "control-plane")).toEqual(new Set(PLANES.slice(0, turn)));
  });

  test.each(NODES)("drains %s only after every API server is new", async (node) => {
    expect(await doneBefore(`${node}-runtime`, "control-plane")).toEqual(new Set(PLANES));
  });

  test.each([
    ["cp2", []],
    ["cp3", ["cp2"]],
    ["cp1", ["cp2", "cp3"]],
    ["w1", PLANES],
    ["w2", PLANES],
    ["w3", [...PLANES, "w1", "w2"]],
  ])("drains %s when just %j are back", async (node, earlier) => {
    expect(await doneBefore(`${node}-runtime`, "kubelet")).toEqual(new Set(earlier));
  });

  test("changes no layer while a node is still drained", async () => {
    const graph = await upgrade();
    const layers = graph.custom.filter(({ type, id }) => type.startsWith("kubernetes:") || id.endsWith("-ready"));
    expect(layers.length).toBeGreaterThan(10);
    for (const layer of layers)
      expect(graph.upstream(layer).map(({ id }) => id)).toEqual(
        expect.arrayContaining(NODES.map((node) => `${node}-kubelet`)),
      );
  });

  test("keeps its own steps behind the guard, and deletes nothing", async () => {
    const graph = await upgrade();
    expect(graph.before("Guard/guard")).toEqual(graph.custom.map(({ id }) => id));
    expect(deletions(await declare(OLD), graph)).toEqual([]);
  });

  test("is followed by a run that makes, changes and deletes nothing, although the address has moved", async () => {
    const graph = await upgrade();
    const { hosts, kubeconfig } = planOf(NEW, FACTS, NOW);
    const recorded = hosts.map(({ node, runs }) =>
      onHost(node.name, ({ records }) => {
        const ran = { ...runs, kubeconfig };
        const renewed = Object.entries(records).map(([step, record]) => [
          step,
          { ...record, revision: ran[step as keyof typeof ran]!.revision },
        ]);
        return { records: Object.fromEntries(renewed) };
      }),
    );
    const facts = given(built(NEW), ...recorded, inStack(memoryOf(graph)), inCluster({ vipHolder: "cp2" }));
    expect(changes(graph, await declare(NEW, { facts, nonce: "cccccccccccc" }))).toEqual([]);
  });
});

test("every node has pulled a new Cilium before its release changes", async () => {
  const graph = await declare(OLD, { facts: built(OLD), nonce: NOW, stagedImages: ["quay.io/cilium/cilium:next"] });
  for (const stage of NODES.map((node) => `${node}-stage`)) {
    expect(graph.before("Release/cilium")).toContain(stage);
    expect(graph.get(stage).inputs).toMatchObject({
      update: expect.stringContaining(" stage-"),
      stdin: expect.stringContaining("quay.io/cilium/cilium:next"),
    });
  }
});
