import type { Facts } from "../../../hosts/survey/facts";
import {
  apiDown,
  bare,
  built,
  drifted,
  etcdDown,
  given,
  inCluster,
  inStack,
  onHost,
  seenBy,
  stateLost,
  strangers,
  unfinished,
  unreachable,
  wiped,
  withPod,
  type Event,
} from "../../support/facts";
import { CP4, labLosing, plainNodes, plainSite } from "../../support/shapes";
import { labNodes, siteWith } from "../../support/sites";
import { after, BUILT, check, edited, LAB, only } from "./check";

const allPlanesWiped = ["k8s-cp1", "k8s-cp2", "k8s-cp3"].map(wiped);

test.each<[string, Facts]>([
  ["bare hosts", bare(LAB)],
  ["an interrupted init", given(bare(LAB), unfinished("k8s-cp1"))],
  ["a healthy cluster", BUILT],
  ["a healthy cluster and an empty stack", given(BUILT, stateLost)],
  ["a reinstalled worker", given(BUILT, wiped("gpu-h200"))],
  ["a reinstalled first control plane", given(BUILT, wiped("k8s-cp1"))],
  ["a join that left a learner", given(BUILT, unfinished("k8s-cp3"), etcdDown("k8s-cp3"))],
  ["a member that has lost its records", given(BUILT, onHost("k8s-cp2", { records: {} }))],
])("nothing is refused for %s", (_, facts) => {
  expect(check(LAB, facts)).toEqual([]);
});

describe("what a host holds", () => {
  test("refuses while another run's step is at work", () => {
    expect(after(onHost("gpu-b300", { busy: true }))).toEqual(only(/^refuse cluster-busy \[gpu-b300\]/));
  });

  test("refuses records of a newer release", () => {
    expect(after(onHost("k8s-cp2", { newerFormats: ["os"] }))).toEqual(
      only(/^refuse cluster-record-format \[k8s-cp2\].* os /),
    );
  });

  test("refuses a node of another cluster, naming its files", () => {
    expect(after(strangers("gpu-h200"))).toEqual(
      only(/^refuse cluster-foreign \[gpu-h200\].*another cluster.*kubelet\.conf/),
    );
  });

  test("refuses etcd data that is not provably ours", () => {
    const leftovers = onHost("k8s-cp1", { membership: "leftovers", traces: ["/var/lib/etcd/member"] });
    expect(check(LAB, given(bare(LAB), leftovers))).toEqual(
      only(/^refuse cluster-foreign \[k8s-cp1\].*\/var\/lib\/etcd\/member/),
    );
  });

  test("does not take over a cluster that was made by hand", () => {
    const facts = given(bare(LAB), ...["k8s-cp1", "k8s-cp2", "k8s-cp3"].map(strangers));
    expect(check(LAB, facts)).toEqual(only(...Array(3).fill(/^refuse cluster-foreign/)));
  });

  test("takes the odd one out for the stranger, also when it is the first control plane", () => {
    expect(after(onHost("k8s-cp1", { clusterId: "another-gpuplane" }))).toEqual(
      only(/^refuse cluster-foreign \[k8s-cp1\]/),
    );
  });

  test("does not mind what became of a host that is marked absent", () => {
    expect(edited(labLosing(["gpu-h200"]), strangers("gpu-h200"))).toEqual([]);
  });

  test.each([
    ["apiAddress", "192.168.222.101"],
    ["podCidr", "10.200.0.0/16"],
    ["serviceCidr", "10.112.0.0/12"],
    ["dnsDomain", "other.local"],
  ])("refuses another cluster.%s on members, and not before they join", (key, value) => {
    const site = siteWith({ cluster: { [key]: value } });
    const refusal = new RegExp(`^refuse cluster-fixed-setting .* cluster.${key} is ${value}, but`);
    expect(edited(site)).toEqual(only(...Array(5).fill(refusal)));
    expect(check(site, bare(site))).toEqual([]);
  });

  test("refuses a renamed node", () => {
    expect(edited(siteWith({ nodes: labNodes({ "gpu-h200": { name: "gpu-new" } }) }))).toEqual(
      only(
        /cluster-fixed-setting \[gpu-new\].*joined with gpu-h200.*state: absent/,
        /cluster-unlisted.*the Node gpu-h200/,
      ),
    );
  });

  test.each([{ name: "renamed" }, { apiName: "other-api" }, { certificateNames: ["api.example"] }])(
    "lets the cluster take %j",
    (cluster) => expect(edited(siteWith({ cluster }))).toEqual([]),
  );

  test.each([
    ["role", { "gpu-h200": { role: "control-plane" }, "gpu-b300": { role: "control-plane" } }],
    ["address", { "gpu-h200": { address: "192.168.222.4" } }],
  ])("refuses a member's new %s, with the way round", (key, changes) => {
    const site = siteWith({ nodes: labNodes(changes) });
    const moved = onHost("gpu-h200", ({ node }) => ({
      ...BUILT.hosts.find((host) => host.node.name === node.name),
      node,
    }));
    expect(edited(site, moved)).toContainEqual(
      expect.stringMatching(`^refuse cluster-fixed-setting .gpu-h200. nodes...${key} is .*state: absent`),
    );
  });

  test("refuses while a restore is unfinished", () => {
    expect(after(onHost("k8s-cp2", { restoring: "our-ca" }))).toEqual(
      only(/^refuse cluster-busy \[k8s-cp2\].*gpuplane restore/),
    );
  });
});

describe("the control plane", () => {
  test("is never rebuilt when the stack had a cluster", () => {
    expect(check(LAB, given(bare(LAB), inStack({ hadCluster: true })))).toEqual(
      only(/^refuse cluster-wiped.*this stack built one.*restore/),
    );
  });

  test("is never rebuilt while workers belong to the old one", () => {
    expect(after(stateLost, ...allPlanesWiped)).toEqual(only(/^refuse cluster-wiped.*gpu-b300, gpu-h200 still belong/));
  });

  test("is not taken for wiped while a host does not answer", () => {
    expect(after(...allPlanesWiped, unreachable("k8s-cp3"))).toEqual([]);
  });

  test("refuses a silent API when there is nothing to repair", () => {
    expect(after(apiDown)).toEqual(only(/^refuse cluster-api \[k8s-cp1,k8s-cp2,k8s-cp3\]/));
  });

  test("names the members that a lost quorum lacks", () => {
    expect(after(wiped("k8s-cp2"), wiped("k8s-cp3"), apiDown)).toEqual(
      only(/^refuse cluster-api \[k8s-cp1\].*k8s-cp2, k8s-cp3.*restore/),
    );
  });

  const stoppedKubelet = (name: string) =>
    drifted(name, "kubelet", { kind: "kubelet", key: "kubelet", now: "inactive" });

  test("goes on with a silent API when a stopped kubelet may be why", () => {
    expect(after(apiDown, stoppedKubelet("k8s-cp2"))).toEqual([]);
  });

  test("does not take a renewed admin.conf for something that brings the API back", () => {
    expect(after(apiDown, drifted("k8s-cp1", "kubeconfig", { kind: "watched" }))).toEqual(only(/^refuse cluster-api/));
  });

  test("refuses a takeover that cannot see the cluster", () => {
    expect(after(stateLost, apiDown, stoppedKubelet("k8s-cp2"))).toEqual(only(/^refuse cluster-api/));
  });

  describe("with five members", () => {
    const site = plainSite(5, 1);
    const five = (...events: Event[]) => check(site, given(built(site), ...events));

    test("refuses a join on top of an unhealthy etcd member", () => {
      expect(five(wiped("cp5"), etcdDown("cp2"))).toEqual(
        only(/^refuse cluster-etcd \[cp5\].*192\.168\.222\.11 \(id-cp2\)/),
      );
    });

    test("allows it when that member is about to be repaired", () => {
      expect(five(wiped("cp5"), etcdDown("cp2"), stoppedKubelet("cp2"))).toEqual([]);
    });

    test("refuses the dead members of control planes that were reinstalled as workers", () => {
      const nodes = plainNodes(5, 1).map((node) => (/cp[45]/.test(node.name) ? { ...node, role: "worker" } : node));
      const three = plainSite(5, 1, { nodes });
      const facts = given(built(site), wiped("cp4"), wiped("cp5"), seenBy(three));
      expect(check(three, facts)).toEqual(only(/^refuse cluster-unlisted.*id-cp4.*id-cp5/));
    });

    test("lets a worker join whatever etcd's health", () => {
      expect(five(wiped("w1"), etcdDown("cp2"))).toEqual([]);
    });
  });

  test("lets one control plane replace a healthy one in a single run", () => {
    expect(edited(labLosing(["k8s-cp3"], CP4))).toEqual([]);
  });

  test("refuses to add a control plane while a leaving one's member is dead, since joins come first", () => {
    expect(edited(labLosing(["k8s-cp3"], CP4), wiped("k8s-cp3"))).toEqual(only(/^refuse cluster-etcd.*id-k8s-cp3/));
  });

  test("refuses a worker that was deleted from the stack file", () => {
    const site = siteWith({ nodes: labNodes().filter(({ name }) => name !== "gpu-h200") });
    expect(edited(site)).toEqual(only(/^refuse cluster-unlisted.*the Node gpu-h200.*state: absent/));
  });

  test("refuses an etcd member that the stack file lacks", () => {
    const extra = inCluster(({ etcd }) => ({
      etcd: [...etcd, { id: "f00", address: "192.168.222.77", learner: true, healthy: false }],
    }));
    expect(after(extra)).toEqual(only(/^refuse cluster-unlisted.*192\.168\.222\.77 \(f00\)/));
  });
});

describe("workloads", () => {
  const [lonePod, gpuPod] = [withPod({ hasController: false }), withPod({ usesGpu: true })];
  const [newRuntime, whole] = [siteWith({ versions: { containerd: "2.3.6" } }), siteWith({ gpu: { mode: "whole" } })];

  test.each([
    ["an upgrade", newRuntime],
    ["a departure", labLosing(["gpu-h200"])],
  ])("%s does not drain a pod that nothing would start again", (_, site) => {
    expect(edited(site, lonePod)).toEqual(only(/^refuse cluster-drain \[gpu-h200\].*team\/train/));
    expect(edited(site, withPod())).toEqual([]);
  });

  test("such a pod does not matter to a restart, or to another node's departure", () => {
    expect(edited(siteWith({ cluster: { kubelet: { maxPods: 200 } } }), lonePod)).toEqual([]);
    expect(edited(labLosing(["gpu-b300"]), lonePod)).toEqual([]);
  });

  test.each([
    ["another mode", whole],
    ["switching the layer off", siteWith({ gpu: { enabled: false } })],
  ])("%s is refused while a pod holds a GPU", (_, site) => {
    expect(edited(site, gpuPod)).toEqual(only(/^refuse cluster-gpu-pods \[gpu-h200\].*team\/train/));
    expect(edited(site, withPod())).toEqual([]);
  });

  test("the label that the GPU Operator gives a new node means nothing while its plugin is off", () => {
    const plugin = { "nvidia.com/gpu.deploy.device-plugin": "true" };
    const labelled = (hasNvidiaPlugin: boolean) =>
      inCluster(({ nodes }) => ({
        hasNvidiaPlugin,
        nodes: nodes.map((node) => ({ ...node, labels: { ...node.labels, ...plugin } })),
      }));
    expect(after(gpuPod, labelled(false))).toEqual([]);
    expect(after(gpuPod, labelled(true))).toEqual(only(/^refuse cluster-gpu-pods/));
  });

  test("GPU pods do not matter when the mode stays, or when the site says so", () => {
    expect(after(gpuPod)).toEqual([]);
    expect(edited(siteWith({ gpu: { mode: "whole", switchWithRunningPods: true } }), gpuPod)).toEqual(
      only(/^warn .*every node/),
    );
  });
});
