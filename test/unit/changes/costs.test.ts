import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Cost, costOfEdit, COSTS } from "../../../config/changes/costs";
import { describeEdit, editsBetween } from "../../../config/changes/edits";
import { stackKeys } from "../../../config/schema/explain";
import { fieldsOf, itemOf } from "../../../config/schema/walk";
import { groupBy } from "../../../lib/collections";
import { expectGolden } from "../../support/golden";
import { labNodes, labSite, siteWith } from "../../support/sites";
import { siteWithAlice } from "../apps/sites";

test("every key has one cost, and every cost a key", () => {
  // A group only stands for entries of `nodes`.
  const leaves = stackKeys()
    .filter(({ schema, path }) => fieldsOf(itemOf(schema) ?? schema).size === 0 && path[0] !== "nodeGroups")
    .map(({ name }) => name);
  expect(COSTS.flatMap(([, keys]) => keys).sort()).toEqual(leaves.sort());
});

test.each<[Cost["kind"], ...string[]]>([
  ["restarts", "cluster", "kubelet", "maxPods"],
  ["restarts", "cluster", "kubelet", "evictionHard", "memory.available"],
  ["drains", "cluster", "kubelet", "cpuManagerPolicy"],
  ["drains", "cluster", "kubelet", "aFieldOfALaterVersion"],
  ["restarts", "containerd", "config", "plugins", "io.containerd.cri.v1.images", "max_concurrent_downloads"],
  ["drains", "containerd", "config", "plugins", "io.containerd.runtime.v2.task", "platforms"],
  ["drains", "containerd", "config", "disabled_plugins"],
  ["refused", "containerd", "config", "root"],
  ["refused", "containerd", "config", "plugins", "io.containerd.cri.v1.images", "snapshotter"],
  ["nothing", "ssh", "bastion"],
  ["restarts", "storage", "nfs"],
])("%s: %s %s %s", (kind, ...path) => {
  expect(costOfEdit(path).kind).toBe(kind);
});

describe("an edit's line", () => {
  const lines = (from, to) => editsBetween(from.settings, to.settings).map(describeEdit);

  test.each([
    [{ cluster: { kubelet: { maxPods: 200 } } }, "cluster.kubelet.maxPods: unset -> 200"],
    [{ nodes: labNodes({ "gpu-h200": { gpu: { splitCount: 2 } } }) }, "nodes[gpu-h200].gpu.splitCount: 10 -> 2"],
    [
      {
        nodes: labNodes()
          .slice(0, -1)
          .concat(labNodes({ "gpu-b300": { state: "absent" } }).slice(-1)),
        rdma: { enabled: true },
      },
      'nodes[gpu-b300].state: "present" -> "absent"',
    ],
    [{ gpu: { hami: { values: { a: { apiToken: "hunter2" } } } } }, "gpu.hami.values.a.apiToken: unset -> (hidden)"],
    [
      { gpu: { hami: { values: { a: [{ name: "TOKEN", value: "hunter2" }] } } } },
      "gpu.hami.values.a: unset -> a list of 1",
    ],
    [
      { gpu: { hami: { values: { a: "postgres://me:hunter2@db" } } } },
      "gpu.hami.values.a: unset -> (not shown: it may hold a secret)",
    ],
  ])("for %j", (edit, line) => {
    expect(lines(labSite(), siteWith(edit))).toEqual([line]);
  });

  test("is there for each layer that goes with Cilium", () => {
    expect(lines(labSite(), siteWith({ cilium: { enabled: false } }))).toEqual(
      ["cilium", "gateway", "l2", "loadBalancer"].map((key) => `${key}.enabled: true -> false`),
    );
  });

  test("is one for a whole workspace, and none for another order of the nodes", () => {
    expect(lines(siteWithAlice({}, { workspaces: [] }), siteWithAlice())).toEqual(["workspaces[alice]: added"]);
    expect(lines(labSite(), siteWith({ nodes: labNodes().reverse() }))).toEqual([]);
  });
});

test("the manual has the table's costs", () => {
  const PAGE = "docs/upgrades.md";
  const wrapped = (text: string) => text.match(/\S.{0,117}(?= |$)/g)!.join("\n  ");
  // `a.b`, `a.c` as `a.{b,c}`.
  const folded = (keys: readonly string[]) =>
    [...groupBy(keys, (key) => key.replace(/\.[^.]*$/, ""))].flatMap(([section, alike]) => {
      const chunks = alike
        .map((key) => key.slice(section.length + 1))
        .join(",")
        .match(/[^,].{0,80}(?=,|$)/g)!;
      return chunks.map((chunk) => `\`${section}.${chunk.includes(",") ? `{${chunk}}` : chunk}\``);
    });
  const textOf = ({ kind, parts, note }: Cost) => {
    const restarted = parts.length > 5 ? "several services" : parts.filter((part) => part !== "eviction").join(", ");
    const evicts = parts.includes("eviction") && "evicts the pods that no longer belong there";
    const cost = kind === "restarts" ? [evicts, restarted && `restarts ${restarted}`] : [`**${kind}**`];
    return [...cost, note].filter(Boolean).join("; ");
  };
  const rows = [...groupBy(COSTS, ([cost]) => (cost.kind === "nothing" ? undefined : textOf(cost)))].map(
    ([text, alike]) => wrapped(`- ${folded(alike.flatMap(([, keys]) => keys)).join(", ")}: ${text}`),
  );
  const [before, , after] = readFileSync(join(__dirname, "../../..", PAGE), "utf8").split(
    /<!-- prettier-ignore-(?:start|end) -->\n/,
  );
  expectGolden(
    PAGE,
    `${before}<!-- prettier-ignore-start -->\n${rows.join("\n")}\n<!-- prettier-ignore-end -->\n${after}`,
  );
});
