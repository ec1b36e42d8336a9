import { gatewayHosts } from "../../../config/topology";
import { checkApps } from "../../../hosts/checks/cluster/apps";
import { appImages } from "../../../mirror/inventory/app-artifacts";
import { appReleases } from "../../../mirror/inventory/app-releases";
import { bare, OFFLINE } from "../../support/facts";
import { labNodes, siteWith } from "../../support/sites";
import { problemsWith } from "../config/problems";
import { ADDON, alice, KEY, MLFLOW, siteWithAlice, STORAGE, withAlice } from "./sites";

const WHOLE = { gpu: { mode: "whole" } };
const addons = (...changes: object[]) => ({ addons: changes.map((change) => ({ ...ADDON, ...change })) });
const routes = (...changes: object[]) => ({ routes: changes.map((change) => ({ ...MLFLOW, ...change })) });
const TAINTED = { nodes: labNodes({ "gpu-b300": { taints: [{ key: "team", effect: "NoSchedule" }] } }) };

test.each([
  ["a slice in whole mode", { ...withAlice({ gpu: { coresPercent: 50 } }), ...WHOLE }, /\[0\].gpu: .*slice.*whole/],
  ["a slice above every card", withAlice({ gpu: { memoryMiB: 300000 } }), /gpu.memoryMiB is 300000: .*h200.*MiB/],
  ["a slice above its model", withAlice({ gpu: { memoryMiB: 200000, model: "h200" } }), /memoryMiB.*no node could/],
  ["a model that no node has", withAlice({ gpu: { model: "a100" } }), /gpu.model is "a100": no node/],
  ["a GPU without the layer", { ...withAlice({ gpu: {} }), gpu: { enabled: false } }, /gpu layer is off/],
  ["two memory limits", withAlice({ gpu: { memoryMiB: 1, memoryPercent: 1 } }), /Keep one/],
  ["an untolerated taint", { ...withAlice({ gpu: { model: "b300" } }), ...TAINTED }, /tolerate: .*taint team/],
  ["RDMA on a node without", withAlice({ rdma: true, gpu: { model: "h200" } }), /rdma is true: .*no RDMA NIC/],
  ["a chart's repository", addons({ source: "https://charts.example.com/stable" }), /chart's .tgz, not of its repo/],
  ["no way to log in", withAlice({ ssh: { authorizedKeys: [] } }), /nobody could log in/],
  ["a key that is cut short", withAlice({ ssh: { authorizedKeys: [KEY.slice(0, 60)] } }), /cut short/],
  ["a second line in a key", withAlice({ ssh: { authorizedKeys: [`${KEY}\n${KEY}`] } }), /one line of a .pub/],
  ["a private key", withAlice({ ssh: { authorizedKeys: ["-----BEGIN PRIVATE KEY-----"] } }), /not shown/],
  ["an image without a tag", withAlice({ image: "ubuntu" }), /with its tag/],
  ["an image that is not mirrored", withAlice({ image: "gcr.io/a/b:1" }), /gcr.io is not mirrored/],
  ["no storage class", { workspaces: [alice()] }, /volume: .*no storage class/],
  ["replicas on a one-node volume", withAlice({ replicas: 2, volume: { accessMode: "ReadWriteOnce" } }), /one node/],
  ["a volume over the system", withAlice({ volume: { mountPath: "/usr" } }), /hide files/],
  ["a layer's namespace", withAlice({ namespace: "hami-system" }), /cluster's own/],
  ["other pods' cards", withAlice({ env: { NVIDIA_VISIBLE_DEVICES: "all" } }), /Use the key gpu/],
  ["a low node port", withAlice({ ssh: { service: "NodePort", port: 2222 } }), /30000 to 32767/],
  ["replicas beyond the pool", withAlice({ replicas: 2, ssh: { address: "192.168.222.239" } }), /240 is outside/],
  ["no pool", { ...withAlice(), loadBalancer: null }, /no loadBalancer pool/],
  ["a name twice", { storage: STORAGE, workspaces: [alice(), alice()] }, /alice is taken by workspaces\[0\]/],
  [
    "a replica's port twice",
    {
      storage: STORAGE,
      workspaces: [
        alice({ replicas: 2, ssh: { service: "NodePort", port: 30022 } }),
        alice({ name: "bob", ssh: { service: "NodePort", port: 30023 } }),
      ],
    },
    /30023 is taken/,
  ],
  ["an NFS server without a name", { storage: { nfs: { ...STORAGE.nfs, server: "nas" } } }, /nothing resolves/],
  ["a route without a Gateway", { ...routes({}), gateway: null }, /gateway layer is off/],
  ["a route outside the certificate", routes({ hostname: "a.b.k8s.internal" }), /does not cover/],
  ["a path for gRPC", routes({ protocol: "grpc", path: "/a" }), /no paths/],
  ["one name for two routes", routes({}, { name: "b", hostname: "mlflow.k8s.internal" }), /already serves/],
  [
    "a route under a host's name",
    { ...routes({}), network: { extraHosts: { "mlflow.k8s.internal": "192.168.222.70" } } },
    /already names another address/,
  ],
  ["an add-on named as a layer's release", addons({ name: "hami" }), /part of the cluster/],
  ["an add-on in a layer's namespace", addons({ namespace: "gpu-operator" }), /comes and goes/],
  ["an add-on after nothing known", addons({ after: ["gpus"] }), /write an add-on's name/],
  ["an add-on after a layer that is off", addons({ after: ["storage"] }), /layer is off/],
  ["an add-on after itself", addons({ after: ["monitor"] }), /circle/],
  ["an add-on's unmirrored image", addons({ images: ["cr.openfuyao.cn/a/b:1"] }), /not mirrored/],
])("%s is refused", (_, overrides, message) => {
  expect(problemsWith(overrides)).toEqual([expect.stringMatching(message)]);
});

test("each add-on of a circle is named", () => {
  expect(problemsWith(addons({ name: "a", after: ["b"] }, { name: "b", after: ["a"] }))).toHaveLength(2);
});

test.each([
  ["whole cards in whole mode", { ...withAlice({ gpu: { count: 8 } }), ...WHOLE }],
  ["a slice that only the larger card holds", withAlice({ gpu: { memoryMiB: 200000 } })],
  [
    "a slice of oversubscribed memory",
    {
      ...withAlice({ gpu: { memoryMiB: 400000 } }),
      gpu: { hami: { values: { devicePlugin: { deviceMemoryScaling: 2 } } } },
    },
  ],
  ["a tolerated taint", { ...withAlice({ gpu: { model: "b300" }, tolerate: ["team"] }), ...TAINTED }],
  ["a label from feature discovery", withAlice({ nodeSelector: { "kubernetes.io/arch": "arm64" } })],
  ["no volume and no storage", { workspaces: [alice({ volume: { enabled: false } })] }],
  ["two paths of one name", routes({}, { name: "b", hostname: "mlflow.k8s.internal", path: "/b" })],
  [
    "a listed deeper name",
    { ...routes({ hostname: "a.b.k8s.internal" }), gateway: { hostnames: ["a.b.k8s.internal"] } },
  ],
])("%s is accepted", (_, overrides) => {
  expect(problemsWith(overrides)).toEqual([]);
});

test("a route's name is among the Gateway's", () => {
  expect(gatewayHosts(siteWith(routes({})))[0]!.names).toContain("mlflow.k8s.internal");
});

describe("warnings", () => {
  const OFF = { CUDA_DISABLE_CONTROL: true };
  test.each([
    ["a slice that may be on the B300", { gpu: { memoryMiB: 8192 } }, {}, ["workspace-cuda13"]],
    ["a whole B300 under HAMi", { gpu: { model: "b300" } }, {}, ["workspace-cuda13"]],
    ["a slice of an H200", { gpu: { memoryMiB: 8192, model: "h200" } }, {}, []],
    ["a B300 without HAMi", { gpu: { model: "b300" } }, WHOLE, []],
    ["no control on a slice", { gpu: { coresPercent: 30 }, env: OFF }, {}, ["workspace-control-off"]],
    ["no control on whole cards", { gpu: { count: 8 }, env: OFF }, {}, []],
    ["GPU replicas on two nodes", { gpu: {}, replicas: 2 }, WHOLE, ["workspace-no-rdma"]],
    ["GPU replicas on one node", { gpu: { model: "h200" }, replicas: 2 }, WHOLE, []],
    ["replicas without GPUs", { replicas: 2 }, {}, []],
  ])("for %s", (_, workspace, rest, ids) => {
    const findings = checkApps(siteWithAlice(workspace, rest), OFFLINE);
    expect(findings.map(({ id, severity }) => `${severity} ${id}`)).toEqual(ids.map((id) => `warn ${id}`));
  });
});

describe("with the hosts' facts", () => {
  function refusals(workspace: Record<string, unknown>) {
    const site = siteWithAlice(workspace);
    const nvidia = { gpuNames: ["NVIDIA H200", "NVIDIA H200"], memoryMiB: [143771, 143771] };
    const hosts = bare(site).hosts.map((host) => ({
      ...host,
      machine: { ...host.machine, cpus: 64, memoryBytes: 2 ** 38, nvidia: host.node.gpu && nvidia },
    }));
    return checkApps(site, { hosts } as never).map(({ severity, found }) => `${severity}: ${found}`);
  }

  test.each([
    [{ gpu: { count: 3 } }, /^refuse: .*has 2 cards/],
    [{ gpu: { memoryMiB: 143772 } }, /^refuse: .*at most 143771 MiB/],
    [{ cpu: 64 }, /^refuse: .*has 63.36 cores/],
    [{ memory: "253Gi" }, /^refuse: .*254402Mi of memory/],
  ])("%j is refused", (workspace, message) => {
    expect(refusals(workspace)).toEqual([expect.stringMatching(message)]);
  });

  test("all of a node is not", () => {
    expect(refusals({ gpu: { count: 2, memoryMiB: 143771 }, cpu: 128, cpuRequest: 63.3 })).toEqual([]);
  });
});

describe("the inventory", () => {
  test("has each chart, and each image for the nodes that may run it", () => {
    const source = "oci://charts.example.com/stack";
    const addon = addons({ chart: "stack", source, images: ["redis:8"], nodes: ["gpu-h200"] });
    const site = siteWithAlice({ gpu: { model: "b300" } }, addon);
    const [charts, images] = [appReleases(site).map(({ chart }) => chart), appImages(site)];
    expect(charts).toEqual([
      {
        name: "csi-driver-nfs",
        version: "4.13.4",
        source: expect.stringMatching(/v4.13.4\/csi-driver-nfs-4.13.4.tgz$/),
      },
      { name: "stack", version: "1.2.0", source },
    ]);
    expect(images.slice(-2)).toEqual([
      { reference: "docker.io/library/redis:8", nodes: ["gpu-h200"] },
      { reference: "nvcr.io/team/dev:1", nodes: ["gpu-b300"] },
    ]);
  });
});
