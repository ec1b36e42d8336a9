import type { Overrides } from "../../../config/site";
import { checkDisruption } from "../../../hosts/checks/cluster/disruption";
import { effectsOf } from "../../../hosts/plan/effects";
import { statefulSetOf } from "../../../hosts/plan/objects";
import { editsOf, effectsOfEdit } from "../../../hosts/plan/summary";
import { APPLIED_LABEL, POD_LABEL } from "../../../hosts/survey/objects";
import {
  built,
  type Event,
  given,
  inCluster,
  inStack,
  noting,
  onHost,
  onNode,
  planOf,
  NOW,
  saidOf,
  seenBy,
  withPod,
} from "../../support/facts";
import { labNodes, siteWith } from "../../support/sites";
import { alice, siteWithAlice } from "../apps/sites";
import { BUILT, check, edited, LAB, only, refusals } from "../cluster-checks/check";

const onH200 = (change: Overrides, rest: Overrides = {}) =>
  siteWith({ nodes: labNodes({ "gpu-h200": change }), ...rest });
const TAINT = { taints: [{ key: "dedicated", value: "training", effect: "NoExecute" }] };
const STATIC = { cluster: { kubelet: { cpuManagerPolicy: "static" } } };
const job = withPod({ usesGpu: true });
const dns = withPod({ name: "kube-system/coredns-a-b", workload: "kube-system/coredns" });

describe("a NoExecute taint", () => {
  test.each([
    [undefined, 1],
    [[{ operator: "Exists" }], 0],
    [[{ key: "dedicated", value: "training" }], 0],
    [[{ key: "dedicated", value: "other" }], 1],
    [[{ key: "dedicated", operator: "Exists", effect: "NoSchedule" }], 1],
    [[{ key: "dedicated", operator: "Exists", tolerationSeconds: 300 }], 1],
  ])("over a GPU job that tolerates %j has %i refusals", (tolerations, count) => {
    expect(edited(onH200(TAINT), withPod({ usesGpu: true, tolerations }))).toHaveLength(count);
  });

  test("needs leave for that very node, which is then warned of", () => {
    const withLeave = (nodes) => edited(onH200(TAINT, { cluster: { drainGpuJobs: nodes } }), job);
    expect(refusals(withLeave(["gpu-b300"]))).toEqual(
      only(/evicts from gpu-h200.*team\/train.*drainGpuJobs to \[gpu-h200\]/),
    );
    expect(withLeave(["gpu-h200"])).toEqual(only(/^warn .*drainGpuJobs \(gpu-h200\)/));
  });
});

test("a label that a pod selects may go, but not in a run that restarts its kubelet", () => {
  const events = [
    withPod({ usesGpu: true, nodeSelector: { rack: "a" } }),
    onNode("gpu-h200", { labels: { rack: "a", gpu: "on" }, ourLabels: ["rack=a"] }),
  ];
  expect(edited(LAB, ...events)).toEqual([]);
  expect(edited(siteWith({ cluster: { kubelet: { maxPods: 200 } } }), ...events)).toEqual(only(/evicts from gpu-h200/));
});

describe("a setting that needs a drain", () => {
  test("is refused over a GPU job, and on a held node", () => {
    expect(edited(siteWith(STATIC), job)).toEqual(only(/^refuse cluster-drain.*drains gpu-h200/));
    expect(edited(onH200({ hold: true }, STATIC))).toEqual(
      only(/is held.* cluster.kubelet.cpuManagerPolicy needs a drain/),
    );
    expect(edited(onH200({ hold: true, kubelet: STATIC.cluster.kubelet }))).toEqual(
      only(/is held.* nodes\[gpu-h200].kubelet.cpuManagerPolicy needs a drain/),
    );
  });

  test("hands the node's permissions to its step, and no other's", () => {
    const site = siteWith({ cluster: { ...STATIC.cluster, drainGpuJobs: ["gpu-h200"] } });
    const runs = planOf(site, given(BUILT, seenBy(site))).hosts.map(({ node, runs }) => [
      node.name,
      runs.kubelet.revision,
    ]);
    expect(Object.fromEntries(runs)).toMatchObject({ "gpu-h200": `drain-_gpu_-${NOW}`, "gpu-b300": `drain-${NOW}` });
  });
});

test("containerd's root cannot move on a member, unless it is there already", () => {
  const site = siteWith({ containerd: { config: { root: "/data/containerd" } } });
  expect(edited(site)).toHaveLength(5);
  const moved = onHost("gpu-h200", ({ settings }) => ({
    settings: { ...settings!, containerdInUse: { root: "/data/containerd/" } },
  }));
  expect(edited(site, moved).join()).not.toContain("gpu-h200");
  expect(edited(siteWith({ containerd: { config: { root: "/var/lib/containerd" } } }))).toEqual([]);
});

test("Cilium stays while pods use its network", () => {
  const off = (more = {}) => siteWith({ cilium: { enabled: false, ...more } });
  expect(edited(off(), dns)).toEqual(only(/layers cilium, loadBalancer, l2, gateway.*kube-system\/coredns/));
  expect(refusals(edited(off({ removeWithRunningPods: true }), dns))).toEqual([]);
});

describe("a running workspace", () => {
  const SITE = siteWithAlice();
  const { id, digest } = statefulSetOf(SITE, BUILT, SITE.apps.workspaces[0]!);
  const RUNNING = given(
    built(SITE),
    withPod({ name: "ws-alice/ws-alice-0", workload: "ws-alice/ws-alice", workspace: "alice", usesGpu: true }),
    inStack({ objects: { [id]: { kind: "StatefulSet", applied: "a.0" } } }),
    inCluster({ objects: new Map([[id, { [APPLIED_LABEL]: "a.0", [POD_LABEL]: digest }]]) }),
  );
  const after = (site) => refusals(check(site, given(RUNNING, seenBy(site))));

  test.each<[string, Overrides, Overrides, RegExp[]]>([
    ["a variable", { env: { A: "b" } }, {}, [/ws-alice-0.*endSessions to \[alice\]/]],
    ["a variable, with leave for GPU jobs", { env: { A: "b" } }, { cluster: { drainGpuJobs: true } }, [/endSessions/]],
    ["a variable, with its own leave", { env: { A: "b" } }, { cluster: { endSessions: ["alice"] } }, []],
    ["a password", { ssh: { password: true } }, {}, [/endSessions/]],
    ["its removal", {}, { workspaces: [] }, [/removes ws-alice\/ws-alice/]],
    ["its stop", { replicas: 0, env: { A: "b" } }, {}, []],
    ["another replica", { replicas: 2 }, {}, []],
    ["a larger volume", { volume: { size: "1Ti" } }, {}, []],
    ["a smaller volume", { volume: { size: "1Gi" } }, {}, [/never shrinks/]],
    ["its class by name", { volume: { storageClass: "nfs" } }, {}, []],
    ["another class", { volume: { storageClass: "fast" } }, {}, [/keeps its class/]],
  ])("and %s", (_, edit, rest, found) => {
    expect(after(siteWithAlice(edit, rest))).toEqual(only(...found));
  });

  test("that a restore brought back is named, with the way to remove it", () => {
    const back = inCluster({ objects: new Map([[id, { [APPLIED_LABEL]: "a.0", "gpuplane.io/workspace": "alice" }]]) });
    expect(edited(LAB, back)).toEqual(
      only(/^refuse stray-objects .*workspace alice.*kubectl delete .* --namespace ws-alice/),
    );
    expect(refusals(edited(siteWithAlice({}, { workspaces: [alice()] }), back))).toEqual([]);
  });

  test.each([
    [new Map(), "is missing"],
    [new Map([[id, { [APPLIED_LABEL]: "b.0" }]]), "is not as this stack applied it"],
  ])("is applied again where the cluster has %j", (objects, drift) => {
    expect(planOf(SITE, RUNNING).objects).toMatchObject({ revisions: { [id]: "0" }, drift: [] });
    expect(planOf(SITE, given(RUNNING, inCluster({ objects }))).objects).toMatchObject({
      revisions: { [id]: NOW },
      drift: [`${id} ${drift}`],
    });
  });
});

describe("a chart's upgrade", () => {
  const daemons = (name, mark) => ({
    apiVersion: "",
    kind: "DaemonSet",
    metadata: { name },
    spec: { template: { mark } },
  });
  const policy = (spec) => ({ apiVersion: "", kind: "ClusterPolicy", metadata: { name: "cluster-policy" }, spec });
  const pods = [
    "kube-system/cilium",
    "kube-system/cilium-envoy",
    "gpu-operator/nvidia-dcgm-exporter",
    "gpu-operator/gpu-feature-discovery",
  ].map((workload) => ({
    name: `${workload}-x`,
    workload,
    node: "gpu-h200",
    hasController: true,
    usesGpu: false,
    staysOnNode: true,
    hostNetwork: true,
  }));
  const facts = given(
    BUILT,
    job,
    inCluster((cluster) => ({
      pods: [...cluster.pods, ...pods],
      releaseWorkloads: { "kube-system/cilium": ["kube-system/cilium", "kube-system/cilium-envoy"] },
    })),
  );
  const cilium = (values) => ({
    release: { namespace: "kube-system", name: "cilium" },
    from: { values: {}, objects: [daemons("cilium", 1), daemons("cilium-envoy", 1)] },
    to: { values, objects: [daemons("cilium", 2), daemons("cilium-envoy", 1)] },
  });
  const operator = (from, to) => ({
    release: { namespace: "gpu-operator", name: "gpu-operator" },
    from: { values: {}, objects: [policy(from)] },
    to: { values: {}, objects: [policy(to)] },
  });
  const MANAGED = { driver: { enabled: true, version: "1" } };

  test.each([
    [cilium({ debug: { enabled: true } }), "restarts kube-system/cilium on gpu-h200", 1, 0],
    [cilium({ routingMode: "tunnel" }), "may cut off the pod network, which concerns team/train", 2, 1],
    [cilium({ neverHeardOf: 1 }), "may cut off the pod network, which concerns team/train", 2, 1],
    [
      operator(MANAGED, { ...MANAGED, dcgmExporter: { a: 1 } }),
      "restarts gpu-operator/nvidia-dcgm-exporter on gpu-h200",
      1,
      0,
    ],
    [operator({}, { unknown: 1 }), "may restart gpu-operator/gpu-feature-discovery on gpu-h200", 2, 0],
    [
      operator(MANAGED, { driver: { enabled: true, version: "2" } }),
      "takes the GPUs from their pods, which ends team/train",
      3,
      1,
    ],
  ])("%#: %s", (upgrade, line, lines, refused) => {
    const said = saidOf(LAB, facts, [upgrade]);
    expect([said.at(-1), said.length]).toEqual([line, lines]);
    expect(checkDisruption(LAB, effectsOf(LAB, facts, [upgrade]))).toHaveLength(refused);
  });
});

test.each<Overrides>([
  { versions: { kubernetes: "v1.36.5" } },
  { versions: { containerd: "2.3.6" } },
  { versions: { runc: "v1.5.2" } },
  { versions: { kubeVip: "v1.2.4" } },
  { cluster: { apiName: "api" } },
  { cluster: { apiLeaseSeconds: 15 } },
  { cluster: { certificateNames: ["a.example"] } },
  { cluster: { controllerManagerArgs: { v: 2 } } },
  { cluster: { kubelet: { topologyManagerPolicy: "best-effort" } } },
  { os: { selinux: "enforcing" } },
  { network: { dnsServers: ["192.168.222.1"] } },
  { network: { ntpServers: ["192.168.222.1"] } },
  { mirror: { address: "192.168.222.51" } },
  { gateway: { domain: "other.internal" } },
  { nodes: labNodes({ "gpu-h200": TAINT }) },
  { nodes: labNodes({ "gpu-h200": { gpu: null } }) },
  { nodes: labNodes({ "gpu-h200": { state: "absent" } }) },
])("the declared cost of %j covers all that it does", (edit) => {
  const site = siteWith(edit);
  const facts = given(BUILT, seenBy(site), dns);
  const effects = effectsOf(site, facts);
  const claimed = editsOf(site, facts).flatMap((each) => effectsOfEdit(each, effects));
  expect(effects).not.toEqual([]);
  expect(effects.filter((effect) => !claimed.includes(effect))).toEqual([]);
});

test("an edit is no drift, and drift no edit", () => {
  const site = siteWith({ network: { extraHosts: { "files.test": "192.168.222.77" } } });
  const restart = "restarts kube-system/coredns on gpu-h200";
  expect(saidOf(site, given(BUILT, seenBy(site), dns))).toEqual([
    `network.extraHosts["files.test"]: unset -> "192.168.222.77"; ${restart}`,
    restart,
  ]);
  expect(saidOf(LAB, given(BUILT, dns, inCluster({ corefile: "" })))).toEqual([
    "CoreDNS: its Corefile is not the stack's",
    restart,
  ]);
});

test.each<[string, Event]>([
  ["has had another script", noting("k8s-cp1", "os", { script: "another" })],
  ["did not finish it", onHost("k8s-cp1", { unfinished: ["os"] })],
])("a step runs, whatever the state has, on a host that %s", (_, event) => {
  expect(planOf(LAB, given(BUILT, event)).hosts[0]!.runs.os.revision).toMatch(NOW);
});

test("a cluster of 0.1.0 hears what the new defaults change for it", () => {
  const old = inStack({ objects: { "Gateway gateway-system/shared-gateway": { kind: "Gateway" } } });
  const named = (name) => [{ namespace: "ml", name: "board", names: [name, "ml.k8s.internal"] }];
  const teams = inCluster({ routes: named("board.k8s.internal"), certificates: named("board.example") });
  expect(edited(LAB, old, teams)).toEqual(
    only(
      /^warn.*routes.*: ml\/board \(board.k8s.internal\) Add/,
      /^warn.*Certificates.*\(board.example\) Add/,
      /^warn.*port 80.*backupKey/,
    ),
  );
  const driver = inStack({
    objects: { "NicClusterPolicy /nic-cluster-policy": { kind: "", applied: "a.0", spec: { ofedDriver: {} } } },
  });
  expect(edited(LAB, driver)).toEqual(only(/^refuse .*ConnectX driver/));
});
