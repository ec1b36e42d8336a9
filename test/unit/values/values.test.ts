import * as values from "../../../charts-values";
import { chartsInUse } from "../../../config/layers";
import { parseSite } from "../../../config/parse";
import { descend, valueAt } from "../../../lib/merge";
import { labNodes, labRaw, labSite, siteWith } from "../../support/sites";

const { certManagerValues, chartValues, ciliumValues, gpuOperatorValues, hamiValues, networkOperatorValues } = values;
const at = (root: unknown, path: string) => valueAt(root, path.split("."));
const SOLO = { nodes: [{ name: "solo", address: "192.168.222.10", role: "control-plane", gpu: { model: "l4" } }] };

test.each([
  {},
  { gpu: { mode: "whole" } },
  { gpu: { enabled: false } },
  { cilium: { enabled: false }, networkOperator: { enabled: false } },
  { certManager: { enabled: false }, gpu: { mode: "whole" } },
])("with %j there are values for just the charts in use, and none is null", (change) => {
  const site = siteWith(change);
  expect(Object.keys(chartValues(site))).toEqual(chartsInUse(site));
  expect([...descend(chartValues(site))].filter(([, value]) => value === null || value === undefined)).toEqual([]);
});

test("the site's values reach each chart, and leave ours beside them", () => {
  const own = { values: { extra: 1 } };
  const site = siteWith({ cilium: own, certManager: own, networkOperator: own, gpu: { operator: own, hami: own } });
  const expected = Object.entries(chartValues(labSite())).map(([chart, ours]) => [chart, { ...ours, extra: 1 }]);
  expect(chartValues(site)).toEqual(Object.fromEntries(expected));
});

test("every controller and job tolerates the control planes' taints, and every GPU agent any taint", () => {
  const all = chartValues(
    siteWith({ nodes: labNodes({ "k8s-cp2": { taints: [{ key: "own", effect: "NoExecute" }] } }) }),
  );
  const controllers = [
    ...["operator", "hubble.relay", "certgen"].map((part) => `cilium.${part}`),
    ...["operator", "node-feature-discovery.master", "node-feature-discovery.gc"].map((part) => `gpuOperator.${part}`),
    ...["", ".webhook", ".cainjector", ".startupapicheck"].map((part) => `certManager${part}`),
    "networkOperator.operator",
    "hami.scheduler",
  ];
  const wanted = ["node-role.kubernetes.io/control-plane", "own"].map((key) => ({ key, operator: "Exists" }));
  for (const path of controllers)
    expect([path, at(all, `${path}.tolerations`)]).toEqual([path, expect.arrayContaining(wanted)]);
  for (const path of ["gpuOperator.daemonsets", "gpuOperator.node-feature-discovery.worker", "hami.devicePlugin"]) {
    expect([path, at(all, `${path}.tolerations`)]).toEqual([path, [{ operator: "Exists" }]]);
  }
});

test("adding a plain worker changes no chart", () => {
  const nodes = [...labNodes(), { name: "cpu1", address: "192.168.222.4", role: "worker" }];
  expect(chartValues(siteWith({ nodes }))).toEqual(chartValues(labSite()));
});

describe("Cilium", () => {
  test("follows the cluster's address, range and domain", () => {
    const cluster = { apiAddress: "192.168.222.99", podCidr: "172.20.0.0/16", dnsDomain: "c.example" };
    expect(ciliumValues(siteWith({ cluster }))).toMatchObject({
      k8sServiceHost: "192.168.222.99",
      ipam: { mode: "kubernetes" },
      ipv4NativeRoutingCIDR: "172.20.0.0/16",
      hubble: { peerService: { clusterDomain: "c.example" } },
    });
  });

  test("has no more operators than control planes, however many workers follow", () => {
    const onePlane = labNodes({ "k8s-cp2": { role: "worker" }, "k8s-cp3": { role: "worker" } });
    const replicas = [{}, SOLO, { nodes: onePlane }].map((change) =>
      at(ciliumValues(siteWith(change)), "operator.replicas"),
    );
    expect(replicas).toEqual([2, 1, 1]);
  });

  test("leaves room for Multus before the Network Operator is on", () => {
    expect(at(ciliumValues(siteWith({ networkOperator: { enabled: false } })), "cni.exclusive")).toBe(false);
  });

  test("turns announcements and the Gateway API off with their layers", () => {
    expect(ciliumValues(siteWith({ l2: { enabled: false }, gatewayApi: { enabled: false } }))).toMatchObject({
      l2announcements: { enabled: false },
      gatewayAPI: { enabled: false, gatewayClass: { create: "false" } },
    });
  });

  test("is not restarted for a larger pool, and passes tagged frames", () => {
    const site = siteWith({ loadBalancer: { start: "192.168.222.101", stop: "192.168.222.199" } });
    expect(ciliumValues(site)).toEqual(ciliumValues(labSite()));
    expect(at(ciliumValues(site), "bpf.vlanBypass")).toEqual([0]);
  });
});

describe("the GPU modes", () => {
  test("differ, for the GPU Operator, only in NVIDIA's plugin", () => {
    const hami = gpuOperatorValues(labSite());
    expect(hami).toMatchObject({ devicePlugin: { enabled: false }, driver: { enabled: false } });
    expect(gpuOperatorValues(siteWith({ gpu: { mode: "whole" } }))).toEqual({
      ...hami,
      devicePlugin: { enabled: true },
    });
  });

  test("give no card to a container that only names one, whatever else the site tells the toolkit", () => {
    const ours = { name: "ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED", value: "false" };
    const env = (values) =>
      at(gpuOperatorValues(siteWith({ gpu: { mode: "whole", operator: { values } } })), "toolkit.env");
    expect(env({})).toEqual([ours]);
    expect(env({ toolkit: { env: [{ name: "A", value: "b" }] } })).toEqual([{ name: "A", value: "b" }, ours]);
    expect(env({ cdi: { enabled: false } })).toBeUndefined();
  });

  test("use CDI on both sides", () => {
    const all = chartValues(labSite());
    expect([at(all, "gpuOperator.cdi.enabled"), at(all, "hami.devicePlugin.deviceListStrategy")]).toEqual([
      true,
      "cdi-annotations",
    ]);
  });
});

describe("HAMi", () => {
  test("gets each GPU node's split count, and restarts its plugin when one changes", () => {
    const changed = hamiValues(siteWith({ nodes: labNodes({ "gpu-h200": { gpu: { splitCount: 7 } } }) }));
    expect(JSON.parse(at(changed, "devicePlugin.nodeConfiguration.config") as string).nodeconfig).toMatchObject([
      { name: "gpu-b300", devicesplitcount: 4 },
      { name: "gpu-h200", devicesplitcount: 7 },
    ]);
    expect(at(changed, "devicePlugin.podAnnotations")).not.toEqual(
      at(hamiValues(labSite()), "devicePlugin.podAnnotations"),
    );
  });

  test("outlives a control plane, and fills one card before the next", () => {
    expect(hamiValues(labSite()).scheduler).toMatchObject({
      replicas: 2,
      defaultSchedulerPolicy: { gpuSchedulerPolicy: "binpack" },
    });
    expect(at(hamiValues(siteWith(SOLO)), "scheduler.replicas")).toBe(1);
  });

  test("runs the cluster's own kube-scheduler, from a mirrored registry", () => {
    const image = at(hamiValues(siteWith({ versions: { kubernetes: "1.35.3" } })), "scheduler.kubeScheduler.image");
    expect(image).toEqual({ registry: "registry.k8s.io", repository: "kube-scheduler", tag: "v1.35.3" });
  });

  test("cannot hold up a pod that it depends on, nor one without a GPU", () => {
    expect(at(hamiValues(labSite()), "scheduler.admissionWebhook")).toEqual({
      failurePolicy: "Ignore",
      whitelistNamespaces: expect.arrayContaining(["kube-system", "cert-manager", "gpu-operator", "hami-system"]),
    });
  });
});

test("the Network Operator brings feature discovery only for ConnectX, and only without the GPU Operator's", () => {
  const nodes = labNodes({ "gpu-b300": { rdma: { vendor: "15b3" } } });
  const nfd = (change: object) =>
    networkOperatorValues(siteWith({ networkOperator: { enabled: true }, ...change })).nfd;
  expect(nfd({ nodes })).toEqual({ enabled: false, deployNodeFeatureRules: false });
  expect(nfd({ gpu: { enabled: false } })).toEqual({ enabled: false, deployNodeFeatureRules: false });
  expect(nfd({ nodes, gpu: { enabled: false } })).toEqual({ enabled: true, deployNodeFeatureRules: true });
});

describe("cert-manager", () => {
  test("watches only the kinds that the site has", () => {
    const config = (change: Record<string, unknown>) => certManagerValues(siteWith(change)).config;
    expect(config({})).toEqual({
      gatewayAPI: { enabled: true, enableListenerSet: true },
      featureGates: { ListenerSets: true },
    });
    expect(config({ gateway: { listenerSets: false } })).toEqual({ gatewayAPI: { enabled: true } });
    expect(config({ gatewayApi: { enabled: false } })).toEqual({ gatewayAPI: { enabled: false } });
  });

  test("restarts when the site changes its config, but not when the site reorders it", () => {
    const digest = (config: object) =>
      certManagerValues(siteWith({ certManager: { values: { config } } })).podAnnotations;
    expect(digest({ a: 1, b: 2 })).toEqual(digest({ b: 2, a: 1 }));
    expect(digest({ a: 1, b: 2 })).not.toEqual(digest({ a: 1, b: 3 }));
  });
});

test("a null takes out our setting, or else goes on to Helm for the chart's", () => {
  const values = { operator: { rollOutPods: null, resources: null }, prometheus: { port: null } };
  const merged = ciliumValues(parseSite({ ...labRaw(), cilium: { values } }));
  expect(["operator.rollOutPods", "operator.resources", "prometheus.port"].map((path) => at(merged, path))).toEqual([
    undefined,
    null,
    null,
  ]);
});
