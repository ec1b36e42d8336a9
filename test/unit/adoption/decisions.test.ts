import { checkCluster } from "../../../hosts/checks/cluster";
import { checkObstacles } from "../../../hosts/checks/cluster/adoption";
import { isAdopting } from "../../../hosts/plan/members";
import { authority } from "../../support/authorities";
import {
  apiDown,
  built,
  given,
  inCluster,
  inStack,
  onHost,
  planOf,
  saidOf,
  stateLost,
  withPod,
} from "../../support/facts";
import { labSite } from "../../support/sites";
import { adopting, ROOT } from "./runbook";

const BEGUN = onHost("cp2", { records: { adoption: { revision: "adopt-1", notes: {}, items: [] } } });
const JOB = withPod({ node: "gpu1", usesGpu: true });

async function refusalOf(changes, secrets = {}) {
  const { site, facts } = await adopting(changes);
  return checkObstacles(site, facts, secrets, []).map(({ found }) => found);
}

describe("a cluster is being taken over", () => {
  test("from the first look until a run has finished", async () => {
    const { facts } = await adopting();
    expect([facts, given(facts, BEGUN), given(facts, BEGUN, apiDown)].map(isAdopting)).toEqual([true, true, true]);
    expect(isAdopting(given(facts, BEGUN, inCluster({ appliedSettings: {} })))).toBe(false);
  });

  test("never by a stack that has had another, nor where gpuplane built it", async () => {
    expect(isAdopting(given((await adopting()).facts, inStack({ hadCluster: true })))).toBe(false);
    expect(isAdopting(given(built(labSite()), stateLost, inCluster({ appliedSettings: undefined })))).toBe(false);
  });
});

test("the file that init wrote is refused for nothing, and drains nothing, with a GPU job running", async () => {
  const { site, facts } = await adopting();
  expect(await refusalOf({})).toEqual([]);
  expect(checkCluster(site, given(facts, JOB), {}, Date.now())).toEqual([]);
  expect(planOf(site, facts).drained).toEqual([]);
});

test("a kubelet policy that the hosts lack needs a drain, which the GPU job stops", async () => {
  const { site, facts } = await adopting({ edit: { cluster: { kubelet: { topologyManagerPolicy: "best-effort" } } } });
  expect(checkCluster(site, given(facts, JOB), {}, Date.now())).toMatchObject([
    { id: "cluster-drain", nodes: ["gpu1"] },
  ]);
});

const without = (name) => ({
  cluster: ({ releases }) => ({ releases: releases.filter((each) => each.name !== name) }),
});
const withObject = (object) => ({ cluster: ({ objects }) => ({ objects: [...objects, object] }) });
const worker = { name: "gpu2", address: "192.0.2.3", role: "worker" };

test.each([
  [
    "its etcd is external",
    { cluster: { kubeadm: { etcd: { local: null, external: { endpoints: ["https://etcd"] } } } } },
  ],
  ["kubeadm-config sets imageRepository", { cluster: { kubeadm: { imageRepository: "registry.example.test" } } }],
  ["cluster.podCidr is 10.200.0.0/16", { edit: { cluster: { podCidr: "10.200.0.0/16" } } }],
  ["cluster.apiAddress is 192.0.2.101", { edit: { cluster: { apiAddress: "192.0.2.101" } } }],
  ["the stack file lacks the Node gpu1", { edit: ({ nodes }) => ({ nodes: nodes.slice(0, 3), gpu: null }) }],
  ["gpu2: it is no member", { edit: ({ nodes }) => ({ nodes: [...nodes, worker] }) }],
  [
    "its runtime is cri-o",
    { cluster: (setup) => JSON.parse(JSON.stringify(setup).replaceAll("containerd://", "cri-o://")) },
  ],
  ["not a Helm release of Cilium", without("cilium")],
  ["it runs kube-proxy", withObject({ kind: "DaemonSet", metadata: { name: "kube-proxy", namespace: "kube-system" } })],
  [
    'cilium.values.routingMode: "native" -> "tunnel" may cut',
    { edit: { cilium: { values: { routingMode: "tunnel" } } } },
  ],
  ["versions.containerd is", { host: { versions: { containerd: "2.2.0" } } }],
  ["its kubelet has maxPods: 150", { edit: { cluster: { kubelet: null } } }],
  ["--root-dir=/data/kubelet", { host: { kubeletFlags: { "root-dir": "/data/kubelet" } } }],
  ["something else holds the API's address", { host: { pods: { "kube-vip": null } } }],
  ["svc_enable=true", { host: { pods: { "kube-vip": { env: [{ name: "svc_enable", value: "true" }] } } } }],
  ["a KMS encrypts", { host: { usesKms: true } }],
  ["HAMi shares the cards", { edit: { gpu: { mode: "whole", hami: null } } }],
  [
    "the pool dmz overlaps",
    withObject({
      kind: "CiliumLoadBalancerIPPool",
      metadata: { name: "dmz" },
      spec: { blocks: [{ start: "192.0.2.230" }] },
    }),
  ],
])("one refusal says: %s", async (text, changes) => {
  expect(await refusalOf(changes)).toEqual([expect.stringContaining(text)]);
});

describe("the root that clients trust", () => {
  test("is never replaced by another that the stack file supplies", async () => {
    const supplying = async (root) => refusalOf({}, { rootCaCertificate: (await root).certificate });
    expect(await supplying(ROOT)).toEqual([]);
    expect(await supplying(authority("Another"))).toEqual([expect.stringContaining("is not the root of internal-ca")]);
  });

  test("must be supplied where the cluster has only an intermediate", async () => {
    const changes = { cluster: { signer: (await authority("Intermediate", { issuer: await ROOT })).certificate } };
    expect(await refusalOf(changes)).toEqual([expect.stringContaining("signs with an intermediate")]);
    expect(await refusalOf(changes, { rootCaCertificate: (await ROOT).certificate })).toEqual([]);
  });
});

test("the summary lists what differs, hides secrets, and calls nothing drift", async () => {
  const edit = {
    cluster: { apiServerArgs: null },
    cilium: { values: { hubble: { tls: { server: { key: "s3cret" } } } } },
  };
  const { site, facts } = await adopting({ edit });
  const said = saidOf(site, facts);
  expect(said).toEqual(
    expect.arrayContaining([
      'cluster.apiServerArgs.event-ttl: "3h" -> unset',
      'cluster.kubelet.resolvConf: "/etc/resolv.conf" -> "/etc/gpuplane/resolv.conf"',
      'gpu.hami.values.devicePlugin.deviceListStrategy: "envvar" -> "cdi-annotations"',
      'ClusterIssuer internal-ca: ca.secretName: "internal-root-ca" -> "gpuplane-intermediate-ca"',
      "restarts kubelet on cp1, cp2, cp3, gpu1",
    ]),
  );
  expect(said.join("\n")).not.toMatch(/s3cret|record of its|time-sync/);
});
