import { disruptionChain } from "../../../hosts/plan/cost";
import { effectsOf } from "../../../hosts/plan/effects";
import type { Facts } from "../../../hosts/survey/facts";
import {
  apiDown,
  bare,
  built,
  drifted,
  type Event,
  given,
  inCluster,
  inStack,
  NOW,
  OFFLINE,
  onHost,
  planOf,
  saidOf,
  seenBy,
  stateLost,
  strangers,
  THEN,
  unfinished,
  unlisted,
  unreachable,
  wiped,
} from "../../support/facts";
import { CP4, labLosing, plainSite } from "../../support/shapes";
import { labNodes, labSite, siteWith } from "../../support/sites";

const LAB = labSite();
const [BARE, BUILT] = [bare(LAB), built(LAB)];

const planAfter = (...events: Event[]) => planOf(LAB, given(BUILT, ...events));
const runsOf = (name: string, ...events: Event[]) =>
  planAfter(...events).hosts.find(({ node }) => node.name === name)!.runs;
const founders = (facts: Facts, site = LAB) =>
  planOf(site, facts)
    .hosts.filter(({ runs }) => runs.membership.revision === `init-${NOW}`)
    .map(({ node }) => node.name);

describe("who founds the cluster", () => {
  test("the first control plane, when every host is blank", () => {
    expect(founders(BARE)).toEqual(["k8s-cp1"]);
  });

  test("the control plane whose init was interrupted, which then goes first and operates", () => {
    const facts = given(BARE, unfinished("k8s-cp3"));
    expect(founders(facts)).toEqual(["k8s-cp3"]);
    expect(planOf(LAB, facts).hosts[0]!.node.name).toBe("k8s-cp3");
    expect(planOf(LAB, facts).adminNode.name).toBe("k8s-cp3");
  });

  test.each<[string, Facts]>([
    ["a control plane does not answer", given(BARE, unreachable("k8s-cp2"))],
    ["the stack had a cluster", given(BARE, inStack({ hadCluster: true }))],
    ["a host belongs to another cluster", given(BARE, strangers("gpu-h200"))],
    ["a host holds leftovers", given(BARE, onHost("k8s-cp2", { membership: "leftovers" }))],
    ["the state is lost and the first control plane is wiped", given(BUILT, stateLost, wiped("k8s-cp1"))],
    ["only the workers remain", given(BUILT, stateLost, wiped("k8s-cp1"), wiped("k8s-cp2"), wiped("k8s-cp3"))],
    ["the API is down", given(BUILT, stateLost, apiDown)],
    ["no host was asked", OFFLINE],
  ])("nobody, when %s", (_, facts) => {
    expect(founders(facts)).toEqual([]);
  });

  test("founds although a host that has left is now somebody else's", () => {
    const site = labLosing(["gpu-h200"]);
    expect(founders(given(bare(site), strangers("gpu-h200")), site)).toEqual(["k8s-cp1"]);
  });
});

describe("who runs the cluster's steps", () => {
  test.each<[string, string, Event[]]>([
    ["the last admin node stays while it is healthy", "k8s-cp3", [inStack({ adminNode: "k8s-cp3" })]],
    ["a wiped admin node gives way", "k8s-cp2", [wiped("k8s-cp1")]],
    ["an admin node whose API is down gives way", "k8s-cp2", [onHost("k8s-cp1", { cluster: undefined })]],
    ["the admin node stays when every API is down", "k8s-cp2", [inStack({ adminNode: "k8s-cp2" }), apiDown]],
    ["an admin node that was not surveyed stays, so no diff is invented", "k8s-cp1", [unreachable("k8s-cp1")]],
    ["a lost stack picks a healthy member", "k8s-cp2", [stateLost, wiped("k8s-cp1")]],
  ])("%s", (_, adminNode, events) => {
    expect(planAfter(...events).adminNode.name).toBe(adminNode);
  });

  test("a leaving admin node gives way", () => {
    const site = labLosing(["k8s-cp1"], CP4);
    expect(planOf(site, given(BUILT, seenBy(site))).adminNode.name).toBe("k8s-cp2");
  });
});

test("members come first, then a control plane that etcd still lists, then new ones, then workers", () => {
  const site = plainSite(5, 1);
  const facts = given(built(site), wiped("cp1"), unlisted("cp1"), wiped("cp3"));
  expect(planOf(site, facts).hosts.map(({ node }) => node.name)).toEqual(["cp2", "cp4", "cp5", "cp3", "cp1", "w1"]);
});

describe("revisions", () => {
  test("a clean cluster keeps what the first run recorded, and has nothing to say", () => {
    const [first, second] = [planOf(LAB, BARE, THEN), planAfter()];
    const steps = ({ hosts }: typeof first) => hosts.map(({ runs }) => ({ ...runs, ticket: undefined }));
    expect(steps(second)).toEqual(steps(first));
    expect(second.hosts.map(({ runs }) => runs.ticket.hold)).toEqual(Array(5).fill("spent"));
    expect([second.kubeconfig, second.joins]).toEqual([first.kubeconfig, first.joins]);
    expect(second.notices).toEqual([]);
  });

  test("drift renews the revision of that step on that host alone", () => {
    const renewed = planAfter(drifted("gpu-h200", "runtime")).hosts.flatMap(({ node, runs }) =>
      Object.entries(runs).flatMap(([step, run]) => (run?.revision.includes(NOW) ? `${node.name} ${step}` : [])),
    );
    expect(renewed).toEqual(["gpu-h200 runtime"]);
  });

  test("an action that an interrupted run owes renews its step", () => {
    const owing = onHost("gpu-h200", { owed: [{ step: "kubelet", action: "uncordon" }] });
    expect(runsOf("gpu-h200", owing).kubelet).toEqual({ revision: `mend-${NOW}` });
  });

  test("a reinstalled worker runs every step and gets a new ticket", () => {
    const [prepare, join] = [{ revision: `new-${NOW}` }, { revision: `join-${NOW}` }];
    expect(runsOf("gpu-h200", wiped("gpu-h200"))).toEqual({
      names: prepare,
      os: prepare,
      runtime: prepare,
      kubelet: prepare,
      ticket: join,
      membership: join,
    });
  });

  test("an unfinished join is started again", () => {
    expect(runsOf("k8s-cp2", unfinished("k8s-cp2")).ticket).toEqual({ revision: `join-again-${NOW}` });
  });

  test("repairing a member grants neither init nor join", () => {
    const { membership, ticket } = runsOf("k8s-cp1", drifted("k8s-cp1", "membership"));
    expect(membership.revision).toMatch(new RegExp(`^mend-.*${NOW}$`));
    expect(ticket.hold).toBe("spent");
  });

  test("a member whose Node was deleted registers again without a join", () => {
    const { kubelet, ticket } = runsOf("gpu-h200", unlisted("gpu-h200"));
    expect([kubelet.revision, ticket.hold]).toEqual([`register-${NOW}`, "spent"]);
  });

  test("a host that was not surveyed is held, with all that depends on every host", () => {
    const { os, runtime, kubelet, membership } = runsOf("gpu-h200", unreachable("gpu-h200"));
    const { joins, interfaces } = planAfter(unreachable("gpu-h200"));
    expect([os, runtime, kubelet, membership, joins].map((run) => run.hold)).toEqual(Array(5).fill("unsurveyed"));
    expect(interfaces).toBeUndefined();
  });

  test("the pod network is probed again after a join, and not after a repair", () => {
    expect(planAfter(wiped("gpu-h200")).joins).not.toEqual(planAfter().joins);
    expect(planAfter(drifted("k8s-cp2", "membership")).joins).toEqual(planAfter().joins);
  });

  test("a renewed admin.conf is fetched again", () => {
    expect(planAfter(drifted("k8s-cp1", "kubeconfig")).kubeconfig).toEqual({ revision: `mend-${NOW}` });
  });
});

describe("notices name the host and the thing", () => {
  test.each([
    [{ kind: "file", key: "/etc/crictl.yaml" }, "/etc/crictl.yaml was changed"],
    [{ kind: "program", key: "/usr/local/bin/ctr", now: "missing" }, "/usr/local/bin/ctr is missing"],
    [{ kind: "block", key: "/etc/hosts", now: "missing" }, "our block in /etc/hosts is missing"],
    [{ kind: "sysctl", key: "net.ipv4.ip_forward", left: "1", now: "0" }, "sysctl net.ipv4.ip_forward is 0, not 1"],
    [{ kind: "floor", key: "fs.file-max>=8192", now: "128" }, "sysctl fs.file-max is 128, below 8192"],
    [{ kind: "module", key: "overlay", now: "not loaded" }, "the module overlay is not loaded"],
    [{ kind: "running", key: "containerd", now: "inactive" }, "the service containerd is inactive"],
    [{ kind: "swap", key: "swap", left: "off", now: "on: /swap.img" }, "swap: on: /swap.img (was off)"],
  ])("drift of %j", (item, notice) => {
    expect(planAfter(drifted("gpu-b300", "os", item)).drift).toEqual([`gpu-b300: ${notice}`]);
  });

  test.each<[string, Event]>([
    ["k8s-cp2: has been reinstalled or reset, and will join again, in place of its old etcd member", wiped("k8s-cp2")],
    ["k8s-cp2: its kubeadm run did not finish, and will be started again", unfinished("k8s-cp2")],
    ["k8s-cp2: its API server is not ready", onHost("k8s-cp2", { cluster: undefined })],
    ["gpu-h200: its Node was deleted", unlisted("gpu-h200")],
    [
      "gpu-h200: the record of its os step is missing",
      onHost("gpu-h200", ({ records }) => ({ records: { ...records, os: undefined } })),
    ],
    [
      "gpu-h200: its Node is not Ready",
      inCluster(({ nodes }) => ({ nodes: nodes.map((node) => ({ ...node, ready: false })) })),
    ],
  ])("%s", (notice, event) => {
    expect(saidOf(LAB, given(BUILT, event))).toContain(notice);
  });

  test("a first install has none", () => {
    expect(planOf(LAB, BARE).notices).toEqual([]);
  });
});

describe("cost", () => {
  const edited = (overrides: Record<string, unknown>) => {
    const site = siteWith(overrides);
    return planOf(site, given(BUILT, seenBy(site)));
  };
  const chainOf = ({ hosts }: ReturnType<typeof planOf>) =>
    Object.fromEntries(hosts.flatMap(({ node, after }) => (after.length > 0 ? [[node.name, after]] : [])));

  test.each<[string, Record<string, unknown>, string[], boolean]>([
    [
      "a containerd version",
      { versions: { containerd: "2.3.6" } },
      ["containerd goes from 2.3.5 to 2.3.6", "drains", "restarts containerd"],
      true,
    ],
    ["a runc version", { versions: { runc: "v1.5.2" } }, ["runc goes from v1.5.1 to v1.5.2", "drains"], true],
    [
      "a Kubernetes version",
      { versions: { kubernetes: "v1.36.5" } },
      [
        "control plane goes from v1.36.4 to v1.36.5",
        "kubelet goes from v1.36.4 to v1.36.5",
        "drains",
        ...["kubelet", "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-vip"].map(
          (name) => `restarts ${name}`,
        ),
      ],
      true,
    ],
    ["a containerd setting", { containerd: { config: { debug: { level: "debug" } } } }, ["restarts containerd"], true],
    ["a kubelet setting", { cluster: { kubelet: { maxPods: 200 } } }, ["restarts kubelet"], true],
    [
      "a kube-vip version",
      { versions: { kubeVip: "v1.2.4" } },
      ["kube-vip goes from v1.2.3 to v1.2.4", "restarts kube-vip"],
      false,
    ],
    ["an API server argument", { cluster: { apiServerArgs: { v: 2 } } }, ["restarts kube-apiserver"], false],
    ["a scheduler argument", { cluster: { schedulerArgs: { v: 2 } } }, ["restarts kube-scheduler"], false],
    ["a certificate name", { cluster: { certificateNames: ["api.example"] } }, ["restarts kube-apiserver"], false],
    ["the certificates' lifetime", { cluster: { certificateDays: 730 } }, [], false],
    ["a drain's time limit", { cluster: { drainTimeoutSeconds: 30 } }, [], false],
    ["the mirror", { mirror: { url: "https://nexus.example", address: "192.168.222.51" } }, [], false],
    ["the SSH user", { ssh: { user: "ops" } }, [], false],
    ["a time server", { network: { ntpServers: ["192.168.222.1"] } }, ["restarts time-sync"], false],
    ["a mirror style", { mirror: { style: "path-routing" } }, [], false],
    ["a sysctl", { os: { sysctls: { "vm.max_map_count": 262144 } } }, [], false],
    ["a cluster name", { cluster: { name: "renamed" } }, [], false],
    ["a node label", { nodes: labNodes({ "k8s-cp1": { labels: { rack: "a" } } }) }, [], false],
  ])("of changing %s", (_, overrides, notices, inTurn) => {
    const plan = edited(overrides);
    const site = siteWith(overrides);
    const effects = effectsOf(site, given(BUILT, seenBy(site))).filter(
      ({ node, verb }) => node === "k8s-cp1" && verb !== "may restart",
    );
    const said = effects.map(({ verb, what }) => (verb === "drains" ? verb : `${verb} ${what}`));
    expect([...plan.hosts[0]!.notices, ...said].sort()).toEqual(notices.toSorted());
    expect(Object.keys(chainOf(plan))).toHaveLength(inTurn ? 4 : 0);
  });

  test("of a drifted unit file is a reload and a restart", () => {
    const unit = drifted("k8s-cp1", "runtime", { actions: ["reload-systemd", "restart-containerd"] });
    expect(saidOf(LAB, given(BUILT, unit)).slice(1)).toEqual([
      "k8s-cp1: will reload systemd",
      "restarts containerd on k8s-cp1",
    ]);
  });

  test("of a lost record is a possible restart, never a drain", () => {
    const lost = onHost("k8s-cp1", ({ records }) => ({ records: { ...records, runtime: undefined } }));
    expect(effectsOf(LAB, given(BUILT, lost))).toMatchObject([{ verb: "restarts", what: "containerd" }]);
  });

  test("first installs wait for nobody", () => {
    expect(chainOf(planOf(LAB, BARE))).toEqual({});
  });

  test("only the hosts that restart take turns", () => {
    const restart = (name: string) => drifted(name, "kubelet", { actions: ["restart-kubelet"] });
    const plan = planAfter(restart("k8s-cp1"), restart("k8s-cp3"), restart("gpu-h200"), drifted("gpu-b300", "os"));
    expect(chainOf(plan)).toEqual({ "k8s-cp3": ["k8s-cp1"], "gpu-h200": ["k8s-cp3"] });
  });

  test.each([{ maxUnavailable: 2 }, { maxUnavailable: "50%" }])(
    "workers go in batches of %j, after the last control plane",
    (batch) => {
      const site = plainSite(1, 5, { cluster: { ...batch, kubelet: { maxPods: 200 } } });
      expect(chainOf(planOf(site, given(built(plainSite(1, 5)), seenBy(site))))).toEqual({
        w1: ["cp1"],
        w2: ["cp1"],
        w3: ["w1", "w2"],
        w4: ["w1", "w2"],
        w5: ["w3", "w4"],
      });
    },
  );

  test("control planes never share a batch", () => {
    expect(disruptionChain(["a", "b", "c"], [], 10)).toEqual({ a: [], b: ["a"], c: ["b"] });
  });
});
