import { X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, paths, poweroff, reboot } from "../../../sandbox/api";
import { kubectl } from "../../../sandbox/verify";
import { httpsGet, stackOutput, verifyGateway } from "../../../sandbox/verify/gateway";
import { apply, get, names, pod, sampling } from "../support/cluster";
import { editStack, ensureCluster, expectEmptyPreview, failingPreview, failingUp, nodeIn, up } from "../support/pulumi";
import { story } from "../support/story";

const step = story();
let restoreStack, gateway, firstRoot, beforeCanary;

beforeAll(async () => {
  await ensureCluster();
  restoreStack = editStack(() => {});
  gateway = await verifyGateway();
  firstRoot = await stackOutput("rootCaCertificate");
});

/** The ids of the GPU stack's pods on a node, by DaemonSet. */
async function gpuPods(node) {
  const { items } = await get("pods", "--all-namespaces", `--field-selector=spec.nodeName=${node}`);
  return Object.fromEntries(
    items
      .filter(({ metadata }) => ["gpu-operator", "hami-system"].includes(metadata.namespace))
      .filter(({ metadata }) => metadata.ownerReferences?.[0].kind === "DaemonSet")
      .map(({ metadata }) => [metadata.ownerReferences[0].name, metadata.uid]),
  );
}

const replaced = (before, after) =>
  Object.keys(before)
    .filter((name) => before[name] !== after[name])
    .sort();
const gpusOf = async (node) => (await get(`node/${node}`)).status.allocatable["nvidia.com/gpu"];
const probeFields = async () =>
  Object.keys(
    (await get("crd/probes.stand-in.test")).spec.versions[0].schema.openAPIV3Schema.properties.spec.properties,
  );
const helmRecords = () => names("secrets", "--all-namespaces", "--selector=owner=helm");
const setRoot = (root) => editStack((config) => (config.certManager = { ...config.certManager, root }));
const rootsIn = (pem) => pem.match(/-----BEGIN[^]+?END CERTIFICATE-----/g);

function trusting(name, pem) {
  const rootCaFile = join(paths.state, `${name}.pem`);
  writeFileSync(rootCaFile, `${pem}\n`);
  return () => httpsGet(new URL(gateway.url).hostname, { address: gateway.address, rootCaFile });
}

/** An `up`, all through which a client that has the last bundle must be served. */
async function upWhileServing() {
  const request = trusting("bundle", await stackOutput("trustBundle"));
  const running = up();
  await sampling(running, async () => {
    await request();
    await new Promise((resolve) => setTimeout(resolve, 250));
  }).finally(() => running);
  await request();
}

step("Pod Security turns a root pod away where no node agent runs", async () => {
  const plain = (namespace) => ({ ...pod("plain"), metadata: { name: "plain", namespace } });
  for (const namespace of ["cert-manager", "gateway-system"]) {
    await expect(apply(plain(namespace))).rejects.toThrow(/violates PodSecurity "restricted/);
  }
});

step("an upgrade with a canary changes the CRD, and only the canary's pods", async () => {
  expect(await probeFields()).toEqual(["first"]);
  beforeCanary = { gpu1: await gpuPods("gpu1"), gpu2: await gpuPods("gpu2") };
  editStack((config) => {
    config.versions.gpuOperator = "v26.7.1";
    config.gpu.canary = "gpu1";
    config.gpu.operator = { values: { dcgmExporter: { env: [{ name: "TRIED", value: "yes" }] } } };
    for (const node of ["gpu1", "gpu2"]) nodeIn(config, node).gpu.splitCount = 2;
  });
  await up();
  expect(await probeFields()).toEqual(["first", "second"]);
  expect((await get("probes.stand-in.test/upgraded")).spec).toEqual({ second: "kept" });
  expect(replaced(beforeCanary.gpu1, await gpuPods("gpu1"))).toEqual(
    expect.arrayContaining(["hami-device-plugin", "nvidia-dcgm-exporter"]),
  );
  expect(await gpuPods("gpu2")).toEqual(beforeCanary.gpu2);
  await eventually("the canary's new split", 30, async () => expect(await gpusOf("gpu1")).toBe("16"));
  expect(await gpusOf("gpu2")).toBe("32");
});

step("a downgrade is refused, and changes nothing", async () => {
  const before = await helmRecords();
  const undo = editStack((config) => (config.versions.gpuOperator = "v26.7.0"));
  expect((await failingUp()).messages).toMatch(/cluster-chart-version[^]*the cluster runs v26.7.1/);
  undo();
  expect(await helmRecords()).toEqual(before);
  expect(await probeFields()).toEqual(["first", "second"]);
});

step("without the canary, the rest get what has changed and nothing else", async () => {
  editStack((config) => delete config.gpu.canary);
  await up();
  expect(replaced(beforeCanary.gpu2, await gpuPods("gpu2"))).toEqual(["hami-device-plugin", "nvidia-dcgm-exporter"]);
  await eventually("the new split", 30, async () => expect(await gpusOf("gpu2")).toBe("16"));
});

step("the next root is announced before it may sign", async () => {
  setRoot({ current: 2, previous: 1 });
  expect((await failingPreview()).messages).toContain("has never been in the trust bundle");
  setRoot({ current: 1, next: 2 });
  await upWhileServing();
  expect(rootsIn(await stackOutput("trustBundle"))).toEqual([firstRoot, expect.any(String)]);
  await trusting("first", firstRoot)();
});

step("the switch serves the new root's certificate, and keeps the old key", async () => {
  const spec = {
    secretName: "team-tls",
    dnsNames: ["team.default.svc"],
    issuerRef: { kind: "ClusterIssuer", name: "internal-ca" },
  };
  await apply({ apiVersion: "cert-manager.io/v1", kind: "Certificate", metadata: { name: "team" }, spec });
  await kubectl(["wait", "--for=condition=Ready", "--timeout=60s", "certificate/team"]);
  const firstKey = await stackOutput("rootCaKey");
  setRoot({ current: 2, previous: 1 });
  await upWhileServing();
  await eventually("the new certificate", 10, trusting("second", await stackOutput("rootCaCertificate")));
  await expect(trusting("first", firstRoot)()).rejects.toThrow(/certificate/);
  expect(JSON.parse(await stackOutput("spareRootCaKeys"))["1"].trim() === firstKey).toBe(true);
});

step("the old root is dropped once nothing chains to it", async () => {
  setRoot({ current: 2 });
  expect((await failingPreview()).messages).toContain("still chain to it: default/team-tls");
  await kubectl(["delete", "secret/team-tls"]);
  await upWhileServing();
  expect(await stackOutput("trustBundle")).toBe(await stackOutput("rootCaCertificate"));
  await kubectl(["delete", "certificate/team", "secret/team-tls"]);
  await expectEmptyPreview();
});

step("with a GPU node dead and offline, a chart rolls back and a layer goes", async () => {
  const before = await gpuPods("gpu1");
  await poweroff("gpu2");
  await kubectl(["wait", "--for=condition=Ready=Unknown", "--timeout=120s", "node/gpu2"]);
  editStack((config) => {
    nodeIn(config, "gpu2").state = "offline";
    nodeIn(config, "gpu1").gpu.splitCount = 3;
    config.versions.gpuOperator = "v26.7.0";
    config.gpu.operator = { rollBackFrom: "v26.7.1" };
    config.rdma = { enabled: false };
  });
  await up();
  expect(replaced(before, await gpuPods("gpu1"))).toEqual(["hami-device-plugin", "nvidia-dcgm-exporter"]);
  expect(await probeFields()).toEqual(["first"]);
  expect(await names("namespaces")).not.toContain("rdma-system");
  expect((await get("node/gpu2")).metadata.labels.gpu).toBe("on");
});

step("the node returns, and replaceRoot skips the phases", async () => {
  await reboot("gpu2");
  await kubectl(["wait", "--for=condition=Ready", "--timeout=180s", "node/gpu2"]);
  const replaceRoot = new X509Certificate(await stackOutput("rootCaCertificate")).fingerprint256;
  restoreStack();
  editStack((config) => (config.certManager = { ...config.certManager, replaceRoot }));
  await up();
  restoreStack();
  expect((await up()).changes).toEqual(["update gpuplane-settings"]);
  await verifyGateway();
  await eventually("the first split", 30, async () => expect(await gpusOf("gpu2")).toBe("32"));
  await expectEmptyPreview();
});
