import fc from "fast-check";
import type { Site } from "../../../config/site";
import { disruptionChain } from "../../../hosts/plan/cost";
import { effectsOf } from "../../../hosts/plan/effects";
import {
  apiDown,
  bare,
  built,
  dead,
  drifted,
  etcdDown,
  type Event,
  expiring,
  given,
  inCluster,
  inStack,
  noting,
  NOW,
  onHost,
  owing,
  planOf,
  runningControlPlane,
  runningKubelet,
  seenBy,
} from "../../support/facts";
import { labWith } from "../../support/shapes";
import { labSite, siteWith } from "../../support/sites";

const LAB = labSite();
const BUILT = built(LAB);
const PLANES = ["k8s-cp1", "k8s-cp2", "k8s-cp3"];
const EVERY_NODE = LAB.nodes.map(({ name }) => name);
const PATCH = { versions: { kubernetes: "v1.36.5" } };
const NEWER = siteWith(PATCH);

const plan = (site: Site, ...events: Event[]) => planOf(site, given(BUILT, seenBy(site), ...events));
type Plan = ReturnType<typeof plan>;
const hostIn = ({ hosts }: Plan, name: string) => hosts.find(({ node }) => node.name === name)!;
const granted = ({ hosts }: Plan, step: "stage" | "control-plane", word: string) =>
  hosts.flatMap(({ node, runs }) => (runs[step]?.revision === `${word}-${NOW}` ? node.name : [])).sort();

describe("an upgrade", () => {
  test("is staged everywhere, saves etcd, takes every control plane in turn and drains every node", () => {
    const upgrade = plan(NEWER);
    expect(granted(upgrade, "stage", "stage")).toEqual(EVERY_NODE);
    expect(upgrade.roll).toMatchObject({ snapshot: { revision: `snapshot-${NOW}` }, turns: PLANES });
    expect(granted(upgrade, "control-plane", "upgrade")).toEqual(PLANES);
    expect(upgrade.drained.toSorted()).toEqual(EVERY_NODE);
  });

  test.each(PLANES)("takes %s last when it holds the VIP", (vipHolder) => {
    const { roll, hosts } = plan(NEWER, inCluster({ vipHolder }));
    const order = [...PLANES.filter((name) => name !== vipHolder), vipHolder];
    expect(roll.turns).toEqual(order);
    expect(roll.notices).toContain(`control planes go one at a time: ${order.join(", ")} (holds the VIP)`);
    expect(hosts.slice(1, 4).map(({ after }) => after)).toEqual(order.map((name) => [name]));
  });

  test("of containerd saves etcd, and leaves the control plane's pods alone", () => {
    expect(plan(siteWith({ versions: { containerd: "2.3.6" } })).roll).toMatchObject({
      snapshot: { revision: `snapshot-${NOW}` },
      turns: [],
    });
  });

  test("fetches the administrator's renewed credentials in the same run", () => {
    expect(plan(NEWER).kubeconfig).toEqual({ revision: `renewed-${NOW}` });
  });

  test("has no steps in a cluster that never had one, and keeps them spent in one that had", () => {
    for (const { roll, hosts } of [planOf(LAB, bare(LAB)), plan(LAB)])
      expect([roll.snapshot, ...hosts.map(({ runs }) => runs.stage)]).toEqual(Array(6).fill(undefined));
    const later = plan(LAB, inStack({ revisions: { "etcd-snapshot": "snapshot-1", "gpu-h200-stage": "stage-1" } }));
    expect([later.roll.snapshot?.hold, hostIn(later, "gpu-h200").runs.stage?.hold]).toEqual(["spent", "spent"]);
  });
});

describe("an upgrade that broke off", () => {
  const planeDone = (name: string) => runningControlPlane(name, "v1.36.5");
  const nodeDone = (name: string) => [runningKubelet(name, "v1.36.5"), noting(name, "kubelet", { tools: "v1.36.5" })];

  test("goes on with the control planes that are left", () => {
    expect(plan(NEWER, planeDone("k8s-cp1")).roll.turns).toEqual(["k8s-cp2", "k8s-cp3"]);
  });

  test("finishes a control plane with mixed versions", () => {
    const mixed = onHost("k8s-cp2", { componentVersions: ["v1.36.5", "v1.36.4", "v1.36.4"] });
    expect(plan(NEWER, ...PLANES.map(planeDone), mixed).roll.turns).toEqual(["k8s-cp2"]);
  });

  test("first finishes the one that it was at, although its manifests are new and it holds the address", () => {
    const at = [
      planeDone("k8s-cp3"),
      owing("k8s-cp3", "control-plane", "upgrade"),
      inCluster({ vipHolder: "k8s-cp3" }),
    ];
    expect(plan(NEWER, ...at).roll.turns).toEqual(["k8s-cp3", "k8s-cp1", "k8s-cp2"]);
  });

  test("stages and drains only the nodes that are left", () => {
    const resumed = plan(NEWER, ...PLANES.map(planeDone), ...[...PLANES, "gpu-b300"].flatMap(nodeDone));
    expect([resumed.roll.turns, resumed.drained]).toEqual([[], ["gpu-h200"]]);
    expect(granted(resumed, "stage", "stage")).toEqual(["gpu-h200"]);
  });

  test("asks a silent etcd for no snapshot", () => {
    expect(plan(NEWER, owing("k8s-cp1", "control-plane", "upgrade"), apiDown).roll.snapshot).toBeUndefined();
  });
});

describe("a held node", () => {
  const versions = { kubernetes: "v1.36.5", containerd: "2.3.6", runc: "v1.5.2" };

  test("is neither drained nor restarted, but gets the new kubeadm, and the preview says what it keeps", () => {
    const held = plan(labWith({ "gpu-h200": { hold: true } }, { versions }));
    expect(held.drained).not.toContain("gpu-h200");
    expect(granted(held, "stage", "stage")).toContain("gpu-h200");
    expect(hostIn(held, "gpu-h200")).toMatchObject({
      after: [],
      notices: [
        "is held: kubelet stays at v1.36.4, not v1.36.5",
        "is held: containerd stays at 2.3.5, not 2.3.6",
        "is held: runc stays at v1.5.1, not v1.5.2",
      ],
    });
  });

  test("still has its control plane upgraded", () => {
    const held = plan(labWith({ "k8s-cp2": { hold: true } }, PATCH));
    expect([held.roll.turns, held.drained.includes("k8s-cp2")]).toEqual([PLANES, false]);
  });

  test("needs nothing while it stays behind, and catches up alone when the hold is lifted", () => {
    const behind = runningKubelet("gpu-h200", "v1.35.0");
    const [held, lifted] = [plan(labWith({ "gpu-h200": { hold: true } }), behind), plan(LAB, behind)];
    expect([held.roll.snapshot, held.drained, granted(held, "stage", "stage")]).toEqual([undefined, [], []]);
    expect([lifted.drained, granted(lifted, "stage", "stage")]).toEqual([["gpu-h200"], ["gpu-h200"]]);
  });
});

describe("a change to the control plane", () => {
  test.each([{ apiServerArgs: { v: 2 } }, { controllerManagerArgs: { v: 2 } }, { certificateNames: ["api.example"] }])(
    "%j goes in turns after a snapshot, and drains nothing",
    (cluster) => {
      const { roll, drained, kubeconfig } = plan(siteWith({ cluster }));
      expect([roll.turns, roll.snapshot?.revision, drained]).toEqual([PLANES, `snapshot-${NOW}`, []]);
      expect(kubeconfig).toEqual(plan(LAB).kubeconfig);
    },
  );

  test("that repairs one audit policy restarts that API server alone", () => {
    const edited = drifted("k8s-cp2", "control-plane", { actions: ["restart-kube-apiserver"] });
    expect(plan(LAB, edited).roll.turns).toEqual(["k8s-cp2"]);
  });

  test("is none when arguments and names are only written in another order", () => {
    const site = siteWith({
      cluster: { apiServerArgs: { v: 1, "max-requests-inflight": 2 }, certificateNames: ["a.example", "b.example"] },
    });
    const next = siteWith({
      cluster: { apiServerArgs: { "max-requests-inflight": 2, v: 1 }, certificateNames: ["b.example", "a.example"] },
    });
    expect(effectsOf(next, given(built(site), seenBy(next)))).toEqual([]);
  });
});

describe("certificates", () => {
  const renewed = (site: Site, ...events: Event[]) => granted(plan(site, ...events), "control-plane", "renew");

  test("are renewed in turns, after a snapshot, on the nodes where one is near its end", () => {
    const due = [expiring("k8s-cp1", 59), expiring("k8s-cp2", 61), expiring("k8s-cp3", 1, "served-apiserver")];
    const { roll, drained } = plan(LAB, ...due);
    expect(renewed(LAB, ...due)).toEqual(["k8s-cp1", "k8s-cp3"]);
    expect([roll.turns, roll.snapshot?.revision, drained]).toEqual([["k8s-cp1", "k8s-cp3"], `snapshot-${NOW}`, []]);
  });

  test("follow renewBeforeDays", () => {
    expect(renewed(siteWith({ cluster: { renewBeforeDays: 200 } }), expiring("k8s-cp2", 199))).toEqual(["k8s-cp2"]);
  });

  test.each<[string, Site, Event[]]>([
    ["an etcd member is down", LAB, [expiring("k8s-cp1", 5), etcdDown("k8s-cp2")]],
    ["the API is down", LAB, [expiring("k8s-cp1", 5), apiDown]],
    ["an upgrade renews them anyway", NEWER, [expiring("k8s-cp1", 5)]],
    ["only an authority is near its end", LAB, [expiring("k8s-cp1", 5, "etcd-ca")]],
    ["only kubelet's own is", LAB, [expiring("k8s-cp1", 5, "kubelet-client")]],
  ])("are not renewed when %s", (_, site, events) => {
    expect(renewed(site, ...events)).toEqual([]);
  });

  test("do not wait for a member that this run gives up", () => {
    const site = labWith({ "k8s-cp2": { state: "lost" } });
    expect(renewed(site, expiring("k8s-cp1", 5), dead("k8s-cp2"))).toEqual(["k8s-cp1"]);
  });

  test("are fetched for the stack when the admin node's are renewed, also by a run that broke off", () => {
    const fetched = (event: Event) => plan(LAB, event).kubeconfig.revision === `renewed-${NOW}`;
    const resumed = owing("k8s-cp1", "control-plane", "renew-certificates");
    expect([expiring("k8s-cp1", 5), resumed, expiring("k8s-cp2", 5)].map(fetched)).toEqual([true, true, false]);
  });
});

test("for any cluster, a control plane is down alone, and no more workers than maxUnavailable are down together", () => {
  const names = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
  const property = fc.property(fc.nat(5), fc.nat(12), fc.integer({ min: 1, max: 5 }), (planes, workers, limit) => {
    const chain = disruptionChain(names("cp", planes), names("w", workers), limit);
    const done = new Set<string>();
    while (done.size < planes + workers) {
      const ready = Object.keys(chain).filter(
        (name) => !done.has(name) && chain[name]!.every((each) => done.has(each)),
      );
      expect(ready).toHaveLength(done.size < planes ? 1 : Math.min(limit, planes + workers - done.size));
      expect(ready.every((name) => name.startsWith(done.size < planes ? "cp" : "w"))).toBe(true);
      for (const name of ready) done.add(name);
    }
  });
  fc.assert(property, { seed: 1 });
});
