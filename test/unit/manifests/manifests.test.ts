import fc from "fast-check";
import { hamiValues } from "../../../charts-values";
import { toYaml } from "../../../cli/render";
import { valueAt } from "../../../lib/merge";
import { layerManifests } from "../../../manifests";
import { wildcardCertificate } from "../../../manifests/gateway";
import { interfacePatterns, l2Policy } from "../../../manifests/load-balancer";
import { l2PolicySettings } from "../../../manifests/settings";
import { expectGolden } from "../../support/golden";
import { labNodes, labSite, siteWith } from "../../support/sites";

const layers = (change: Record<string, unknown> = {}) => layerManifests(siteWith(change));
const spec = (change: Record<string, unknown>, layer: string, index = 0) => layers(change)[layer]![index]!.spec!;
const corefile = (change: Record<string, unknown>) => layers(change).coredns![0]!.data!.Corefile!;

test.each(Object.entries(layers()))("the lab's %s is as reviewed", (layer, objects) => {
  expectGolden(`test/unit/manifests/golden/${layer}.yaml`, objects.map(toYaml).join("---\n"));
});

test.each<[Record<string, unknown>, string[]]>([
  [{ coreDns: { enabled: false } }, ["coredns"]],
  [{ l2: { enabled: false } }, ["l2-policy"]],
  [{ loadBalancer: null }, []],
  [{ loadBalancer: null, gateway: null }, ["lb-pools", "l2-policy", "hostname-admission", "gateway"]],
  [{ networkOperator: { enabled: false } }, ["nic-cluster-policy"]],
  [{ rdma: { enabled: false } }, ["rdma-plugin"]],
  [
    { gpu: { mode: "whole" }, certManager: { enabled: false } },
    ["hami-admission", "issuer-admission", "ca-issuer", "hostname-admission", "gateway"],
  ],
])("%j takes away %j", (change, gone) => {
  const left = layers(change);
  expect(Object.keys(layers()).filter((layer) => !(layer in left))).toEqual(gone);
});

test.each<[string, Record<string, unknown>, string, string[]]>([
  [
    "the Gateway's address",
    { gateway: { address: "192.168.222.199" } },
    "192.168.222.200",
    ["coredns", "lb-pools", "gateway"],
  ],
  [
    "the Gateway's domain",
    { gateway: { domain: "apps.example" } },
    "k8s.internal",
    ["coredns", "issuer-admission", "hostname-admission", "gateway"],
  ],
  ["the VIP", { cluster: { apiAddress: "192.168.222.99" } }, "192.168.222.100", ["coredns"]],
  ["the cluster's domain", { cluster: { dnsDomain: "c.example" } }, "cluster.local", ["coredns", "issuer-admission"]],
  [
    "the operator's version",
    { versions: { networkOperator: "26.4.1" } },
    "26.7.0",
    ["nic-cluster-policy", "rdma-plugin"],
  ],
  ["a node's name", { nodes: labNodes({ "gpu-b300": { name: "big" } }) }, "gpu-b300", ["coredns", "rdma-plugin"]],
])("%s reaches every layer that uses it, and no other", (_, change, old, consumers) => {
  const [before, after] = [layers(), layers(change)];
  expect(Object.keys(after).filter((layer) => toYaml(after[layer]) !== toYaml(before[layer]))).toEqual(consumers);
  expect(JSON.stringify(after)).not.toContain(old);
});

describe("the Corefile", () => {
  test("with no DNS has no forwarder, and answers for the root zone itself", () => {
    expect(corefile({})).not.toMatch(/forward|resolv\.conf/);
    expect(corefile({})).toContain("kubernetes cluster.local in-addr.arpa ip6.arpa . {");
  });

  test("with DNS forwards to the site's servers, reverse lookups included", () => {
    const text = corefile({ network: { dnsServers: ["10.1.1.1", "10.1.1.2"] } });
    expect(text).toContain("forward . 10.1.1.1 10.1.1.2 {");
    expect(text).toMatch(/ip6\.arpa \{[^}]*fallthrough in-addr\.arpa ip6\.arpa/);
  });

  test("serves extra hosts and the Gateway's names, and lets other names through", () => {
    const text = corefile({ network: { extraHosts: { nas: "10.1.1.3" } }, gateway: { hostnames: ["a.example"] } });
    expect(text).toMatch(/hosts \{[^}]*10\.1\.1\.3 nas\n[^}]*\.200 k8s\.internal a\.example\n[^}]*fallthrough\n/);
  });
});

describe("announcements", () => {
  test("use the observed interfaces, unless the site has patterns", () => {
    const observed = ["eno1", "bond0.40", "eno1"];
    expect(l2PolicySettings(labSite(), observed)?.interfaces).toEqual(["^bond0\\.40$", "^eno1$"]);
    const site = siteWith({ l2: { interfaces: ["^en"], nodeSelector: { edge: "yes" } } });
    expect(l2Policy(l2PolicySettings(site, observed)!).spec).toEqual({
      loadBalancerIPs: true,
      interfaces: ["^en"],
      nodeSelector: { matchLabels: { edge: "yes" } },
    });
  });

  test("have patterns that match their interface and no other", () => {
    const name = fc.string({ unit: fc.constantFrom(..."e0.+*?[]()|^$\\{}-"), minLength: 1, maxLength: 3 });
    const property = fc.property(name, name, (one, other) => {
      const pattern = new RegExp(interfacePatterns([one])[0]!);
      return pattern.test(one) && pattern.test(other) === (one === other) && !pattern.test(`${one}0`);
    });
    fc.assert(property, { seed: 24, numRuns: 1000 });
  });
});

describe("RDMA", () => {
  const mixed = {
    nodes: labNodes({ "gpu-h200": { rdma: { vendor: "15b3", interfaces: ["ib0"] } } }),
    rdma: { resourceName: "fast", maxPods: 8, connectXDriver: { enabled: true } },
  };

  test("on ConnectX comes from the operator, and on other makes from our own DaemonSet", () => {
    expect(Object.keys(spec({}, "nic-cluster-policy"))).toEqual(["secondaryNetwork", "nvIpam"]);
    const policy = spec(mixed, "nic-cluster-policy");
    expect(policy.ofedDriver).toMatchObject({ image: "doca-driver" });
    expect(JSON.parse(valueAt(policy, ["rdmaSharedDevicePlugin", "config"]) as string).configList).toEqual([
      { resourceName: "fast", rdmaHcaMax: 8, selectors: { vendors: ["15b3"], ifNames: ["ib0"] } },
    ]);
    const [configMap, ...rest] = layers(mixed)["rdma-plugin"]!;
    expect(rest.map((object) => object.metadata.name)).toEqual(["rdma-plugin-gpu-b300"]);
    expect(JSON.parse(configMap!.data!["config.json"]!).configList).toEqual([
      { resourceName: "fast", rdmaHcaMax: 8, selectors: { vendors: ["14e4"] } },
    ]);
  });

  test("leaves the driver to hosts that bring their own", () => {
    const policy = spec({ ...mixed, rdma: { connectXDriver: { enabled: false } } }, "nic-cluster-policy");
    expect(["ofedDriver" in policy, "rdmaSharedDevicePlugin" in policy]).toEqual([false, true]);
  });

  test.each([
    [{}, {}, { enabled: false, chosen: false }],
    [{ url: "file:///srv/bundle", address: null }, {}, { enabled: false, chosen: false }],
    [null, {}, { enabled: true, chosen: false }],
    [{}, { enabled: true }, { enabled: true, chosen: true }],
    [null, { enabled: false }, { enabled: false, chosen: true }],
  ])("with the mirror %j and the driver's keys %j, the driver is %j", (mirror, connectXDriver, expected) => {
    const site = siteWith({ mirror, network: { dnsServers: ["10.1.1.1"] }, rdma: { connectXDriver } });
    expect(site.rdma.connectXDriver).toMatchObject(expected);
  });

  test("restarts the plugin when its config changes", () => {
    const pod = (change: Record<string, unknown>) => spec(change, "rdma-plugin", 1).template;
    expect(pod({ rdma: { maxPods: 5 } })).not.toEqual(pod({}));
  });
});

test("Multus reaches tainted workers, and a control plane only if it has such hardware", () => {
  const tolerated = (changes: Parameters<typeof labNodes>[0]) =>
    spec({ nodes: labNodes(changes) }, "nic-cluster-policy").tolerations;
  expect(tolerated({ "gpu-h200": { taints: [{ key: "own", effect: "NoSchedule" }] } })).toEqual([
    { key: "own", operator: "Exists" },
  ]);
  expect(tolerated({ "k8s-cp1": { gpu: { model: "l4" } } })).toEqual([
    { key: "node-role.kubernetes.io/control-plane", operator: "Exists" },
  ]);
});

test("a secondary network is a pool in the operator's namespace and a macvlan that draws on it", () => {
  const network = {
    name: "roce",
    namespace: "team",
    interface: "ens1",
    subnet: "10.9.0.0/24",
    mtu: 9000,
    nodes: ["gpu-b300"],
  };
  expect(layers({ networkOperator: { secondaryNetworks: [network] } })["secondary-networks"]).toMatchObject([
    {
      metadata: { name: "roce", namespace: "nvidia-network-operator" },
      spec: {
        subnet: "10.9.0.0/24",
        nodeSelector: { nodeSelectorTerms: [{ matchExpressions: [{ values: ["gpu-b300"] }] }] },
      },
    },
    { spec: { networkNamespace: "team", master: "ens1", mtu: 9000, ipam: '{"type":"nv-ipam","poolName":"roce"}' } },
  ]);
});

test("the GPU admission policy skips the namespaces that HAMi's webhook skips", () => {
  const path = ["scheduler", "admissionWebhook", "whitelistNamespaces"];
  const whitelistNamespaces = [...(valueAt(hamiValues(labSite()), path) as string[]), "storage"];
  const policy = spec(
    { gpu: { hami: { values: { scheduler: { admissionWebhook: { whitelistNamespaces } } } } } },
    "hami-admission",
  );
  expect(valueAt(policy, ["matchConstraints", "namespaceSelector", "matchExpressions", 1, "values"])).toEqual(
    whitelistNamespaces,
  );
});

describe("the Gateway", () => {
  test("redirects, and so takes no team's route on port 80", () => {
    const [, gateway, route] = layers().gateway!;
    expect(gateway!.spec!.listeners).toMatchObject([
      { name: "http", allowedRoutes: { namespaces: { from: "Same" } } },
      { name: "https", allowedRoutes: { namespaces: { from: "All" } } },
    ]);
    expect(route).toMatchObject({
      metadata: { namespace: "gateway-system" },
      spec: { parentRefs: [{ sectionName: "http" }] },
    });
  });

  test("serves routes on port 80 when the site says so", () => {
    const [, gateway, ...rest] = layers({ gateway: { httpRedirect: false } }).gateway!;
    expect([gateway.spec.listeners[0].allowedRoutes, rest]).toEqual([{ namespaces: { from: "All" } }, []]);
  });

  test("takes no ListenerSets when the site says so", () => {
    expect(spec({ gateway: { listenerSets: false } }, "gateway", 1)).not.toHaveProperty("allowedListeners");
  });

  test("has a certificate for names that its wildcard misses, but not for other domains", () => {
    const hostnames = ["a.k8s.internal", "a.b.k8s.internal", "team.example"];
    expect(spec({ gateway: { hostnames } }, "gateway").dnsNames).toEqual([
      "*.k8s.internal",
      "k8s.internal",
      "a.b.k8s.internal",
    ]);
  });

  test("has a certificate that changes with the root", () => {
    const certificate = wildcardCertificate({ ...labSite().gateway!, rootFingerprint: Array(32).fill("AB").join(":") });
    expect(certificate.spec!.subject).toEqual({ serialNumber: "ab".repeat(32) });
  });
});
