import fc from "fast-check";
import type { Site } from "../../../config/site";
import {
  apiDown,
  bare,
  built,
  dead,
  drifted,
  etcdDown,
  given,
  inCluster,
  onNode,
  seenBy,
  unlisted,
  wiped,
  withPod,
  type Event,
} from "../../support/facts";
import { CP4, labLosing, labWith, plainNodes, plainSite } from "../../support/shapes";
import { labNodes, siteWith } from "../../support/sites";
import { after, check, edited, only, refusals } from "./check";

const TWO_LEFT = /^warn cluster-etcd \[\] two control planes remain/;
const lost = (name: string) => labWith({ [name]: { state: "lost" } });
const offline = (name: string) => labWith({ [name]: { state: "offline" } });
const replacing = (state: string) => siteWith({ nodes: [...labNodes({ "k8s-cp1": { state } }), CP4] });

describe("a lost node", () => {
  test("is given up with whatever ran on it", () => {
    expect(edited(lost("gpu-h200"), dead("gpu-h200"), withPod({ usesGpu: true, hasController: false }))).toEqual([]);
  });

  test("may be the first control plane, which leaves no spare", () => {
    expect(edited(lost("k8s-cp1"), dead("k8s-cp1"))).toEqual(only(TWO_LEFT));
  });

  test("is replaced in the same run, but one that is only offline is not", () => {
    expect(edited(replacing("lost"), dead("k8s-cp1"))).toEqual([]);
    const nodes = [
      ...labNodes({ "k8s-cp1": { state: "offline" } }),
      CP4,
      { ...CP4, name: "k8s-cp5", address: "192.168.222.14" },
    ];
    expect(edited(siteWith({ nodes }), dead("k8s-cp1"))).toEqual(only(/^refuse cluster-etcd \[k8s-cp4\].*state: lost/));
  });

  test.each<[string, Event[]]>([
    ["its Node is Ready and its etcd member is healthy", []],
    ["its Node is Ready", [etcdDown("k8s-cp1")]],
    ["its etcd member is healthy", [onNode("k8s-cp1", { ready: false })]],
  ])("is refused while %s", (sign, events) => {
    expect(refusals(edited(lost("k8s-cp1"), ...events))).toEqual(
      only(new RegExp(`^refuse cluster-lost \\[k8s-cp1\\].*but ${sign} If.*state: absent`)),
    );
  });

  test("does not come back as a present control plane, but can be reset as an absent one", () => {
    expect(after(unlisted("k8s-cp3"))).toEqual(only(/^refuse cluster-lost \[k8s-cp3\].*state: absent/));
    expect(refusals(edited(labLosing(["k8s-cp3"]), unlisted("k8s-cp3")))).toEqual([]);
    expect(after(unlisted("k8s-cp3"), wiped("k8s-cp3"))).toEqual([]);
  });

  test("may be deleted from the stack file once the cluster has forgotten it, and no sooner", () => {
    const site = siteWith({ nodes: labNodes().filter(({ name }) => name !== "gpu-h200") });
    expect(edited(site, dead("gpu-h200"))).toEqual(only(/^refuse cluster-unlisted.*state: lost/));
    expect(edited(site, unlisted("gpu-h200"))).toEqual([]);
  });
});

describe("an offline node", () => {
  test.each(["gpu-h200", "k8s-cp1"])("%s lets other work go on", (name) => {
    expect(edited(offline(name), dead(name))).toEqual([]);
  });

  test("may hold a cluster, so none is founded without it", () => {
    const site = offline("k8s-cp3");
    expect(check(site, bare(site))).toEqual(only(/^refuse cluster-wiped.*k8s-cp3, which is offline/));
  });

  test("that is a worker does not hold up a first install", () => {
    expect(check(offline("gpu-h200"), bare(offline("gpu-h200")))).toEqual([]);
  });
});

describe("a removal", () => {
  test("that would cost the quorum is refused", () => {
    const site = labWith({ "k8s-cp1": { state: "absent" }, "k8s-cp2": { state: "offline" } });
    expect(refusals(edited(site, dead("k8s-cp2")))).toEqual(
      only(/^refuse cluster-etcd \[k8s-cp1\] of the 2 etcd members.*192\.168\.222\.11/),
    );
  });

  test("counts on a member that the run repairs, but not on one where it only restarts something", () => {
    const site = labWith({ "k8s-cp1": { state: "absent" } }, { cluster: { kubelet: { maxPods: 200 } } });
    expect(refusals(edited(site, etcdDown("k8s-cp2")))).toEqual(only(/^refuse cluster-etcd \[k8s-cp1\]/));
    expect(refusals(edited(site, etcdDown("k8s-cp2"), drifted("k8s-cp2", "runtime")))).toEqual([]);
  });

  test("does not count on a learner", () => {
    const learner = inCluster(({ etcd }) => ({
      etcd: etcd.map((each) => ({ ...each, learner: each.id === "id-cp5" })),
    }));
    const nodes = plainNodes(5, 0).map((node) => (node.name === "cp1" ? { ...node, state: "absent" } : node));
    const site = plainSite(5, 0, { nodes });
    const facts = given(built(plainSite(5, 0)), seenBy(site), learner, etcdDown("cp2"), etcdDown("cp3"));
    expect(check(site, facts)).toEqual(only(/^refuse cluster-etcd \[cp1\] of the 3 etcd members/));
  });

  test("of a worker does not depend on etcd's health", () => {
    expect(edited(labLosing(["gpu-h200"]), etcdDown("k8s-cp2"))).toEqual([]);
  });

  test("is allowed just when most of the members that remain are healthy, in any cluster", () => {
    const clusters = new Map(
      [3, 5, 7].map((size) => [size, { site: plainSite(size, 0), facts: built(plainSite(size, 0)) }]),
    );
    const fate = fc.constantFrom("healthy", "down", "lost");
    const others = fc.constantFrom(1, 3, 5).chain((length) => fc.array(fate, { minLength: length, maxLength: length }));
    const property = fc.property(others, (rest) => {
      const fates = ["absent", "healthy", ...rest];
      const { site, facts } = clusters.get(fates.length)!;
      const having = (...wanted: string[]) => site.nodes.filter((_, index) => wanted.includes(fates[index]!));
      const next: Site = {
        ...site,
        nodes: having("healthy", "down"),
        leavingNodes: (["absent", "lost"] as const).flatMap((state) =>
          having(state).map((node) => ({ ...node, state })),
        ),
      };
      const events = [
        ...having("down").map(({ name }) => etcdDown(name)),
        ...having("lost").map(({ name }) => dead(name)),
      ];
      const keepsQuorum = having("healthy").length >= Math.floor(next.nodes.length / 2) + 1;
      expect(refusals(check(next, given(facts, seenBy(next), ...events)))).toEqual(
        keepsQuorum ? [] : only(/^refuse cluster-etcd/),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

// With allowDestroy, deleting a node's membership step resets the host.
describe("while the API is silent, a run that could repair it", () => {
  const silent = [apiDown, drifted("k8s-cp2", "kubelet", { kind: "kubelet", key: "kubelet", now: "inactive" })];

  test.each([
    ["is marked absent", labLosing(["gpu-h200"])],
    ["is deleted from the stack file", siteWith({ nodes: labNodes().filter(({ name }) => name !== "gpu-h200") })],
  ])("is refused if a member %s", (_, site) => {
    expect(edited(site, ...silent)).toEqual(only(/^refuse cluster-api/));
  });

  test.each([lost, offline])("goes on if that member's steps stay: %p", (away) => {
    expect(edited(away("gpu-h200"), ...silent)).toEqual([]);
  });
});
