import type { Declared, Graph } from "../../support/pulumi";
import { firstUp } from "../program/declare";
import { blocksOf } from "./pages";

/** `a[Label] & b --> c --> d` is three edges. */
function drawnEdges() {
  const lines = blocksOf("README.md", "mermaid")[0]!
    .replace(/\[.*?\]/g, "")
    .split("\n");
  return lines.flatMap((line) => {
    const stages = line.split("-->").map((stage) => stage.split("&").map((id) => id.trim()));
    return stages.slice(1).flatMap((ids, index) => stages[index]!.flatMap((from) => ids.map((to) => [from, to])));
  });
}

/** A layer's box has its name. Keys, timers and the cluster's own small steps have none. */
function boxOf(graph: Graph, resource: Declared) {
  if (/-(os|runtime|kubelet)$/.test(resource.id)) return "hosts";
  if (resource.id.endsWith("-membership")) return resource.id.startsWith("k8s-cp") ? "control-planes" : "workers";
  const parent = graph.all.find(({ urn }) => urn === resource.parent);
  return /^gpuplane:index:(?!Host$|GpuCluster$|RootCa$)/.test(parent?.type ?? "") ? parent?.name : undefined;
}

test("the README's graph has just the edges of the lab's resources that no others imply", async () => {
  const graph = await firstUp();
  const before = new Map<string, Set<string>>();
  for (const resource of graph.custom) {
    const box = boxOf(graph, resource);
    if (!box) continue;
    const earlier = graph.upstream(resource).flatMap((each) => boxOf(graph, each) ?? []);
    before.set(box, new Set([...(before.get(box) ?? []), ...earlier].filter((other) => other !== box)));
  }
  const direct = [...before].flatMap(([to, all]) =>
    [...all].filter((from) => ![...all].some((via) => before.get(via)!.has(from))).map((from) => [from, to]),
  );
  expect(drawnEdges().sort()).toEqual(direct.sort());
});
