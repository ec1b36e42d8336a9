import fc from "fast-check";
import type { Site } from "../../../config/site";
import {
  apiDown,
  bare,
  built,
  dead,
  etcdDown,
  type Event,
  given,
  inCluster,
  noting,
  onHost,
  owing,
  runningControlPlane,
  runningKubelet,
  seenBy,
  unlisted,
  wiped,
  withPod,
} from "../../support/facts";
import { labLosing, labWith, plainSite } from "../../support/shapes";
import { labNodes, siteWith } from "../../support/sites";
import { after, check, edited, LAB, only, refusals } from "./check";

const PLANES = ["k8s-cp1", "k8s-cp2", "k8s-cp3"];
const PATCH = { versions: { kubernetes: "v1.36.5" } };
const NEWER = siteWith(PATCH);
const planesAt = (version: string) => PLANES.map((name) => runningControlPlane(name, version));

describe("Kubernetes", () => {
  test("goes forward by a patch or a minor version", () => {
    expect(edited(NEWER)).toEqual([]);
    expect(after(...planesAt("v1.35.9"))).toEqual([]);
  });

  test("does not go back, and names the version to return to", () => {
    expect(edited(siteWith({ versions: { kubernetes: "v1.36.3" } }))).toEqual(
      only(/^refuse cluster-version.*is v1\.36\.3, but the control plane runs v1\.36\.4.*restore/),
    );
  });

  test("does not go back when the API is down, or when one component has gone ahead", () => {
    const ahead = onHost("k8s-cp2", { componentVersions: ["v1.36.5", "v1.36.4", "v1.36.4"] });
    expect(after(ahead)).toEqual(only(/^refuse cluster-version.*runs v1\.36\.5/));
    expect(after(ahead, apiDown)).toContainEqual(expect.stringMatching(/^refuse cluster-version.*runs v1\.36\.5/));
  });

  test("skips no minor version, and names the next one", () => {
    expect(after(...planesAt("v1.34.2"))).toEqual(only(/^refuse cluster-version.*skips.*v1\.34\.2.*1\.35 first/));
  });

  test("takes a distribution's suffix for no newer version", () => {
    expect(after(inCluster({ version: "v1.36.4+vendor.1" }))).toEqual([]);
  });

  test("may be any version on bare hosts", () => {
    const site = siteWith({ versions: { kubernetes: "v1.33.0" } });
    expect(check(site, bare(site))).toEqual([]);
  });
});

describe("for any versions", () => {
  const site = plainSite(3, 1);
  const facts = built(site);
  // Two digits, since v1.34.10 sorts before v1.34.9 as text.
  const version = (min: number) => fc.tuple(fc.integer({ min, max: 36 }), fc.constantFrom(0, 2, 9, 10));
  type Version = readonly [number, number];
  const text = ([minor, patch]: Version) => `v1.${minor}.${patch}`;
  const rank = ([minor, patch]: Version) => minor * 100 + patch;
  const wanting = (wanted: Version, change: Partial<Site> = {}): Site => ({
    ...site,
    versions: { ...site.versions, kubernetes: text(wanted) },
    ...change,
  });
  const verdict = (next: Site, ...events: Event[]) => check(next, given(facts, seenBy(next), ...events));
  const kubeletsAt = (at: Version) => site.nodes.map(({ name }) => runningKubelet(name, text(at)));

  test("a roll is allowed just when it takes no control plane back, and none over a minor version", () => {
    const property = fc.property(version(33), fc.tuple(version(34), version(34), version(34)), (wanted, running) => {
      const planes = running.map((each, index) => runningControlPlane(`cp${index + 1}`, text(each)));
      const safe = running.every((each) => rank(each) <= rank(wanted) && wanted[0] - each[0] <= 1);
      expect(verdict(wanting(wanted), ...kubeletsAt(wanted), ...planes)).toEqual(
        safe ? [] : only(/^refuse cluster-version/),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 80 });
  });

  test("no kubelet is ever more than three minor versions behind, whether held, offline or waiting its turn", () => {
    const how = fc.constantFrom("held", "offline", "waiting");
    const property = fc.property(version(33), fc.integer({ min: 0, max: 5 }), how, (wanted, behind, state) => {
      const [planes, worker] = [site.nodes.slice(0, 3), site.nodes[3]!];
      const next = wanting(
        wanted,
        state === "offline"
          ? { nodes: planes, offlineNodes: [{ ...worker, state }] }
          : { nodes: [...planes, { ...worker, hold: state === "held" }] },
      );
      const running = given(
        facts,
        ...kubeletsAt(wanted),
        ...planes.map(({ name }) => runningControlPlane(name, text(wanted))),
        runningKubelet("w1", text([wanted[0] - behind, 0])),
        seenBy(next),
      );
      expect(check(next, running)).toEqual(behind <= 3 ? [] : only(/^refuse cluster-version \[w1\].*catch up/));
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe("containerd, runc and kube-vip", () => {
  const containerd = (version: string) => noting("gpu-h200", "runtime", { "drain.containerd": version });

  test.each<[string, RegExp[]]>([
    ["2.3.1", []],
    ["2.2.9", []],
    ["2.1.0", [/^refuse cluster-version \[gpu-h200\].*version of 2\.1, or of the minor after/]],
    ["2.4.0", [/^refuse cluster-version \[gpu-h200\]/]],
    ["2.3.10", [/^refuse program-downgrade \[gpu-h200\].*checks\.waive/]],
  ])("containerd 2.3.5 after %s gives %p", (version, findings) => {
    expect(after(containerd(version))).toEqual(only(...findings));
  });

  test.each([
    ["runc", "v1.5.0", 5],
    ["kubeVip", "v1.2.1", 3],
  ])("%s goes back only with a waiver", (key, version, hosts) => {
    expect(edited(siteWith({ versions: { [key]: version } }))).toEqual(
      only(...Array(hosts).fill(new RegExp(`^refuse program-downgrade.*versions.${key} is ${version}`))),
    );
  });

  test("a held node may miss a patch of containerd, but no minor version, whose settings it could not read", () => {
    const held = labWith({ "gpu-h200": { hold: true } });
    expect(edited(held, containerd("2.3.1"))).toEqual([]);
    expect(edited(held, containerd("2.2.1"))).toEqual(only(/^refuse cluster-version \[gpu-h200\].*held at containerd/));
  });
});

describe("an upgrade", () => {
  test.each([PATCH.versions, { containerd: "2.3.6" }, { runc: "v1.5.2" }, { kubeVip: "v1.2.4" }])(
    "to %j needs a healthy etcd",
    (versions) => {
      expect(edited(siteWith({ versions }), etcdDown("k8s-cp2"))).toEqual(
        only(/^refuse cluster-etcd.*not healthy at 192\.168\.222\.11/),
      );
    },
  );

  test("of a chart needs it too", () => {
    const running = inCluster({ chartVersions: { "kube-system/cilium": "1.20.0" } });
    expect(after(running)).toEqual([]);
    expect(after(running, etcdDown("k8s-cp2"))).toEqual(only(/^refuse cluster-etcd/));
  });

  test("needs the API", () => {
    expect(edited(NEWER, apiDown)).toEqual(only(/^refuse cluster-etcd.*no API server is ready/));
  });

  test("of the control plane leaves no member behind that is offline, although its etcd answers", () => {
    expect(edited(labWith({ "k8s-cp3": { state: "offline" } }, PATCH))).toEqual(
      only(/^refuse cluster-etcd.*k8s-cp3 is offline/),
    );
  });

  test.each<[string, string, Site, Event[]]>([
    ["a reinstalled worker", "gpu-h200", NEWER, [wiped("gpu-h200")]],
    ["a node that leaves", "gpu-h200", labWith({ "gpu-h200": { state: "absent" } }, PATCH), []],
    [
      "a new worker",
      "new",
      siteWith({ ...PATCH, nodes: [...labNodes(), { name: "new", address: "192.168.222.4", role: "worker" }] }),
      [],
    ],
  ])("is not mixed with %s", (_, name, site, events) => {
    expect(edited(site, ...events)).toEqual(only(new RegExp(`^refuse cluster-upgrade \\[${name}\\].*state: offline`)));
  });

  test.each<[string, Site, Event[]]>([
    ["a dead worker is given up", labWith({ "gpu-h200": { state: "lost" } }, PATCH), []],
    ["a worker is offline", labWith({ "gpu-h200": { state: "offline" } }, PATCH), []],
    ["an absent node has left already", labWith({ "gpu-h200": { state: "absent" } }, PATCH), [unlisted("gpu-h200")]],
  ])("goes on when %s", (_, site, events) => {
    expect(edited(site, dead("gpu-h200"), ...events)).toEqual([]);
  });

  test("goes on when a dead control plane is given up", () => {
    expect(refusals(edited(labWith({ "k8s-cp1": { state: "lost" } }, PATCH), dead("k8s-cp1")))).toEqual([]);
  });
});

describe("an upgrade that broke off", () => {
  const begun = [runningControlPlane("k8s-cp1", "v1.36.5"), owing("k8s-cp1", "control-plane", "upgrade")];

  test("goes on although that node's etcd is down, since going back is refused", () => {
    expect(edited(NEWER, ...begun, etcdDown("k8s-cp1"))).toEqual([]);
    expect(after(...begun)).toEqual(only(/^refuse cluster-version/));
  });

  test("does not excuse another node's etcd", () => {
    expect(edited(NEWER, ...begun, etcdDown("k8s-cp2"))).toEqual(only(/^refuse cluster-etcd/));
  });

  test("goes on without the API on the only control plane", () => {
    const site = plainSite(1, 0, PATCH);
    const facts = given(built(plainSite(1, 0)), seenBy(site), owing("cp1", "control-plane", "upgrade"), apiDown);
    expect(check(site, facts)).toEqual([]);
  });

  test("waits for the API while several control planes are still to be upgraded, which would not take turns", () => {
    expect(edited(NEWER, ...begun, apiDown)).toEqual(only(/^refuse cluster-etcd.*no API server is ready/));
  });
});

describe("a GPU job", () => {
  const job = withPod({ usesGpu: true });

  test.each([
    ["an upgrade", NEWER],
    ["a departure", labLosing(["gpu-h200"])],
  ])("stops %s, with the ways on", (_, site) => {
    expect(edited(site, job)).toEqual(
      only(/^refuse cluster-drain \[gpu-h200\].*team\/train.*drainGpuJobs.*hold: true/),
    );
  });

  test.each<[string, Site]>([
    ["the site lets it be drained", siteWith({ ...PATCH, cluster: { drainGpuJobs: true } })],
    ["its node is held", labWith({ "gpu-h200": { hold: true } }, PATCH)],
    ["its node is offline", labWith({ "gpu-h200": { state: "offline" } }, PATCH)],
    ["kubelet only restarts", siteWith({ cluster: { kubelet: { maxPods: 200 } } })],
    ["nothing changes", LAB],
  ])("stops nothing when %s", (_, site) => {
    expect(refusals(edited(site, job))).toEqual([]);
  });

  test("is not saved by another node's hold, nor by a hold on a node that leaves", () => {
    expect(edited(labWith({ "gpu-b300": { hold: true } }, PATCH), job)).toEqual(only(/^refuse cluster-drain/));
    expect(edited(labWith({ "gpu-h200": { hold: true, state: "absent" } }), job)).toEqual(
      only(/^refuse cluster-drain/),
    );
  });

  test("is not a DaemonSet's pod, which stays", () => {
    expect(edited(NEWER, withPod({ usesGpu: true, staysOnNode: true }))).toEqual([]);
  });

  test("without a controller is not given up with drainGpuJobs", () => {
    const site = siteWith({ ...PATCH, cluster: { drainGpuJobs: true } });
    expect(refusals(edited(site, withPod({ usesGpu: true, hasController: false })))).toEqual(
      only(/without a controller/),
    );
  });
});
