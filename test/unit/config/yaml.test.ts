import { parseStackFile } from "../../../config/stack-file";
import { problemsOf } from "./problems";

const problemsIn = (text: string) => problemsOf(() => parseStackFile(Buffer.from(text), "Pulumi.lab.yaml"));
const cluster = (...lines: string[]) =>
  `config:\n  gpuplane:cluster:\n${lines.map((line) => `    ${line}\n`).join("")}`;

test.each([
  ["name:\u00a0 demo", "U+00A0"],
  ["name：demo", "U+FF1A"],
  ["name:\u3000demo", "U+3000"],
  ["name:\u200b demo", "U+200B"],
])("%j is blamed on its own line", (line, code) => {
  const [problem] = problemsIn(cluster(line, "# the shared address", "apiAddress: 10.0.0.100"));
  expect(problem).toMatch(/^line 3: /);
  expect(problem).toContain(code);
});

test("a harmless pasted character is not blamed for a later mistake", () => {
  expect(problemsIn(cluster('name: "a\u00a0b"', "podCidr: a: b"))).toEqual([
    expect.stringMatching(/^line 4: not valid YAML/),
  ]);
});

test.each([
  [400, /cilium: this is \d+ of the \d+ KiB/],
  [5000, /aliases expand to more than/],
])("%d aliases of as long a list are refused before they are judged", (count, message) => {
  const list = (item: string) => `[${Array(count).fill(item).join(",")}]`;
  const text = `config:\n  gpuplane:cilium:\n    values: {a: &a ${list("1")}, b: ${list("*a")}}\n`;
  expect(problemsIn(text)).toEqual([expect.stringMatching(message)]);
});
