import { built, given, seenBy, wiped } from "../../support/facts";
import type { Graph } from "../../support/pulumi";
import { CP4, labLosing, plainSite } from "../../support/shapes";
import { siteWith } from "../../support/sites";
import { declare, firstUp, LAB, once, SECONDARY_NETWORK } from "./declare";

const PLANES = ["k8s-cp1", "k8s-cp2", "k8s-cp3"];
const WORKERS = ["gpu-b300", "gpu-h200"];

/** What each part needs directly, once the control planes have joined. */
const NEEDS: Record<string, string[]> = {
  "helm-records": [],
  coredns: [],
  "gateway-api": [],
  cilium: ["helm-records", "coredns", "gateway-api", ...WORKERS],
  "lb-pools": ["cilium"],
  "l2-policy": ["cilium"],
  "dns-ready": ["cilium"],
  "pod-network": ["cilium"],
  "node-marks": WORKERS,
  "rdma-plugin": ["cilium"],
  "gpu-operator": ["cilium", "node-marks"],
  "network-operator": ["gpu-operator"],
  "nic-cluster-policy": ["network-operator"],
  "secondary-networks": ["nic-cluster-policy"],
  "cert-manager": ["cilium"],
  "ca-issuer": ["cert-manager"],
  gateway: ["ca-issuer", "lb-pools", "l2-policy"],
  hami: ["gpu-operator", "cert-manager"],
};

const allNeeds = (part: string): string[] => (NEEDS[part] ?? []).flatMap((need) => [need, ...allNeeds(need)]);
const joinedBefore = (graph: Graph, id: string) =>
  graph
    .before(id)
    .flatMap((other) => /^(.*)-membership$/.exec(other)?.[1] ?? [])
    .sort();

describe("the order", () => {
  const everyLayer = once(() => declare(siteWith({ networkOperator: { secondaryNetworks: [SECONDARY_NETWORK] } })));

  test("is stated here for every part of the cluster", async () => {
    const graph = await everyLayer();
    const rest = [...PLANES, ...WORKERS, "kubeconfig", "cluster", "root-ca", "backup-key", "gpuplane-settings"];
    expect(new Set(graph.custom.map((resource) => graph.groupOf(resource)))).toEqual(
      new Set([...Object.keys(NEEDS), ...rest]),
    );
  });

  test.each(Object.keys(NEEDS))("%s waits for the whole of what it needs, and for nothing else", async (part) => {
    const graph = await everyLayer();
    const needs = [...PLANES, "kubeconfig", ...allNeeds(part)];
    // Keys and the provider touch no machine, so they may be made at any time. Nothing waits for a backup timer.
    const acting = graph.custom.filter(({ type, id }) => !/^(tls|pulumi):/.test(type) && !id.endsWith("-backup"));
    const wanted = acting.filter((resource) => needs.includes(graph.groupOf(resource))).map(({ urn }) => urn);
    for (const resource of acting.filter((each) => graph.groupOf(each) === part)) {
      const outside = graph.upstream(resource).filter((each) => acting.includes(each) && graph.groupOf(each) !== part);
      expect(outside.map(({ urn }) => urn)).toEqual(wanted);
    }
  });

  test.each([...PLANES, ...WORKERS])(
    "%s is prepared in parallel with the others: os, runtime, kubelet",
    async (node) => {
      const graph = await firstUp();
      expect(graph.before(`${node}-names`)).toEqual([]);
      expect(graph.before(`${node}-os`)).toEqual([`${node}-names`]);
      const first = [...(PLANES.includes(node) ? [`${node}-control-plane`] : []), `${node}-names`, `${node}-os`];
      expect(graph.before(`${node}-runtime`).sort()).toEqual(first);
      expect(graph.before(`${node}-kubelet`).sort()).toEqual([...first, `${node}-runtime`]);
    },
  );

  test.each([...PLANES, ...WORKERS])("the ticket of %s is minted last before its join", async (node) => {
    const graph = await firstUp();
    expect(graph.before(`${node}-ticket`)).toContain(`${node}-kubelet`);
    const between = graph.before(`${node}-membership`).filter((id) => !graph.before(`${node}-ticket`).includes(id));
    expect(between.sort()).toEqual([`${node}-ticket`, ...(node === "k8s-cp2" ? ["k8s-cp3-ticket"] : [])]);
  });

  test.each(PLANES)("the backup timer of %s waits for the whole control plane", async (node) => {
    expect((await firstUp()).before(`${node}-backup`)).toContain("kubeconfig");
  });

  test.each(WORKERS)("%s waits for no other join, but for every control plane that is a member", async (node) => {
    expect(joinedBefore(await firstUp(), `${node}-ticket`)).toEqual(["k8s-cp1"]);
    const graph = await declare(LAB, { facts: given(built(LAB), wiped(node)) });
    expect(joinedBefore(graph, `${node}-ticket`)).toEqual(PLANES);
  });

  test.each([
    ["DeploymentPatch/coredns-restart", "ConfigMapPatch/coredns"],
    ["Release/cilium", "cilium-sweep"],
    ["cilium-ready", "Release/cilium"],
    ["lb-pools-ready", "CiliumLoadBalancerIPPool/gateway-pool"],
    ["gpu-operator-sweep", "Namespace/gpu-operator"],
    ["Release/gpu-operator", "gpu-operator-sweep"],
    ["Release/gpu-operator", "gpu-plugin"],
    ["gpu-operator-ready", "Release/gpu-operator"],
    ["Release/network-operator", "network-operator-sweep"],
    ["network-operator-ready", "Release/network-operator"],
    ["Release/cert-manager", "Namespace/cert-manager"],
    ["Release/cert-manager", "cert-manager-sweep"],
    ["cert-manager-ready", "Release/cert-manager"],
    ["ClusterIssuer/internal-ca", "Secret/gpuplane-intermediate-ca"],
    ["ca-issuer-ready", "ClusterIssuer/internal-ca"],
    ["Certificate/apps-wildcard-tls", "gateway-sweep"],
    ["gateway-ready", "Certificate/apps-wildcard-tls"],
    ["gateway-ready", "Gateway/shared-gateway"],
    ["Release/hami", "hami-sweep"],
    ["ValidatingAdmissionPolicyBinding/gpuplane-hami-gpu-pods", "Release/hami"],
    ["hami-ready", "Release/hami"],
  ])("%s comes after %s", async (later, earlier) => {
    expect((await firstUp()).before(later)).toContain(earlier);
  });

  test("at most 32 workers join at once, so that no ticket expires in a queue", async () => {
    const graph = await declare(plainSite(1, 34));
    const joins = graph.steps.filter(({ name }) => name.endsWith("-ticket") && name !== "cp1-ticket");
    expect(joins.filter(({ id }) => joinedBefore(graph, id).length === 1)).toHaveLength(32);
  });

  test.each([1, 3, 5])(
    "of %i control planes one runs init; the others get tickets in turn, and join together",
    async (count) => {
      const graph = await declare(plainSite(count, 0));
      const names = Array.from({ length: count }, (_, index) => `cp${index + 1}`);
      names.forEach((name, index) => {
        const ticketsBefore = (id) => graph.before(id).flatMap((other) => /^(.*)-ticket$/.exec(other)?.[1] ?? []);
        expect(ticketsBefore(`${name}-ticket`).sort()).toEqual(names.slice(0, index));
        expect(ticketsBefore(`${name}-membership`).sort()).toEqual(index === 0 ? ["cp1"] : names);
        expect(joinedBefore(graph, `${name}-membership`)).toEqual(index === 0 ? [] : ["cp1"]);
        expect(graph.get(`${name}-membership`).inputs.create).toContain(index === 0 ? " init-" : " join-");
      });
      expect(joinedBefore(graph, "kubeconfig")).toEqual(names);
      expect(graph.get("node-marks").inputs.stdin).not.toContain("control-plane:NoSchedule");
    },
  );

  test("a node's clock is set only after the nodes that serve it", async () => {
    const graph = await declare(siteWith({ network: { ntpServers: ["gpu-h200", "k8s-cp2"] } }));
    const servers = (name: string) => graph.before(`${name}-os`).filter((step) => step.endsWith("-os"));
    expect(["gpu-h200", "k8s-cp2", "k8s-cp1"].map((name) => servers(name).sort())).toEqual([
      [],
      ["gpu-h200-os"],
      ["gpu-h200-os", "k8s-cp2-os"],
    ]);
  });

  test("a wiped first control plane is let in by another, after the members are whole", async () => {
    const graph = await declare(LAB, { facts: given(built(LAB), wiped("k8s-cp1")) });
    expect(joinedBefore(graph, "k8s-cp1-ticket")).toEqual(["k8s-cp2", "k8s-cp3"]);
    expect(graph.before("k8s-cp2-membership")).toContain("k8s-cp3-kubelet");
    const onWipedHost = graph.steps.filter((step) => step.input("connection", "host") === "192.168.222.10");
    expect(onWipedHost.map((step) => graph.groupOf(step))).toEqual(Array(7).fill("k8s-cp1"));
  });

  test("a change that restarts containerd reaches one node at a time", async () => {
    const site = siteWith({ versions: { containerd: "2.3.6" } });
    const graph = await declare(site, { facts: given(built(LAB), seenBy(site)) });
    [...PLANES, ...WORKERS].forEach((node, index, all) => {
      const done = graph.before(`${node}-runtime`).flatMap((id) => /^(.*)-kubelet$/.exec(id)?.[1] ?? []);
      expect(new Set(done)).toEqual(new Set(all.slice(0, index)));
    });
  });

  test("nodes leave one at a time, after the joins and the layers: released, reset, forgotten", async () => {
    const site = labLosing(["gpu-h200", "k8s-cp1"], CP4);
    const graph = await declare(site, { facts: given(built(LAB), seenBy(site)) });
    expect(joinedBefore(graph, "gpu-h200-release")).toEqual(["gpu-b300", "k8s-cp2", "k8s-cp3", "k8s-cp4"]);
    expect(graph.before("gpu-h200-release")).toEqual(expect.arrayContaining(["hami-ready", "gateway-ready"]));
    expect(graph.before("gpu-h200-reset")).toContain("gpu-h200-release");
    expect(graph.before("gpu-h200-forget")).toContain("gpu-h200-reset");
    expect(graph.before("k8s-cp1-release")).toContain("gpu-h200-forget");
    const hostOf = (step: string) => graph.get(`k8s-cp1-${step}`).input("connection", "host");
    expect(["release", "reset", "forget"].map(hostOf)).toEqual(["192.168.222.11", "192.168.222.10", "192.168.222.11"]);
    expect(graph.before("Guard/guard")).toContain("k8s-cp1-forget");
  });
});
