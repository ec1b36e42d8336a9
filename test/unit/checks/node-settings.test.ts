import { machineScript } from "../../../hosts/survey/machine";
import { built, given, inCluster, onHost, saidOf, seenBy, withPod } from "../../support/facts";
import { labNodes, siteWith } from "../../support/sites";
import { edited } from "../cluster-checks/check";
import { BARE, check, checkOne, clock, disk, JOINED, LAB, only } from "./surveys";

describe("dataDir", () => {
  const site = siteWith({ nodes: labNodes({ "k8s-cp1": { dataDir: "/data/" } }) });
  const folder = (state, source = "") => ({ "data-folder": ["containerd\tthere\t", `kubelet\t${state}\t${source}`] });
  const own = (free, options?) => ({ disk: disk("/data", free, options).replace("% /", "% /data") });

  test.each([
    [folder("new"), BARE, []],
    [folder("there"), JOINED, []],
    [folder("unmounted", "/data/kubelet"), JOINED, []],
    [folder("missing"), BARE, [/^refuse data-dir .*not a folder/]],
    [folder("used"), BARE, [/^refuse data-dir .*\/data\/kubelet already holds/]],
    [folder("occupied"), BARE, [/^refuse data-dir .*\/var\/lib\/kubelet holds files/]],
    [folder("occupied"), JOINED, [/^refuse data-dir .*data in \/var\/lib\/kubelet.*state: absent/]],
    [folder("occupied", "/data/kubelet"), JOINED, [/^refuse data-dir .*no longer the folder/]],
    [folder("new"), JOINED, [/^refuse data-dir .*state: absent/]],
    [folder("gone", "/data/kubelet"), JOINED, [/^refuse data-dir .*Mount the disk/]],
    [folder("elsewhere", "/old/kubelet"), BARE, [/^refuse data-dir .*in \/old\/kubelet.*stop the units/]],
    [{ disk: disk("/data", 800) }, BARE, [/^warn data-dir .*root file system/]],
    [own(3), BARE, [/^refuse disk-space .*are free on \/data\./]],
    [own(800, "rw,noexec"), BARE, [/^refuse disk-mount .*\/data is mounted noexec/]],
  ])("%j on a host that is %j", (lines, progress, patterns) => {
    expect(checkOne(lines, progress, site)).toEqual(only(...patterns));
  });

  test("cannot be taken from a member", () => {
    expect(checkOne(folder("elsewhere", "/data/kubelet"), JOINED, LAB)).toEqual(
      only(/dataDir is unset.*state: absent/),
    );
  });

  test("is measured in place of the usual folders", () => {
    const node = site.nodes.find(({ name }) => name === "k8s-cp1")!;
    expect(machineScript(site, node).replaceAll(/['\s]+/g, " ")).toMatch(
      /folders=\(.*\/opt\/cni\/bin \/data \/var\/lib\/etcd ?\)/,
    );
  });
});

test("a node's own reservations are held against its memory", () => {
  const site = siteWith({ nodes: labNodes({ "gpu-h200": { kubelet: { systemReserved: { memory: "32Gi" } } } }) });
  expect(check({}, site)).toEqual(only(/^refuse memory \[gpu-h200]/));
});

describe("on a running cluster", () => {
  const h200 = (kubelet) => siteWith({ nodes: labNodes({ "gpu-h200": { kubelet } }) });

  test("a reservation that begins to follow the size restarts kubelet, though the stack's drop-in is the same", () => {
    const fixed = built(h200({ kubeReserved: { memory: "2Gi" } }));
    expect(saidOf(LAB, given(fixed, seenBy(LAB)))).toContain("restarts kubelet on gpu-h200");
  });

  test("pods must fit beside the reservations of a large machine, and the node's own maxPods", () => {
    const large = onHost("gpu-h200", (host) => ({ machine: { ...host.machine, memoryBytes: 1000 * 2 ** 30 } }));
    const job = (gib) => withPod({ node: "gpu-h200", memoryBytes: gib * 2 ** 30 });
    expect(edited(h200({ maxPods: 99 }), large, job(970))).toEqual([]);
    expect(edited(h200({ maxPods: 99 }), large, job(971))).toEqual(only(/with 970.5 GiB/));
    const crowd = inCluster(({ pods }) => ({ pods: [...pods, ...pods] }));
    expect(edited(h200({ maxPods: 1 }), job(1), crowd)).toEqual(only(/with 1 places/));
  });

  test("a control plane opens to workloads with no restart on any host", () => {
    const site = siteWith({ nodes: labNodes({ "k8s-cp2": { schedulable: true } }) });
    const said = saidOf(site, given(built(LAB), seenBy(site)));
    expect(said).toEqual(only(/schedulable: unset -> true; restarts nothing/));
  });
});

describe("a node that serves time", () => {
  const site = siteWith({ network: { ntpServers: ["k8s-cp1"] } });
  const chrony = { "*": { lines: { chrony: "" } } };

  test("needs chrony", () => {
    expect(check(chrony, site)).toEqual([]);
    expect(check({ ...chrony, "k8s-cp1": { lines: { chrony: [] } } }, site)).toEqual(
      only(/^refuse time-service \[k8s-cp1] .*Install chrony there/),
    );
  });

  test("is refused with a wrong clock, which every other would get", () => {
    const refusals = (name) =>
      check({ ...chrony, [name]: { lines: clock(3_600_000) } }, site).filter((each) => /^refuse/.test(each));
    expect(refusals("k8s-cp1")).toEqual(only(/clock-operator .*k8s-cp1/));
    expect(refusals("k8s-cp2")).toEqual([]);
  });
});
