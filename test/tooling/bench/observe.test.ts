import { largeSite } from "../../../bench/large-site";
import { isJoin } from "../../../bench/observe/joined";
import { descendants, megabytesIn, parentIn } from "../../../bench/observe/processes";
import { changes, disturbances, stepsOf } from "../../../bench/observe/steps";
import { parseSite } from "../../../config/parse";

const COMMAND = "command:remote:Command";

function event(second, kind, op, name, type = COMMAND) {
  const metadata = { op, type, urn: `urn:pulumi:sandbox::gpuplane::gpuplane:index:Host$${type}::${name}` };
  return { second, event: { sequence: 0, timestamp: 0, [kind]: { metadata } } };
}

test("a step has an end only once it has succeeded", () => {
  const steps = stepsOf([
    { second: 0, event: { sequence: 0, timestamp: 0, cancelEvent: {} } },
    event(1, "resourcePreEvent", "create", "cp1-os"),
    event(2, "resourcePreEvent", "update", "cp2-os"),
    event(3, "resOpFailedEvent", "update", "cp2-os"),
    event(4, "resOutputsEvent", "create", "cp1-os"),
  ]);
  expect(steps).toEqual([
    { name: "cp1-os", type: COMMAND, op: "create", start: 1, end: 4 },
    { name: "cp2-os", type: COMMAND, op: "update", start: 2 },
  ]);
});

test("only a step that ran for another worker, and not for its hosts file, disturbs it", () => {
  const steps = stepsOf([
    event(1, "resourcePreEvent", "update", "gpu1-names"),
    event(1, "resourcePreEvent", "update", "gpu1-os"),
    event(1, "resourcePreEvent", "same", "gpu1-kubelet"),
    event(1, "resourcePreEvent", "create", "gpu10-os"),
    event(1, "resourcePreEvent", "update", "gpu1-chart", "kubernetes:helm.sh/v3:Release"),
  ]);
  expect(changes(steps)).toHaveLength(4);
  expect(disturbances(steps, ["gpu1"])).toEqual(["gpu1-os"]);
});

test("a join is kubeadm itself, not a shell that names it", () => {
  const lines = [
    "kubeadm join -v",
    "/usr/local/bin/kubeadm join -v",
    "kubeadm init -v",
    "timeout 9 kubeadm join -v",
    "",
  ];
  expect(lines.map((line) => isJoin(line.replaceAll(" ", "\0")))).toEqual([true, true, false, false, false]);
});

test("a process tree holds grandchildren, whatever their numbers, and no stranger", () => {
  const parents = new Map(
    Object.entries({ 3: 20, 10: 1, 11: 1, 20: 10 }).map(([pid, parent]) => [Number(pid), parent]),
  );
  expect(descendants(10, parents)).toEqual([10, 20, 3]);
  expect(parentIn("20 (a) S 7 (b) S 10 20 20 0")).toBe(10);
});

test("memory is read in millions of bytes, and is none for a process that has gone", () => {
  expect(megabytesIn("VmHWM:\t 2000 kB\nVmRSS:\t 1000 kB\n", "VmRSS")).toBe(1.024);
  expect(megabytesIn("", "VmHWM")).toBe(0);
});

test.each([50, 500])("the generated site of %i nodes is valid, with the GPU layers on", (count) => {
  const keys = Object.entries(largeSite(count)).map(([key, value]) => [key.replace("gpuplane:", ""), value]);
  const site = parseSite(Object.fromEntries(keys));
  expect(site.nodes).toHaveLength(count);
  expect([site.gpu.enabled, site.rdma.enabled]).toEqual([true, true]);
});
