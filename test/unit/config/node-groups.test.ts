import fc from "fast-check";
import { parseSite } from "../../../config/parse";
import { parseStackFile } from "../../../config/stack-file";
import { problemsOf } from "./problems";

const BASE = {
  cluster: { apiAddress: "10.20.0.5", podCidr: "10.128.0.0/14" },
  network: { subnet: "10.20.0.0/21", dnsServers: ["10.30.0.53"] },
  nodes: [{ name: "cp1", address: "10.20.0.11", role: "control-plane" }],
};
const RUN = { names: "gpu-###", firstAddress: "10.20.1.1", count: 3 };

const siteOf = (groups: unknown, more = {}) => parseSite({ ...BASE, nodeGroups: groups, ...more });
const workers = (run: object = {}, more: object = {}) => [{ role: "worker", run: { ...RUN, ...run }, ...more }];
const problems = (groups: unknown, more = {}) => problemsOf(() => siteOf(groups, more));
const addresses = (groups: unknown) =>
  Object.fromEntries(siteOf(groups).nodes.flatMap(({ name, address }) => (name === "cp1" ? [] : [[name, address]])));

describe("a run", () => {
  test("pads its numbers, and counts its addresses on past .255", () => {
    expect(addresses(workers({ names: "r1-##.dc", firstNumber: 98, firstAddress: "10.20.1.254" }))).toEqual({
      "r1-98.dc": "10.20.1.254",
      "r1-99.dc": "10.20.1.255",
      "r1-100.dc": "10.20.2.0",
    });
    expect(Object.keys(addresses(workers()))).toEqual(["gpu-001", "gpu-002", "gpu-003"]);
  });

  test("keeps every other member as it is when it grows, shrinks or skips", () => {
    const all = addresses(workers({ count: 300 }));
    fc.assert(
      fc.property(fc.integer({ min: 0, max: 300 }), fc.uniqueArray(fc.nat(299)), (count, gaps) => {
        const skip = gaps.filter((gap) => gap < count).map((gap) => Object.keys(all)[gap]);
        const kept = Object.entries(all).filter(([name], index) => index < count && !skip.includes(name));
        expect(addresses(workers({ count, skip }))).toEqual(Object.fromEntries(kept));
      }),
      { numRuns: 10 },
    );
  });
});

test("a node gives the same site, to the order of its keys, in nodes, in a list and in a run", () => {
  const shared = { role: "worker", gpu: { model: "h200", splitCount: 4 }, labels: { rack: 1, zone: "a" } };
  const taints = [{ key: "gpu", effect: "NoSchedule" }];
  const own = [
    { name: "gpu-001", state: "absent" },
    { name: "gpu-002", gpu: { splitCount: 2 }, labels: { rack: 2, spare: null }, taints: [], ssh: { port: 2222 } },
    { name: "gpu-003", hold: true, address: "10.20.2.9" },
  ];
  const nodes = [
    { ...shared, taints, name: "gpu-003", address: "10.20.2.9", hold: true },
    { ...shared, taints, name: "gpu-001", address: "10.20.1.1", state: "absent" },
    {
      ...shared,
      ...own[1],
      address: "10.20.1.2",
      gpu: { model: "h200", splitCount: 2 },
      labels: { zone: "a", spare: "", rack: 2 },
    },
  ];
  const listed = own.map((member, index) => ({ address: `10.20.1.${index + 1}`, ...member })).reverse();
  const expected = JSON.stringify(siteOf(undefined, { nodes: [...nodes, ...BASE.nodes] }));
  expect(JSON.stringify(siteOf([{ ...shared, taints, run: RUN, members: own }]))).toBe(expected);
  expect(
    JSON.stringify(siteOf([{ ...shared, taints, members: listed }, { members: BASE.nodes }], { nodes: undefined })),
  ).toBe(expected);
});

const LISTED = { name: "a", address: "10.20.1.1" };

test.each<[string, unknown, string]>([
  ["no role", workers({}, { role: undefined }), "nodeGroups[0].role: missing."],
  ["a wrong role", workers({}, { role: "boss" }), 'nodeGroups[0].role is "boss": write one of'],
  ["no machines", [{ role: "worker" }], "nodeGroups[0]: it has no machines."],
  ["groups as a mapping", { gpus: workers()[0] }, "nodeGroups is a mapping: write a list"],
  ["a group that is text", ["gpus"], 'nodeGroups[0] is "gpus": write a mapping'],
  ["a member that is text", [{ role: "worker", members: ["a"] }], 'nodeGroups[0].members[0] is "a": write a mapping'],
  ["no address", [{ role: "worker", members: [{ name: "a" }] }], "nodeGroups[0].members[0].address: missing."],
  ["no name", [{ role: "worker", members: [{ address: "10.20.1.1" }] }], "nodeGroups[0].members[0].name: missing."],
  ["no count", workers({ count: undefined }), "nodeGroups[0].run.count: missing."],
  ["no #", workers({ names: "gpu-[1-3]" }), 'nodeGroups[0].run.names is "gpu-[1-3]": write a node'],
  ["a bad name", workers({ names: "gpu-#-" }), 'nodeGroups[0].run.names: it gives a member the name "gpu-1-": Kube'],
  ["a shared key", workers({}, { hostKey: "x" }), "nodeGroups[0].hostKey: unknown key. No two machines share it."],
  ["a key too high", workers({}, { count: 3 }), "It belongs at nodeGroups[].run.count"],
  ["a misspelt key", workers({}, { gpu: { model: "a", split: 2 } }), "nodeGroups[0].gpu.split: unknown key."],
  ["half a gpu", workers({}, { members: [{ name: "gpu-002", gpu: { splitCount: 2 } }] }), "members[0].gpu.model: miss"],
  ["a shared label", workers({}, { labels: { gpu: "on" } }), 'nodeGroups[0].labels.gpu is "on": gpuplane moves'],
  [
    "a member's label",
    workers({}, { labels: { a: "b" }, members: [{ name: "gpu-002", labels: { gpu: "on" } }] }),
    'nodeGroups[0].members[0].labels.gpu is "on"',
  ],
  [
    "an entry outside the run",
    workers({}, { members: [{ name: "gpu-02", state: "absent" }] }),
    'nodeGroups[0].members[0].name is "gpu-02": the run goes from gpu-001 to gpu-003, and has no such name. Did you mean gpu-002?',
  ],
  ["a skip outside the run", workers({ skip: ["gpu-004"] }), 'nodeGroups[0].run.skip[0] is "gpu-004": the run goes'],
  ["a skipped entry", workers({ skip: ["gpu-002"] }, { members: [{ name: "gpu-002" }] }), "run.skip leaves it out"],
  [
    "two entries for one member",
    workers({}, { members: [{ name: "gpu-002" }, { name: "gpu-002" }] }),
    'members[1].name is "gpu-002": nodeGroups[0].members[0] is about the same member',
  ],
  [
    "runs that share addresses",
    [...workers({ count: 200 }), ...workers({ names: "cpu-#", firstAddress: "10.20.1.101", count: 150 })],
    'nodeGroups[1].run: it gives cpu-1 the address "10.20.1.101": already used by nodeGroups[0].run (gpu-101), which would lose its traffic. Choose a free address. The same goes for 99 more of the run.',
  ],
  [
    "a name twice",
    [...workers({ firstAddress: "10.20.2.1" }), { role: "worker", members: [{ ...LISTED, name: "gpu-002" }] }],
    'nodeGroups[1].members[0].name is "gpu-002": nodeGroups[0].run has the same name',
  ],
  ["a number to skip", workers({ skip: ["2"] }), "write the member's whole name"],
  ["nodes for members", workers({}, { nodes: [] }), "nodeGroups[0].nodes: unknown key. Did you mean members?"],
  [
    "a null over the group's gpu",
    workers({}, { gpu: { model: "a" }, members: [{ name: "gpu-002", gpu: null }] }),
    "nodeGroups[0].members[0].gpu: a blank does not take the group's out.",
  ],
  ["an even quorum", workers({}, { role: "control-plane" }), "nodeGroups[0]: 4 control planes is an even number"],
])("%s is one problem, at its place in the file", (_, groups, expected) => {
  expect(problems(JSON.parse(JSON.stringify(groups)))).toEqual([expect.stringContaining(expected)]);
});

describe("in a file", () => {
  const problemsIn = (...lines: string[]) => {
    const base = Object.entries(BASE).map(([key, value]) => `  ${key}: ${JSON.stringify(value)}`);
    return problemsOf(() => parseStackFile(Buffer.from(["config:", ...base, ...lines].join("\n")), "f"));
  };
  const group = [
    "  nodeGroups:",
    "    - role: worker",
    "      run: { names: gpu-###, firstAddress: 10.20.1.1, count: 3 }",
  ];

  test("a member's problem has the line of the group's key", () => {
    expect(problemsIn(...group, "      labels: { gpu: on }")).toEqual([
      expect.stringMatching(/^line 8: nodeGroups\[0\].labels.gpu is "on"/),
    ]);
  });

  test("a label keeps its capitals or is refused", () => {
    expect(problemsIn(...group, "      labels: { a: True, b: true, c: no }")).toEqual([
      'line 8: nodeGroups[0].labels.a is True: YAML would change this to true. Write "True" in quotes.',
    ]);
  });

  test("a chart's `no` is not passed on as text", () => {
    expect(problemsIn(`  cilium: { values: { a: { enabled: no }, b: "off" } }`)).toEqual([
      expect.stringContaining("cilium.values.a.enabled is no: Pulumi reads this as text"),
    ]);
  });

  test("groups is taken for nodeGroups", () => {
    expect(problemsIn("  groups: []")).toEqual(["line 5: groups: unknown key. Did you mean nodeGroups?"]);
  });
});

describe("the node limit", () => {
  test("takes 1000", () => {
    expect(siteOf(workers({ count: 1000, skip: ["gpu-500"] })).nodes).toHaveLength(1000);
  });

  test.each<[unknown, object, string]>([
    [workers({ count: 1000 }), {}, "nodeGroups[0].run.count: this makes 1000 of 1001 nodes"],
    [workers({ count: 1e9 }), { nodes: [] }, "nodeGroups[0].run.count: this makes 1000000000 nodes"],
    [[], { nodes: Array(100_000).fill({}) }, "nodes: this makes 100000 nodes"],
    [[{ members: Array(1001).fill({}) }], { nodes: [] }, "nodeGroups[0].members: this makes 1001 nodes"],
  ])("refuses more, and says nothing else", (groups, more, expected) => {
    expect(problems(groups, more)).toEqual([expect.stringContaining(`${expected}, and a stack holds at most 1000.`)]);
  });
});
