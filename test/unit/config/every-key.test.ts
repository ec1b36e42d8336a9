import { rootCertificates } from "node:tls";
import { parseSite } from "../../../config/parse";
import { formatPath } from "../../../config/problems";
import { stackSchema } from "../../../config/schema";
import { stackKeys } from "../../../config/schema/explain";
import { descend, mergeOverrides, type Path, valueAt } from "../../../lib/merge";
import { HOST_KEY } from "../../support/keys";
import { labNodes, rawWith } from "../../support/sites";
import { problemsOf } from "./problems";

const IMAGE = "nvcr.io/team/dev:1";
const BACK = { rollBackFrom: "99.0.0" };
const ARGUMENTS = { v: "2" };

const node = {
  hostKey: HOST_KEY,
  ssh: { address: "bmc", user: "u", port: 22 },
  schedulable: true,
  kubelet: { maxPods: 99 },
  dataDir: "/data",
  labels: { a: "b" },
  taints: [{ key: "k", value: "v", effect: "NoSchedule" }],
  gpu: { model: "m", mode: "hami" },
  rdma: { vendor: "8086", interfaces: ["e0"] },
};

const { hostKey, ...shared } = {
  ...node,
  ssh: { user: "u", port: 22 },
  role: "worker",
  state: "present",
  hold: false,
  gpu: { model: "m", mode: "hami", splitCount: 2 },
};

const workspace = {
  name: "alice",
  team: "team",
  namespace: "team",
  image: IMAGE,
  cpuRequest: 1,
  gpu: { model: "m", memoryMiB: 1000, coresPercent: 10 },
  devices: { "example.com/npu": 1 },
  nodeSelector: { a: "b" },
  tolerate: ["k", "node-role.kubernetes.io/control-plane"],
  env: { A: "b" },
  envFromSecrets: ["tokens"],
  imagePullSecrets: ["pull"],
  mounts: [
    { path: "/a", claim: "a" },
    { path: "/b", nfs: "nas:/b" },
    { path: "/c", hostPath: "/srv/c" },
  ],
  ports: [8888],
  networks: ["default/roce"],
  volume: { storageClass: "nfs", accessMode: "ReadWriteMany" },
  ssh: { authorizedKeys: [HOST_KEY], address: "192.168.222.210", port: 2222 },
};

const addon = {
  name: "npu",
  chart: "npu-operator",
  version: "1.2.0",
  source: "oci://ghcr.io/a/npu",
  namespace: "npu",
  podSecurity: "privileged",
  after: ["cilium"],
  images: [IMAGE],
  nodes: ["k8s-cp1"],
  manifests: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } }],
  ...BACK,
};

const secondaryNetwork = { name: "n", interface: "e0", subnet: "10.9.0.0/24", gateway: "10.9.0.1", mtu: 1500 };
const ON = { enabled: true };

/** The keys that have no default, and the lists and mappings whose default is empty. */
const WRITTEN = rawWith({
  nodes: labNodes({ "k8s-cp1": node }),
  nodeGroups: [
    {
      name: "g",
      ...shared,
      run: { names: "n-#", firstAddress: "192.168.222.60", count: 2, skip: ["n-2"] },
      members: [{ ...shared, hostKey, ssh: { ...node.ssh, port: 2 }, name: "n-1", address: "192.168.222.70" }],
    },
  ],
  cluster: {
    ignorePreflightErrors: ["Mem"],
    endSessions: ["alice"],
    admins: ["user-a"],
    certificateNames: ["api.example"],
    apiServerArgs: ARGUMENTS,
    controllerManagerArgs: ARGUMENTS,
    schedulerArgs: ARGUMENTS,
    maxUnavailable: "25%",
  },
  network: { dnsServers: ["10.1.1.1"], ntpServers: ["ntp"], extraHosts: { nas: "10.1.1.2" } },
  ssh: { knownHostsFile: "/k", bastion: { address: "b", user: "u", hostKey: HOST_KEY } },
  os: { sysctls: { "vm.a": "1" } },
  mirror: {
    caCertificate: rootCertificates[0],
    username: "reader",
    registries: { "docker.io": "a", "registry.k8s.io": "b", "nvcr.io": "c", "quay.io": "d", "ghcr.io": "e" },
    otherRegistries: { "gcr.io": "gcr" },
    imageRepository: "images",
    bundlePath: "a/b",
    bundleUrl: "https://10.1.1.3/k8s",
    extraImages: [IMAGE],
    hostSystems: ["ubuntu24.04"],
  },
  versions: { crictl: "v1.36.0" },
  checks: { waive: ["a:k8s-cp1"] },
  verify: { waive: ["cuda:k8s-cp1"] },
  cilium: BACK,
  loadBalancer: ON,
  l2: { ...ON, nodeSelector: { a: "b" }, interfaces: ["^e"] },
  gpu: { ...ON, canary: "gpu-h200", operator: BACK, hami: BACK },
  networkOperator: { ...ON, ...BACK, secondaryNetworks: [{ ...secondaryNetwork, nodes: ["k8s-cp1"] }] },
  rdma: { ...ON, connectXDriver: ON },
  certManager: {
    ...BACK,
    domains: ["a.example"],
    replaceRoot: "ab".repeat(32),
    root: { current: 2, next: 3, previous: 1 },
  },
  gateway: { ...ON, hostnames: ["a.k8s.internal"], owners: { "*.a.example": "team" } },
  storage: {
    nfs: { server: "nas", share: "/srv/k8s", folder: "a", ...BACK },
    local: { path: "/srv/volumes", defaultClass: false, ...BACK },
  },
  registries: [
    {
      name: "registry.example",
      address: "10.1.1.4",
      caCertificate: rootCertificates[0],
      username: "u",
      password: { secure: "v1:a" },
    },
  ],
  teams: [{ name: "team", members: ["user-b"], quota: { gpus: 1, gpuMemoryMiB: 1000, cpu: 8, memory: "1Ti" } }],
  workspaces: [workspace],
  routes: [{ name: "r", namespace: "team", service: "s", port: 80, hostname: "r.k8s.internal", path: "/r" }],
  addons: [addon],
});

const FULL = stackSchema.parse(WRITTEN);

/** A second stack, for the keys that cannot stand beside those above. */
const OTHER = stackSchema.parse(
  mergeOverrides(WRITTEN, {
    workspaces: [
      {
        ...workspace,
        mounts: workspace.mounts.slice(1),
        gpu: { memoryPercent: 50 },
        ssh: { password: true, service: "NodePort", host: "gpu.example" },
      },
    ],
  }),
);

function problemsWhere(stack: object, changes: [Path, unknown][]) {
  const copy = JSON.parse(JSON.stringify(stack));
  for (const [path, value] of changes)
    (valueAt(copy, path.slice(0, -1)) as Record<string | number, unknown>)[path.at(-1)!] = value;
  return problemsOf(() => parseSite(copy));
}

const THIRD = stackSchema.parse(
  mergeOverrides(WRITTEN, { workspaces: [{ ...workspace, mounts: workspace.mounts.slice(2) }] }),
);

const stackWith = (path: Path) => [FULL, OTHER, THIRD].find((stack) => valueAt(stack, path) !== undefined);

test("three valid stacks set every key between them, and leave no list empty", () => {
  expect(stackKeys().flatMap(({ path, name }) => (stackWith(path) ? [] : [name]))).toEqual([]);
  const empty = [...descend(FULL)].filter(([, value]) => Array.isArray(value) && value.length === 0);
  expect(empty.map(([path]) => formatPath(path)).filter((path) => !/^nodes\[[1-9]/.test(path))).toEqual([]);
  expect([FULL, OTHER, THIRD].flatMap((stack) => problemsWhere(stack, []))).toEqual([]);
});

// A path and a pattern need metacharacters. The text around a certificate and a host key's comment are dropped.
// Arguments, the mirror's user and variables are free text, which test/unit/files/text.test.ts follows to where it ends up.
const FREE_TEXT = "knownHostsFile|Args\\.v$|env\\.A$";

// Of a secret only a digest is used, and manifests are written as JSON.
const SERIALISED = /\.secure$|\.manifests\[/;

test.each([
  ["\nx", /caCertificate|env\.A$/],
  ["\0", /caCertificate/],
  ...["$(x)", '"', "}"].map(
    (suffix) => [suffix, new RegExp(`caCertificate|l2.interfaces|username|${FREE_TEXT}`)] as const,
  ),
  [" #", new RegExp(`caCertificate|hostKey|authorizedKeys|${FREE_TEXT}`)],
] as const)("no string may end in %j", (suffix, exempt) => {
  for (const stack of [FULL, OTHER]) {
    const strings = [...descend(stack)].filter(
      ([path, value]) =>
        typeof value === "string" && !exempt.test(formatPath(path)) && !SERIALISED.test(formatPath(path)),
    );
    const problems = problemsWhere(
      stack,
      strings.map(([path, value]) => [path, `${value}${suffix}`]),
    );
    const refused = problems.map((line) => line.split(" is ")[0]);
    expect(strings.map(([path]) => formatPath(path)).filter((path) => !refused.includes(path))).toEqual([]);
  }
});

test("a value of the wrong type is a problem at any key, and never a crash", () => {
  const accepted = stackKeys().filter(
    ({ path }) => problemsWhere(stackWith(path)!, [[path, [null, [1]]]]).length === 0,
  );
  expect(accepted.map((key) => key.name)).toEqual([]);
});

test.each<[Path, unknown]>([
  [["network", "extraHosts"], "10.1.1.1"],
  [["os", "sysctls"], "1"],
  [["cluster", "apiServerArgs"], "1"],
  [["mirror", "otherRegistries"], "gcr"],
  [["nodes", 0, "labels"], "b"],
  [["nodeGroups", 0, "labels"], "b"],
  [["workspaces", 0, "env"], "b"],
  [["workspaces", 0, "devices"], 1],
  [["workspaces", 0, "nodeSelector"], "b"],
])("the keys of the mapping %j are checked too", (path, value) => {
  expect(problemsWhere(FULL, [[path, { "a.b=1\nc.d": value }]])).toEqual([
    expect.stringMatching(/^[^\n]*not a valid key/),
  ]);
});
