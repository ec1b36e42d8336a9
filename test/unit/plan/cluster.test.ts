import {
  apiDown,
  bare,
  built,
  given,
  inCluster,
  inStack,
  NOW,
  OFFLINE,
  onNode,
  planOf,
  seenBy,
  stateLost,
  strangers,
  unfinished,
  unlisted,
  unreachable,
  wiped,
  type Event,
} from "../../support/facts";
import { labLosing } from "../../support/shapes";
import { labSite, siteWith } from "../../support/sites";

const LAB = labSite();
const BUILT = built(LAB);

describe("a node marked absent", () => {
  const site = labLosing(["gpu-h200"]);
  const departure = (...events: Event[]) => planOf(site, given(BUILT, seenBy(site), ...events)).departures[0]!;
  const LEAVE = { revision: `leave-${NOW}` };

  test("is released and reset, and no longer installed", () => {
    expect(departure()).toMatchObject({
      release: LEAVE,
      reset: LEAVE,
      notices: [expect.stringMatching(/drained.*reset/)],
    });
    expect(planOf(site, given(BUILT, seenBy(site))).hosts.map(({ node }) => node.name)).not.toContain("gpu-h200");
  });

  test("is reset after an unfinished join, or when only its Node is gone", () => {
    expect(departure(unfinished("gpu-h200"), unlisted("gpu-h200")).reset).toEqual(LEAVE);
    expect(departure(unlisted("gpu-h200")).reset).toEqual(LEAVE);
  });

  test.each<[string, Event]>([
    ["has been wiped", wiped("gpu-h200")],
    ["is now in another cluster", strangers("gpu-h200")],
    ["does not answer", unreachable("gpu-h200")],
  ])("is released but not reset when it %s", (_, event) => {
    expect(departure(event)).toMatchObject({ release: LEAVE, reset: undefined });
  });

  test("is left alone while the API is down", () => {
    expect(departure(apiDown)).toMatchObject({ release: { hold: "spent" }, reset: undefined });
  });

  test("keeps its steps, spent, once it has left", () => {
    const done = inStack({ revisions: { "gpu-h200-reset": "leave-1" } });
    expect(departure(wiped("gpu-h200"), unlisted("gpu-h200"), done)).toMatchObject({
      release: { hold: "spent" },
      reset: { hold: "spent" },
      notices: [],
    });
  });
});

describe("what lives in the cluster", () => {
  const layers = (...events: Event[]) => planOf(LAB, given(BUILT, ...events)).layers;
  const due = ({ runs }: ReturnType<typeof layers>) =>
    Object.entries(runs).flatMap(([name, { revision }]) => (revision.endsWith(NOW) ? name : []));
  const helm = (...statuses: string[]) =>
    inCluster(({ helm }) => ({
      helm: [
        ...helm.filter(({ name }) => name !== "cilium"),
        ...statuses.map((status) => ({ name: "cilium", namespace: "kube-system", status })),
      ],
    }));

  test("keeps the stack's revisions while it is clean", () => {
    expect(due(layers())).toEqual([]);
    expect(layers().runs["node-marks"]).toEqual({ revision: BUILT.stack!.revisions["node-marks"] });
    expect(layers()).toMatchObject({ adopt: [], notices: [] });
  });

  test.each<[string, string, RegExp, Event]>([
    ["a reset Corefile", "coredns", /Corefile/, inCluster({ corefile: ".:53 { forward . /etc/resolv.conf }" })],
    ["a deleted CRD", "gateway-api", /no CRD for gatewayclasses$/, inCluster(({ crds }) => ({ crds: crds.slice(1) }))],
    ["a removed taint", "node-marks", /k8s-cp2.*lacks the taint/, onNode("k8s-cp2", { taints: [] })],
    ["a withdrawn removal", "node-marks", /cordoned/, onNode("gpu-h200", { cordonedToLeave: true })],
    ["an interrupted chart upgrade", "helm-records", /cilium.*cleared/, helm("deployed", "pending-upgrade")],
  ])("repairs just %s", (_, name, notice, event) => {
    expect(due(layers(event))).toEqual([name]);
    expect(layers(event).drift).toEqual([expect.stringMatching(notice)]);
  });

  test.each([
    ["gpuplane-intermediate-ca", inCluster({ caSecret: undefined })],
    ["node-marks", onNode("gpu-h200", { ourLabels: ["of=a-newer-state"] })],
  ])("also runs %s", (name, event) => {
    expect(due(layers(event))).toEqual([name]);
  });

  test("repairs a node that lets in both device plugins", () => {
    const { labels } = BUILT.hosts[0]!.cluster!.nodes.find(({ name }) => name === "gpu-h200")!;
    const both = onNode("gpu-h200", { labels: { ...labels, "nvidia.com/gpu.deploy.device-plugin": "true" } });
    expect(due(layers(both, inCluster({ hasNvidiaPlugin: true })))).toEqual(["gpu-plugin"]);
    expect(due(layers(both))).toEqual([]);
  });

  test("takes other people's labels and taints for no drift", () => {
    const theirs = inCluster(({ nodes }) => ({
      nodes: nodes.map((node) => ({
        ...node,
        labels: { ...node.labels, team: "a" },
        taints: [...node.taints, "x:NoSchedule"],
      })),
    }));
    expect(due(layers(theirs))).toEqual([]);
  });

  test("marks a node that joins again, and hands over its GPUs if it has any", () => {
    expect(due(layers(wiped("k8s-cp2")))).toEqual(["node-marks"]);
    expect(due(layers(wiped("gpu-h200")))).toEqual(["node-marks", "gpu-plugin"]);
  });

  test("says which nodes a change of GPU mode hands over", () => {
    const site = siteWith({ gpu: { mode: "whole" } });
    expect(planOf(site, given(BUILT, seenBy(site))).notices).toEqual([
      expect.stringMatching(/^gpu-b300: .*whole/),
      expect.stringMatching(/^gpu-h200: .*whole/),
    ]);
  });

  test("ignores the layers that are off", () => {
    const site = siteWith({ coreDns: { enabled: false }, gatewayApi: { enabled: false }, gateway: null });
    expect(due(planOf(site, given(BUILT, seenBy(site), inCluster({ corefile: "theirs", crds: [] }))).layers)).toEqual(
      [],
    );
  });

  test("holds every revision offline", () => {
    const { runs, adopt } = planOf(LAB, OFFLINE).layers;
    expect(Object.values(runs).filter((run) => !run.hold)).toEqual([]);
    expect(adopt).toEqual([]);
  });

  describe("taking over", () => {
    test("a lost stack adopts every release and the issuer's key", () => {
      expect(layers(stateLost).adopt.toSorted()).toEqual([
        "certManager",
        "cilium",
        "gpuOperator",
        "hami",
        "networkOperator",
      ]);
      expect(layers(stateLost).runs["issuer-key"]).toEqual({ revision: `adopt-${NOW}` });
    });

    test("a first install adopts nothing", () => {
      expect(planOf(LAB, bare(LAB)).layers).toMatchObject({ adopt: [], runs: { "issuer-key": { hold: "spent" } } });
    });

    test.each([
      [["pending-install"], [], true],
      [["deployed"], ["cilium"], false],
      [["failed"], ["cilium"], false],
      [["deployed", "pending-upgrade"], ["cilium"], true],
    ])("a killed run that left the records %j adopts %j", (statuses, adopt, clears) => {
      const plan = layers(inStack({ releases: [] }), inCluster({ helm: [] }), helm(...statuses));
      expect(plan.adopt).toEqual(adopt);
      expect(due(plan).includes("helm-records")).toBe(clears);
    });

    test("only a first install's record is cleared whatever it has become since the survey", () => {
      const revision = (...events: Event[]) => layers(...events).runs["helm-records"].revision;
      expect(revision(inStack({ releases: [] }), helm("pending-install"))).toMatch(/^clear-_cilium_-/);
      expect(revision(inStack({ releases: [] }), helm("deployed", "pending-upgrade"))).not.toContain("cilium");
      expect(revision(helm("pending-upgrade"))).not.toContain("cilium");
    });

    test("a release of the same name in another namespace is not ours", () => {
      const theirs = inCluster({ helm: [{ name: "cilium", namespace: "team", status: "deployed" }] });
      expect(layers(stateLost, theirs).adopt).toEqual([]);
    });

    test("a stranger's key is never adopted", () => {
      expect(layers(stateLost, inCluster({ caSecret: { ours: false, root: "" } })).runs["issuer-key"].hold).toBe(
        "spent",
      );
    });

    test("does not keep a supplied intermediate's key once the site has withdrawn it", () => {
      const revisions = { ...BUILT.stack!.revisions, "issuer-key": undefined };
      expect(layers(inStack({ revisions })).runs["issuer-key"].hold).toBe("spent");
    });
  });
});
