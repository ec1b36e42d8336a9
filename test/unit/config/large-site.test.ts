import { parseSite } from "../../../config/parse";
import { handoverBytes, parseStackFile, readStackConfig } from "../../../config/stack-file";
import { checkHosts, formatFindings } from "../../../hosts/checks";
import { quantity } from "../../../lib/quantity";
import { HOST_KEY } from "../../support/keys";
import { disk } from "../checks/surveys";
import { fleet, LARGE_NETWORK, largeSite, listedNodes } from "./fleet";
import { problemsOf } from "./problems";

const fileOf = (config: object) => Buffer.from(JSON.stringify({ config: { ...LARGE_NETWORK, ...config } }));
const only = (text: string) => [expect.stringContaining(text)];

describe("a range that is too small is refused with the size that would do", () => {
  const problems = (count: number, more: object) => problemsOf(() => largeSite(count, more));
  const cluster = (more: object) => ({ cluster: { ...LARGE_NETWORK.cluster, ...more } });

  test("the pods'", () => {
    expect(problems(256, cluster({ podCidr: "10.244.0.0/16" }))).toEqual([]);
    expect(problems(257, cluster({ podCidr: "10.244.0.0/16" }))).toEqual(only("For 257, use a /15 or"));
    expect(problems(513, cluster({ podCidr: "10.244.0.0/15" }))).toEqual(only("For 513, use a /14 or"));
  });

  test("the subnet, once and not for each node", () => {
    const more = { network: { ...LARGE_NETWORK.network, subnet: "10.20.0.0/24" } };
    expect(problems(500, more)).toEqual(only("take 501, and it has 254. Use a /23 or"));
  });

  test.each(["node-cidr-mask-size", "node-cidr-mask-size-ipv4"])("and %s cannot change a node's share", (name) => {
    expect(problems(1, cluster({ controllerManagerArgs: { [name]: 22 } }))).toEqual(only("cannot change"));
  });
});

describe("the size of the config", () => {
  const withKeys = (count: number) => ({ nodes: listedNodes(count, { gpu: { model: "h200" }, hostKey: HOST_KEY }) });

  test("counts a section as Pulumi encodes it", () => {
    expect(handoverBytes("a", { b: "<é" })).toBe(Buffer.byteLength(String.raw`"a":"{\"b\":\"\\u003cé\"}",`));
  });

  test("is refused where Linux would not start the program, with groups as the remedy", () => {
    expect(parseStackFile(fileOf(withKeys(600)), "f").nodes).toHaveLength(600);
    expect(problemsOf(() => parseStackFile(fileOf(withKeys(700)), "f"))).toEqual([
      expect.stringMatching(/^line 1: nodes: this is 13\d of the 13\d KiB .*argument list too long.* nodeGroups/),
    ]);
  });

  test("does not stop a program that has started", () => {
    expect(readStackConfig(fileOf(withKeys(700)), "f").nodes).toHaveLength(700);
  });

  test("of a huge file is refused unread", () => {
    expect(problemsOf(() => parseStackFile(fileOf({ nodes: listedNodes(100_000) }), "f"))).toEqual(
      only("MiB, and 1 is the most. A stack holds at most 1000 nodes"),
    );
  });
});

describe("anchors", () => {
  test("may serve every node", () => {
    const entry = ({ name, address, role }: Record<string, string>) =>
      `  - { <<: *shared, name: ${name}, address: ${address}, role: ${role} }`;
    const sections = Object.entries(LARGE_NETWORK).map(([key, value]) => `  ${key}: ${JSON.stringify(value)}`);
    const lines = ["x: &shared { gpu: { model: h200 } }", "config:", ...sections, "  nodes:"];
    const site = parseStackFile(Buffer.from([...lines, ...listedNodes(300).map(entry)].join("\n")), "f");
    expect(site.nodes.filter(({ gpu }) => gpu?.model === "h200")).toHaveLength(300);
  });

  test("may not multiply without bound", () => {
    const levels = [1, 2, 3, 4, 5, 6, 7, 8, 9].map(
      (n) =>
        `a${n}: &a${n} [${Array(9)
          .fill(`*a${n - 1}`)
          .join(", ")}]`,
    );
    const file = Buffer.from(["a0: &a0 [x]", ...levels, "config: {}"].join("\n"));
    expect(problemsOf(() => parseStackFile(file, "f"))).toEqual(only("its aliases expand to more than"));
  });
});

test("a mistake in every node is shown 50 times", () => {
  const parse = () => parseSite({ ...LARGE_NETWORK, nodes: listedNodes(200, { hold: "yes" }) });
  expect(parse).toThrow(/has 200 problems:(\n {2}- .*){50}\n {2}and 150 more\.$/);
});

describe("findings on 500 hosts", () => {
  const site = largeSite(500);
  const report = (...args: Parameters<typeof fleet>) => formatFindings(checkHosts(site, fleet(...args))).split("\n\n");

  test("are one entry where they are the same", () => {
    expect(report(site, () => ({ "cgroup-controllers": [] }))).toEqual([
      expect.stringMatching(/^refused \[cgroup\] on gpu-0001, (gpu-\d+, ){6}gpu-0008 and 492 more: The host uses/),
    ]);
  });

  test("are five and a count where they differ in a figure", () => {
    const entries = report(site, (_, index) => ({ disk: disk("/var/lib/containerd", 6 + (index % 100) / 8) }));
    expect(entries).toHaveLength(6);
    expect(entries[5]).toMatch(/^warning \[disk-space\] on .* and 467 more: 95 more findings like those above\.$/);
  });

  test("name only some of the hosts that they are compared with", () => {
    expect(report(site, undefined, (index) => (index < 200 ? 9000 : 1500))).toEqual([
      expect.stringMatching(/ and 192 more: eno1 has MTU 9000, but it is 1500 on gpu-0201, .* and 292 more\./),
    ]);
  });
});

test.each([
  ["500m", 0.5],
  ["8k", 8000],
  ["2097152Ki", 2 ** 31],
  ["1.5Gi", 1.5 * 2 ** 30],
  ["1T", 1e12],
  ["1Ti", 2 ** 40],
  ["12e6", 12e6],
  ["undefined", 0],
])("the quantity %s is %d", (text, value) => expect(quantity(text)).toBe(value));
