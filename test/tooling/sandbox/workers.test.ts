import { parse } from "yaml";
import { EXTRA_WORKERS, nodeNamed, spareTopology, topology } from "../../../sandbox/topology";
import { shortages } from "../../../sandbox/workers/capacity";
import { setExtraWorkers } from "../../../sandbox/workers/lifecycle";
import { withNodes } from "../../../sandbox/stack/edits";

const ROOMY = { memory: 18_000, disk: 50_000, inotify: 880, threads: 30_000 };

test("extra workers have names and addresses of their own, below the Gateway's and the pool's", () => {
  const taken = JSON.stringify([topology, spareTopology]);
  expect(EXTRA_WORKERS.filter(({ address }) => taken.includes(`"${address}"`))).toEqual([]);
  expect([nodeNamed("w01").address, nodeNamed("w60").address]).toEqual(["192.0.2.101", "192.0.2.160"]);
  expect(() => nodeNamed("w61")).toThrow('no host "w61"');
});

test.each([-1, 1.5, 61, NaN])("%d workers are refused", async (count) => {
  await expect(setExtraWorkers(count)).rejects.toThrow("0 to 60 extra workers");
});

test("a shortage names each resource that is short, and how many workers it has room for", () => {
  expect(shortages(20, ROOMY)).toEqual([]);
  expect(shortages(20, { ...ROOMY, disk: 12_000, inotify: 10 })).toEqual([
    expect.stringMatching(/disk.*room for 6\./),
    expect.stringMatching(/max_user_instances.*room for 0\./),
  ]);
});

test("adding workers to a stack file keeps its edits and lists none twice", () => {
  const text = "config:\n  # mine\n  gpuplane:nodes:\n    - { name: w01, hold: true }\n";
  const edited = withNodes(text, [{ name: "w01" }, { name: "w02" }]);
  expect(parse(edited).config["gpuplane:nodes"]).toEqual([{ name: "w01", hold: true }, { name: "w02" }]);
  expect(edited).toContain("# mine");
  expect(() => withNodes("config: {}\n", [])).toThrow("no list gpuplane:nodes");
});
