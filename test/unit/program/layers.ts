import { LAYER_NAMES, LAYERS } from "../../../config/layers";
import { fingerprintOf } from "../../../lib/pem";
import { authority } from "../../support/authorities";
import type { Graph } from "../../support/pulumi";
import { plainSite } from "../../support/shapes";
import { labNodes, siteWith } from "../../support/sites";
import { declare, firstUp, LAB, once, withAttachments } from "./declare";

const OFF = { enabled: false };
const partsOf = (graph: Graph) => [...new Set(graph.custom.map((resource) => graph.groupOf(resource)))];

describe("switching off", () => {
  test.each<[string, Record<string, unknown>, string[]]>([
    ["coreDns", { coreDns: OFF }, ["coredns"]],
    ["gatewayApi", { gatewayApi: OFF }, ["gateway", "gateway-api"]],
    ["cilium", { cilium: OFF }, ["cilium", "dns-ready", "gateway", "l2-policy", "lb-pools", "pod-network"]],
    ["loadBalancer and gateway", { loadBalancer: OFF, gateway: OFF }, ["gateway", "l2-policy", "lb-pools"]],
    ["l2", { l2: OFF }, ["l2-policy"]],
    ["gpu", { gpu: OFF }, ["gpu-operator", "hami", "network-operator", "nic-cluster-policy"]],
    ["networkOperator", { networkOperator: OFF }, ["network-operator", "nic-cluster-policy"]],
    ["rdma", { rdma: OFF }, ["rdma-plugin"]],
    [
      "hami and certManager",
      { certManager: OFF, gpu: { mode: "whole" } },
      ["ca-issuer", "cert-manager", "gateway", "hami"],
    ],
  ])("%s takes away its own layers, and leaves the rest behind the guard", async (_, overrides, gone) => {
    const [lab, graph] = [await firstUp(), await declare(siteWith(overrides))];
    expect(
      partsOf(lab)
        .filter((part) => !partsOf(graph).includes(part))
        .sort(),
    ).toEqual(gone);
    expect(graph.upstream(graph.get("Guard/guard")).map(({ id }) => id)).toEqual(graph.custom.map(({ id }) => id));
  });

  test("keeps the Corefile, and the namespaces in which people have things of their own", async () => {
    const kept = (await firstUp()).all.filter((resource) => resource.retainOnDelete).map(({ id }) => id);
    expect(kept.sort()).toEqual([
      "ConfigMapPatch/coredns",
      "DeploymentPatch/coredns-restart",
      "Namespace/cert-manager",
      "Namespace/gateway-system",
    ]);
  });

  test("a site without GPUs has no GPU layer to begin with", async () => {
    expect(partsOf(await declare(plainSite(1, 2))).filter((part) => /gpu-|hami|rdma|nic|operator/.test(part))).toEqual(
      [],
    );
  });
});

describe("a changed setting reaches", () => {
  const changed = once(() =>
    declare(
      siteWith({
        cluster: { apiAddress: "192.168.222.99", podCidr: "10.200.0.0/16", dnsDomain: "k8s.example" },
        network: { dnsServers: ["192.168.222.53"], extraHosts: { "git.example": "192.168.222.60" } },
        mirror: { url: "https://nexus.example", address: "192.168.222.51" },
        gateway: { address: "192.168.222.199", domain: "apps.example" },
        loadBalancer: { start: "192.168.222.210" },
        versions: { kubernetes: "v1.36.5", cilium: "1.20.2" },
        nodes: labNodes({ "gpu-h200": { gpu: { splitCount: 777 }, labels: { rack: "rack-seven" } } }),
        rdma: { resourceName: "fabric_share" },
        cilium: { values: { debug: { verbose: "own-value" } } },
      }),
    ),
  );

  test.each([
    [
      "192.168.222.99",
      "192.168.222.100",
      [
        "k8s-cp1-names",
        "k8s-cp1-kubelet",
        "gpu-h200-kubelet",
        "k8s-cp2-membership",
        "Release/cilium",
        "ConfigMapPatch/coredns",
      ],
    ],
    ["10.200.0.0/16", "10.244.0.0/16", ["k8s-cp1-control-plane", "gpu-h200-membership", "Release/cilium"]],
    ["k8s.example", undefined, ["k8s-cp1-control-plane", "ConfigMapPatch/coredns"]],
    ["192.168.222.53", undefined, ["gpu-h200-os", "ConfigMapPatch/coredns"]],
    ["git.example", undefined, ["gpu-h200-names", "ConfigMapPatch/coredns"]],
    [
      "nexus.example",
      "gcoreinc",
      ["gpu-h200-names", "gpu-h200-runtime", "gpu-h200-kubelet", "gateway-api", "ConfigMapPatch/coredns"],
    ],
    ["192.168.222.51", "192.168.222.50", ["gpu-h200-names", "ConfigMapPatch/coredns"]],
    [
      "192.168.222.199",
      "192.168.222.200",
      [
        "CiliumLoadBalancerIPPool/gateway-pool",
        "Gateway/shared-gateway",
        "Certificate/apps-wildcard-tls",
        "ConfigMapPatch/coredns",
      ],
    ],
    ["apps.example", "k8s.internal", ["Certificate/apps-wildcard-tls", "ConfigMapPatch/coredns"]],
    ["192.168.222.210", "192.168.222.201", ["CiliumLoadBalancerIPPool/lan-pool"]],
    ["v1.36.5", "v1.36.4", ["k8s-cp1-kubelet", "gpu-h200-runtime", "Release/hami"]],
    ["cilium-1.20.2.tgz", "cilium-1.20.1.tgz", ["Release/cilium"]],
    ["777", undefined, ["Release/hami"]],
    ["rack-seven", undefined, ["node-marks"]],
    ["fabric_share", "roce_shared", ["rdma-plugin-ready"]],
    ["own-value", undefined, ["Release/cilium"]],
  ])("every consumer of %s, and the lab's value is nowhere", async (value, labValue, consumers) => {
    const { custom } = await changed();
    const holding = (text: string) =>
      custom.filter(({ inputs }) => withAttachments(inputs).includes(text)).map(({ id }) => id);
    expect(holding(value)).toEqual(expect.arrayContaining(consumers));
    if (labValue) expect(holding(labValue)).toEqual([]);
  });

  test.each(["cilium-ready", "hami-ready", "lb-pools-ready", "gateway-ready"])(
    "%s, which therefore waits again",
    async (step) => {
      expect((await changed()).get(step).inputs.stdin).not.toBe((await firstUp()).get(step).inputs.stdin);
    },
  );

  test("CoreDNS, which forwards only where the site has DNS, and restarts for it", async () => {
    const [lab, graph] = [await firstUp(), await changed()];
    expect(lab.get("ConfigMapPatch/coredns").input("data", "Corefile")).not.toContain("forward");
    expect(graph.get("ConfigMapPatch/coredns").input("data", "Corefile")).toContain("forward . 192.168.222.53");
    expect(graph.get("DeploymentPatch/coredns-restart").inputs.spec).not.toEqual(
      lab.get("DeploymentPatch/coredns-restart").inputs.spec,
    );
  });
});

describe("the cluster's objects", () => {
  test("all go through one provider, which no new kubeconfig replaces", async () => {
    const graph = await firstUp();
    const provider = graph.get("kubernetes/cluster");
    const objects = graph.custom.filter(({ type }) => type.startsWith("kubernetes:"));
    expect(new Set(objects.map((object) => object.provider))).toEqual(new Set([provider.urn]));
    expect(provider.inputs).toMatchObject({ clusterIdentifier: "gpuplane", upsertExistingObjects: "true" });
  });

  test("come from charts with fixed names and relative paths", async () => {
    const releases = (await firstUp()).custom.filter(({ id }) => id.startsWith("Release/"));
    expect(releases).toHaveLength(5);
    for (const { name, inputs } of releases)
      expect(inputs).toMatchObject({ name, chart: expect.stringMatching(/^\.gpuplane\//) });
  });

  test("announce on the interfaces that the survey found", async () => {
    expect((await firstUp()).get("CiliumL2AnnouncementPolicy/lan-announcements").input("spec", "interfaces")).toEqual([
      "^eno1$",
    ]);
  });
});

describe("day two", () => {
  test("every release follows its CRDs", async () => {
    const graph = await firstUp();
    for (const { id, name } of graph.custom.filter((each) => each.id.startsWith("Release/")))
      expect(graph.before(id)).toContain(`${name}-crds`);
  });

  test("a namespace is privileged only where it holds node agents", async () => {
    const namespaces = (await firstUp()).custom.filter(({ id }) => id.startsWith("Namespace/"));
    const levels = namespaces.map((each) => [
      each.name,
      each.input("metadata", "labels", "pod-security.kubernetes.io/enforce"),
    ]);
    expect(Object.fromEntries(levels)).toEqual({
      "cert-manager": "restricted",
      "gateway-system": "restricted",
      "gpu-operator": "privileged",
      "hami-system": "privileged",
      "nvidia-network-operator": "privileged",
      "rdma-system": "privileged",
    });
  });

  test("with allowDestroy, no deletion needs the API: every object and sweep goes with the cluster", async () => {
    const graph = await declare(siteWith({ cluster: { allowDestroy: true } }));
    const sweeps = graph.steps.filter(({ name }) => name.endsWith("-sweep"));
    // The check of a sweep's host finds it by this name.
    expect(LAYER_NAMES.map((name) => `${LAYERS[name].name}-sweep`)).toEqual(
      expect.arrayContaining(sweeps.map(({ name }) => name)),
    );
    expect(sweeps).toHaveLength(7);
    const objects = graph.custom.filter(({ type }) => type.startsWith("kubernetes:"));
    const left = [...objects, ...sweeps].filter(({ deletedWith }) => deletedWith !== graph.get("kubeconfig").urn);
    expect(left.map(({ id }) => id)).toEqual([]);
  });

  test("a switch of roots keeps the old one's resources, and signs with the new one", async () => {
    const graph = await declare(siteWith({ certManager: { root: { current: 2, previous: 1 } } }));
    expect(graph.get("SelfSignedCert/root-ca").inputs).toEqual((await firstUp()).get("SelfSignedCert/root-ca").inputs);
    expect(graph.get("LocallySignedCert/intermediate-ca").inputs.caPrivateKeyPem).toBe("result-of-root-ca-key-2");
    expect(graph.get("gateway-ready").inputs.stdin).not.toBe((await firstUp()).get("gateway-ready").inputs.stdin);
  });

  test("the cluster records the trust bundle, with the root that signs first", async () => {
    const [root, next] = await Promise.all([authority("root"), authority("next")]);
    const secrets = {
      rootCaCertificate: root.certificate,
      rootCaKey: root.key,
      nextRootCaCertificate: next.certificate,
    };
    const secret = (await declare(LAB, { secrets })).get("Secret/gpuplane-intermediate-ca");
    expect(secret.input("metadata", "annotations", "gpuplane.io/roots")).toBe(
      `${fingerprintOf(root.certificate)},${fingerprintOf(next.certificate)}`,
    );
  });
});

test("no release keeps values that the stack file has dropped", async () => {
  const releases = (await firstUp()).all.filter(({ type }) => type.endsWith(":Release"));
  expect(releases.map((release) => release.input("resetValues"))).toEqual(Array(5).fill(true));
});

test("the Gateway is ready only once a node announces it", async () => {
  expect((await firstUp()).get("gateway-ready").input("stdin")).toContain(
    "kube-system:lease/cilium-l2announce-gateway-system-cilium-gateway-shared-gateway",
  );
});
