import { networkPlan } from "../../../cli/mirror/network-plan";
import { summary } from "../../../cli/validate";
import { profileOf } from "../../../config/apps/profile";
import { costOfEdit } from "../../../config/changes/costs";
import { timeSources } from "../../../config/nodes/time";
import { stackSchema } from "../../../config/schema";
import { kubeletConfiguration } from "../../../hosts/files/kubelet";
import { sysctls } from "../../../hosts/files/os";
import { nodeTaints } from "../../../hosts/node-labels";
import { namedFiles } from "../../../hosts/survey/machine/named-files";
import { labNodes, labSite, rawWith, siteWith } from "../../support/sites";
import { problemsWith } from "./problems";

const H200 = labNodes().findIndex(({ name }) => name === "gpu-h200");
const h200 = (own, more = {}) => ({ nodes: labNodes({ "gpu-h200": own }), ...more });
const cluster = (kubelet) => ({ cluster: { kubelet } });
const group = (shared, members: object[] = []) => ({
  nodeGroups: [{ role: "worker", run: { names: "w#", firstAddress: "192.168.222.60", count: 3 }, ...shared, members }],
});
const nodeOf = (site, name) => site.nodes.find((node) => node.name === name);

test.each<[object, string]>([
  [h200({ kubelet: { maxPod: 9 } }), "NODE.kubelet.maxPod.*Did you mean maxPods"],
  [h200({ kubelet: { resolvConf: "/a" } }), "NODE.kubelet.resolvConf"],
  [h200({ kubelet: { providerID: "a\u0007" } }), "NODE.kubelet.providerID.*control character"],
  [h200({ kubelet: { maxPods: 9 } }, cluster({ healthzPort: 1 })), "cluster.kubelet.healthzPort"],
  [
    h200({ kubelet: { imageGCLowThresholdPercent: 84 } }, cluster({ imageGCHighThresholdPercent: 82 })),
    "NODE.kubelet.*do not go with cluster.kubelet.imageGCHighThresholdPercent",
  ],
  [h200({ kubelet: { memoryManagerPolicy: "Static" } }), "NODE.kubelet.reservedMemory.*on nodes with GPUs\\. "],
  [h200({ kubelet: { protectKernelDefaults: true } }, { os: { sysctls: { "kernel.panic": "0" } } }), "os.sysctls"],
  [group({ kubelet: { maxPod: 9 } }), "nodeGroups\\[0].kubelet.maxPod"],
  [
    group({ kubelet: { logging: { verbosity: 2 } } }, [{ name: "w2", kubelet: { logging: { format: "xml" } } }]),
    "nodeGroups\\[0].members\\[0].kubelet.logging.format",
  ],
  [group({ dataDir: "/data" }, [{ name: "w2", dataDir: null }]), "nodeGroups.*dataDir.*a blank does not take"],
  ...["data", "/", "/a/../etc", "/my disk", "/100%"].map((dataDir): [object, string] => [
    h200({ dataDir }),
    "NODE.dataDir.*full path",
  ]),
  ...["/var/lib/", "/var/lib/kubelet/a", "/tmp"].map((dataDir): [object, string] => [
    h200({ dataDir }),
    "NODE.dataDir.*the system's",
  ]),
  [h200({ dataDir: "/data" }, { containerd: { config: { root: "/images" } } }), "NODE.dataDir.*another place"],
  [h200({ ssh: { address: "192.168.222.10" } }), "NODE.ssh.address.*k8s-cp1.*one machine"],
  [h200({ ssh: { address: labSite().loadBalancer!.start } }), "NODE.ssh.address.*pool"],
  [group({ ssh: { address: "10.9.9.9" } }), "nodeGroups\\[0].ssh.address.*No two machines share it"],
  [h200({ schedulable: false }), "NODE.schedulable.*give it a taint"],
  [h200({ state: "absent" }, { network: { ntpServers: ["gpu-h200"] } }), "network.ntpServers\\[0].*is leaving"],
])("%j is one problem, at its place", (edit, pattern) => {
  const expected = new RegExp(`^${pattern.replace("NODE", `nodes\\[${H200}]`)}`);
  expect(problemsWith(edit)).toEqual([expect.stringMatching(expected)]);
});

describe("a node's kubelet", () => {
  test("lies over its group's and the cluster's, field by field", () => {
    const site = siteWith({
      ...cluster({ maxPods: 50, podPidsLimit: 9000, systemReserved: { cpu: "1" } }),
      ...group({ kubelet: { maxPods: 60, systemReserved: { memory: "3Gi" } } }, [
        { name: "w2", kubelet: { podPidsLimit: null, serializeImagePulls: true, systemReserved: { pid: "99" } } },
      ]),
    });
    const [w2, w1, other] = ["w2", "w1", "k8s-cp1"].map((name) => kubeletConfiguration(site, nodeOf(site, name)));
    expect(w2).toMatchObject({ maxPods: 60, systemReserved: { cpu: "1", memory: "3Gi", pid: "99" } });
    expect([w2.podPidsLimit, w2.maxParallelImagePulls]).toEqual([undefined, undefined]);
    expect([w1.podPidsLimit, other.maxPods]).toEqual([9000, 50]);
  });

  test("may rely on a field of the cluster's", () => {
    const own = { kubelet: { shutdownGracePeriodCriticalPods: "10s" } };
    expect(problemsWith(h200(own))).toHaveLength(1);
    expect(problemsWith(h200(own, cluster({ shutdownGracePeriod: "30s" })))).toEqual([]);
  });

  test("asks for its files and sysctls on that node alone", () => {
    const kubelet = { protectKernelDefaults: true, tlsCertFile: "/own.crt" };
    const site = siteWith(h200({ kubelet }, cluster({ tlsCertFile: "/all.crt" })));
    const asked = (name) => [
      namedFiles(site, nodeOf(site, name)),
      sysctls(site, nodeOf(site, name)).some(([key]) => key === "kernel.panic"),
    ];
    expect(asked("gpu-h200")).toEqual([[{ key: "nodes[].kubelet.tlsCertFile", path: "/own.crt" }], true]);
    expect(asked("gpu-b300")).toEqual([[{ key: "cluster.kubelet.tlsCertFile", path: "/all.crt" }], false]);
  });

  test("costs what its field does", () => {
    const kinds = ["maxPods", "cpuManagerPolicy"].map((field) => costOfEdit(["nodes", 0, "kubelet", field]).kind);
    expect(kinds).toEqual(["restarts", "drains"]);
  });
});

test("ssh.address is for SSH alone, and may be shared by port", () => {
  const nodes = labNodes({
    "gpu-h200": { ssh: { address: "10.9.9.9" } },
    "gpu-b300": { ssh: { address: "10.9.9.9", port: 2222 } },
  });
  const site = siteWith({ nodes });
  const { address } = nodeOf(labSite(), "gpu-h200");
  expect(nodeOf(site, "gpu-h200")).toMatchObject({ address, ssh: { address: "10.9.9.9", port: 22 } });
  expect(networkPlan(site).match(/.*10\.9\.9\.9.*/g)).toEqual(Array(2).fill(expect.stringContaining("SSH")));
});

test.each([
  [undefined, 1, true],
  [false, 1, false],
  [true, 0, false],
])("a control plane with schedulable: %s has %i taints; validate names its GPUs: %s", (schedulable, count, named) => {
  const edit = { nodes: labNodes({ "k8s-cp1": { schedulable, gpu: { model: "l40s" } } }) };
  const site = siteWith(edit);
  expect(nodeTaints(site, nodeOf(site, "k8s-cp1"))).toHaveLength(count);
  expect(nodeTaints(site, nodeOf(site, "k8s-cp2"))).toHaveLength(1);
  expect(nodeOf(profileOf(stackSchema.parse(rawWith(edit))), "k8s-cp1").taints).toHaveLength(count);
  expect(/GPUs closed.*k8s-cp1/.test(summary(site))).toBe(named);
});

test("a node that serves time follows the outside and the nodes before it, under whatever name", () => {
  const ntpServers = ["k8s-cp2", "clock", "10.9.9.9", "192.168.222.10"];
  const site = siteWith({ network: { ntpServers, extraHosts: { clock: "192.168.222.10" } } });
  expect(["k8s-cp2", "k8s-cp1", "gpu-h200"].map((name) => timeSources(site, nodeOf(site, name)))).toEqual([
    ["10.9.9.9"],
    ["k8s-cp2", "10.9.9.9"],
    ntpServers,
  ]);
  expect(networkPlan(site).match(/.*123\/UDP/g)).toEqual([
    "| Nodes | `10.9.9.9` | 123/UDP",
    "| Nodes | `192.168.222.11`, `192.168.222.10` | 123/UDP",
  ]);
});
