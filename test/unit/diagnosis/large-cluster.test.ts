import { screen } from "../../../cli/status";
import { summarize } from "../../../cli/status/summary";
import { peersOf } from "../../../cli/verify/checks/pod-network";
import { table } from "../../../cli/verify/report";
import { runChecks } from "../../../cli/verify/run";
import { selectChecks } from "../../../cli/verify/suite";
import { labSite } from "../../support/sites";
import * as c from "./cluster";

jest.mock("node:timers/promises", () => ({ setTimeout: () => Promise.resolve() }));

const lab = labSite();
const planes = lab.nodes.filter(({ role }) => role === "control-plane");
const workers = Array.from({ length: 497 }, (_, index) => ({
  ...lab.nodes.find(({ name }) => name === "gpu-h200")!,
  name: `w${1000 + index}`,
  address: `10.1.${index >> 8}.${index & 255}`,
}));
const large = () => c.healthy({ ...lab, nodes: [...planes, ...workers] });

test("status folds 497 workers into a row, and --all lists them", () => {
  const summary = summarize(large());
  const text = screen(summary, c.NOW, false);
  expect(text.split("\n").length).toBeLessThanOrEqual(24);
  expect(text).toMatch(/^497 nodes +worker +Ready .* 3976 cards, 0 of 39760 slices in use$/m);
  expect(screen(summary, c.NOW, true).match(/^w\d+ /gm)).toHaveLength(497);
});

test("with 400 of them down it is still one screen, with one cause, and takes no time to speak of", () => {
  const snapshot = large();
  for (const { name } of workers.slice(0, 400)) {
    c.silence(snapshot, name);
    c.unreach(snapshot, name);
  }
  snapshot.cluster.gpuPolicies[0].status.state = "notReady";
  const started = process.cpuUsage();
  const summary = summarize(snapshot);
  expect(process.cpuUsage(started).user).toBeLessThan(5e6);
  expect(summary.causes).toHaveLength(1);
  const lines = screen(summary, c.NOW, false).split("\n");
  expect(lines.length).toBeLessThanOrEqual(28);
  expect(Math.max(...lines.map(({ length }) => length))).toBeLessThan(160);
  expect(lines.join("\n")).toMatch(/w1003 and 396 more +worker +NotReady, no SSH.*\n97 nodes +worker +Ready/);
});

test("each node is the start of eight paths and the end of eight, some of them far away", () => {
  const all = [...Array(500).keys()];
  const ends = all.flatMap((index) => peersOf(all, index));
  expect(new Set(all.map((node) => ends.filter((end) => end === node).length))).toEqual(new Set([8]));
  expect(Math.max(...peersOf(all, 0))).toBeGreaterThan(400);
});

test("verify says what it sampled, takes the GPU nodes in turns, and folds its table", async () => {
  const snapshot = large();
  const objects = new Map();
  let [run, lookups, mostGpuPods] = ["", 0, 0];
  const answer = (question: string) => {
    if (question.startsWith("kube create")) {
      for (const { kind, metadata } of JSON.parse(
        question.slice(question.indexOf("{"), question.lastIndexOf("}") + 1).replaceAll("'\\''", "'"),
      ).items) {
        if (kind === "Namespace") run = metadata.name;
        objects.set(metadata.name, { kind, metadata, status: { podIP: metadata.name, ...c.condition("Ready") } });
      }
      mostGpuPods = Math.max(mostGpuPods, [...objects.keys()].filter((name) => name.startsWith("gpu-")).length);
    }
    objects.delete(/'delete' 'pod' '(.+?)'/.exec(question)?.[1]);
    if (question.includes("events")) return JSON.stringify({ items: [...objects.values()] });
    if (question.includes("wget"))
      return question
        .match(/web-\d+/g)!
        .map((peer) => `${peer} ${run}\n`)
        .join("");
    if (question.includes("nslookup")) return `${++lookups}\nName: x\nAddress: 10.96.0.1\n${lookups}`;
    return "{}";
  };
  const ask = async (_, questions) => ({
    answers: Object.fromEntries(
      Object.entries<string>(questions).map(([name, each]) => [name, { ok: true, out: answer(each), err: "" }]),
    ),
  });
  const world = { ask, say: () => {}, signal: new AbortController().signal, timeoutSeconds: 20 };
  const checks = selectChecks(snapshot.site, { only: ["pod-network", "dns-service", "gpu-pod"] });
  expect(
    table(await runChecks(snapshot, checks, world as never))
      .split("\n")
      .slice(1),
  ).toEqual([
    expect.stringMatching(/^passed .* 4000 paths .*\(a sample: each of 500 nodes to 8 others\)$/),
    expect.stringMatching(/^passed .*\(a sample: 24 of 500 nodes\)$/),
    expect.stringMatching(/^passed +gpu-pod +497 nodes /),
    "",
    "Accepted: 499 passed, 0 failed, 0 skipped (0 waived).",
  ]);
  expect(lookups).toBe(24);
  expect(mostGpuPods).toBeLessThanOrEqual(16);
}, 60_000);
