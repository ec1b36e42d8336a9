import { parseClusterState } from "../../../cli/diagnosis/observe/cluster";
import { screen } from "../../../cli/status";
import { summarize } from "../../../cli/status/summary";
import { quantity } from "../../../lib/quantity";
import { labNodes, siteWith } from "../../support/sites";
import * as c from "./cluster";

const PULL = 'Failed to pull image "x": failed to resolve reference "x": ';
const unready = (objects, type, message?) => (objects[0].status = c.condition(type, "False", message));
const kubeletFails = (error) => (s) => {
  c.host(s, "gpu-h200").stopped = [{ service: "kubelet", state: "activating", error }];
  c.silence(s, "gpu-h200");
};
const pullFails = (message) => (s) => c.wait(s, "hami-scheduler", "ImagePullBackOff", PULL + message);

test("a healthy cluster has no cause", () => expect(c.causesOf(c.healthy())).toEqual([]));

describe("the one first cause, with its remedy", () => {
  const cases: [string, (snapshot) => unknown, string, RegExp][] = [
    ["a pull gets 404", pullFails("not found"), "hami-scheduler", /mirror\.style/],
    ["a pull gets 401", pullFails("401 Unauthorized"), "hami-scheduler", /Bearer Token Realm/],
    ["the mirror is over its quota", pullFails("403 Forbidden"), "hami-scheduler", /Usage Center/],
    [
      "HAMi's default image",
      pullFails("registry.cn-hangzhou.aliyuncs.com: timeout"),
      "hami-scheduler",
      /kubeScheduler/,
    ],
    [
      "the mirror's name is not in /etc/hosts",
      (s) => {
        pullFails("lookup mirror: no such host")(s);
        c.host(s, "k8s-cp1").mirrorError = "the name mirror does not resolve";
      },
      "mirror",
      /pulumi up/,
    ],
    [
      "the resolver file is gone",
      (s) => {
        c.host(s, "k8s-cp1").hasResolver = false;
        c.wait(s, "cert-manager-webhook", "ContainerCreating", "open /etc/gpuplane/resolv.conf: no such file");
      },
      "resolver",
      /pulumi up/,
    ],
    [
      "kubeadm's Corefile is back",
      (s) => {
        s.cluster.corefile = ".:53 {\n  forward . /etc/resolv.conf {\n }\n}";
        c.crash(s, "coredns", "plugin/forward: no nameservers found");
      },
      "corefile",
      /--refresh/,
    ],
    ["cgroup v1", kubeletFails("kubelet is configured to not run on a host using cgroup v1"), "kubelet", /cgroup v2/],
    [
      "the pause image",
      (s) => c.wait(s, "coredns", "ContainerCreating", 'failed to get sandbox image "pause:3.8"'),
      "coredns",
      /pause image/,
    ],
    ["SELinux", (s) => c.wait(s, "cilium-gpu-h200", "CreateContainerError", "selinux label"), "cilium", /os\.selinux/],
    [
      "kube-vip has a wrong interface everywhere",
      (s) => {
        for (const name of ["k8s-cp1", "k8s-cp2", "k8s-cp3"]) c.stop(s, name, "kube-vip", "Link not found");
        s.cluster.leases[0].spec.renewTime = new Date(c.NOW - 60_000).toISOString();
        for (const { name } of s.site.nodes) c.silence(s, name);
      },
      "kube-vip",
      /interface/,
    ],
    ["kube-vip is refused", (s) => c.stop(s, "k8s-cp2", "kube-vip", "Unauthorized"), "kube-vip", /admin\.conf/],
    ["ARP is blocked", (s) => (c.host(s, "k8s-cp2").controlPlane.vipError = "timeout"), "vip", /arping/],
    [
      "two hosts have the VIP",
      (s) => c.host(s, "k8s-cp3").addresses.push(s.site.cluster.apiAddress),
      "vip",
      /on k8s-cp3:/,
    ],
    [
      "a pool is gone, and the Gateway has no address",
      (s) => {
        s.cluster.pools.pop();
        s.cluster.services.push(c.object("gateway-system/cilium-gateway", { spec: { type: "LoadBalancer" } }));
        unready(s.cluster.gateways, "Programmed");
      },
      "gateway-pool",
      /--refresh/,
    ],
    [
      "pools overlap",
      (s) => (s.cluster.pools[0].status = c.condition("cilium.io/PoolConflict")),
      "address-pools",
      /narrow/,
    ],
    ["nothing announces", (s) => (s.cluster.l2Policies = []), "announcements", /--refresh/],
    ["no GatewayClass", (s) => (s.cluster.gatewayClasses = []), "gateway-class", /rollout restart/],
    [
      "no Gateway API",
      (s) => {
        delete s.cluster.gateways;
        c.crash(s, "cert-manager-1", 'no matches for kind "Gateway"');
      },
      "gateway-api",
      /pulumi up/,
    ],
    [
      "the issuer has lost its Secret",
      (s) => {
        unready(s.cluster.issuers, "Ready", "secret not found");
        unready(s.cluster.certificates, "Ready");
        unready(s.cluster.gateways, "Programmed");
      },
      "issuer",
      /--refresh/,
    ],
    [
      "the toolkit crashes",
      (s) => {
        c.crash(s, "nvidia-container-toolkit-daemonset-gpu-b300", "unable to load config");
        c.wait(s, "hami-device-plugin-gpu-b300", "PodInitializing");
        c.find(s.cluster.nodes, "gpu-b300").status.allocatable["nvidia.com/gpu"] = "0";
        s.cluster.gpuPolicies[0].status.state = "notReady";
      },
      "gpu-toolkit",
      /containerd config dump/,
    ],
    [
      "the driver was updated under a running host",
      (s) => {
        c.host(s, "gpu-b300").driverError = "Driver/library version mismatch";
        c.crash(s, "nvidia-operator-validator-gpu-b300", "driver validation failed");
        s.cluster.gpuPolicies[0].status.state = "notReady";
      },
      "gpu-driver",
      /reboot/,
    ],
    [
      "the validator",
      (s) => c.crash(s, "nvidia-operator-validator", "driver validation failed"),
      "gpu-operands",
      /persistenced/,
    ],
    ["libvgpu.so is gone", (s) => (c.host(s, "gpu-b300").hasLibvgpu = false), "libvgpu", /hami-device-plugin/],
    [
      "no RDMA plugin",
      (s) => (s.cluster.pods = s.cluster.pods.filter(({ metadata }) => metadata.namespace !== "rdma-system")),
      "rdma-plugin",
      /--refresh/,
    ],
    [
      "a worker is off",
      (s) => {
        c.unreach(s, "gpu-b300");
        c.silence(s, "gpu-b300");
      },
      "machine",
      /Switch it on/,
    ],
    [
      "two etcd members are down",
      (s) => {
        for (const name of ["k8s-cp2", "k8s-cp3"]) c.stop(s, name, "etcd", null);
        Object.assign(c.host(s, "k8s-cp1").controlPlane, { apiError: "etcd failed", etcdError: "no leader" });
        delete s.cluster;
      },
      "etcd",
      /Put the file back/,
    ],
    [
      "the certificates have expired",
      (s) => {
        for (const name of ["k8s-cp1", "k8s-cp2", "k8s-cp3"]) {
          c.host(s, name).certificates.push({
            name: "apiserver",
            daysLeft: -0.01,
            expires: c.NOW - 0.01 * c.DAY,
          });
          Object.assign(c.host(s, name).controlPlane, { apiError: "x509", etcdError: "x509" });
          c.stop(s, name, "kube-vip", "lost the lease");
        }
        delete s.cluster;
      },
      "certificates",
      /renew/,
    ],
  ];
  test.each(cases)("%s", (_, damage, subject, remedy) => {
    const snapshot = c.healthy();
    damage(snapshot);
    expect(c.causesOf(snapshot)).toEqual([
      expect.objectContaining({ subject, warning: false, remedy: expect.stringMatching(remedy) }),
    ]);
  });
});

test("a fault on one node does not hide one on another, and the deeper comes first", () => {
  const snapshot = c.healthy();
  c.crash(snapshot, "hami-device-plugin-gpu-b300", "panic");
  kubeletFails("")(snapshot);
  expect(c.causesOf(snapshot).map(({ subject, nodes }) => [subject, nodes])).toEqual([
    ["kubelet", ["gpu-h200"]],
    ["device-plugin", ["gpu-b300"]],
  ]);
});

test("a host that only we cannot reach explains nothing in the cluster", () => {
  const snapshot = c.healthy();
  c.unreach(snapshot, "gpu-b300");
  c.crash(snapshot, "hami-device-plugin-gpu-b300", "panic");
  expect(c.causesOf(snapshot).map(({ subject }) => subject)).toEqual(["ssh", "device-plugin"]);
});

test("users' faults and what is not yet broken are warnings", () => {
  const snapshot = c.healthy();
  const refused = { parents: [c.condition("Accepted", "False", "NotAllowedByListeners")] };
  snapshot.cluster.httpRoutes.push(c.object("team/app", { status: refused }));
  snapshot.cluster.services.push(c.object("team/app", { spec: { type: "LoadBalancer" } }));
  snapshot.cluster.pods.push(c.pod("team/crashing", "gpu-h200"));
  c.crash(snapshot, "crashing", "panic");
  c.host(snapshot, "k8s-cp1").certificates.push({
    name: "apiserver",
    daysLeft: 10,
    expires: c.NOW + 10 * c.DAY,
  });
  c.host(snapshot, "k8s-cp2").controlPlane.lastBackup = c.NOW - 3 * c.DAY;
  const { ok, causes } = summarize(snapshot);
  expect(ok).toBe(true);
  expect(causes.map(({ subject }) => subject)).toEqual(["team-service", "route", "backup", "expiry"]);
});

test("an offline node is shown, and is no fault", () => {
  const snapshot = c.healthy(siteWith({ nodes: labNodes({ "gpu-h200": { state: "offline" } }) }));
  snapshot.cluster.pods.push(c.pod("kube-system/cilium-away", "gpu-h200"));
  c.wait(snapshot, "cilium-away", "Unknown");
  expect(summarize(snapshot)).toMatchObject({
    causes: [],
    nodes: expect.arrayContaining([expect.objectContaining({ state: "offline" })]),
  });
});

test("the screen fits 24 lines, counts slices, and obeys no control character from a host", () => {
  const snapshot = c.healthy();
  snapshot.cluster.pods.push(c.pod("team/train", "gpu-h200", { "nvidia.com/gpu": "3" }));
  const text = screen(summarize(snapshot), c.NOW, false);
  expect(text.split("\n").length).toBeLessThanOrEqual(24);
  expect(text).toMatch(
    /gpu-h200 .* 8 cards, 3 of 80 slices in use\n[^]*on k8s-cp1\n.*3 of 3 healthy\n.*in 200 days.*\n.*10 min ago/,
  );
  kubeletFails("\u001b[2J")(snapshot);
  const broken = screen(summarize(snapshot), c.NOW, false);
  expect(broken).toMatch(/FIRST CAUSE \[kubelet\] gpu-h200: .*\n {2}Fix: .*\n {2}It explains 5 more faults/);
  expect(broken).not.toContain("\u001b");
});

test("a list that could not be read is not taken for an empty one", () => {
  const failure = (err) => ({ ok: false, out: "", err });
  expect(parseClusterState({ pools: failure("etcdserver: request timed out") })).toMatch(/pools failed: etcdserver/);
});

test.each([
  ["8", 8],
  ["1k", 1000],
  ["2Ki", 2048],
  [undefined, 0],
])("the quantity %s", (text, value) => expect(quantity(text)).toBe(value));

describe("a Gateway that is programmed", () => {
  function withLease(spec?, policy = "Cluster", site = siteWith({})) {
    const snapshot = c.healthy(site);
    const status = { loadBalancer: { ingress: [{ ip: "192.168.222.200" }] } };
    const service = { spec: { type: "LoadBalancer", externalTrafficPolicy: policy }, status };
    snapshot.cluster.services.push(c.object("gateway-system/cilium-gateway-shared-gateway", service));
    if (spec)
      snapshot.cluster.leases.push(
        c.object("kube-system/cilium-l2announce-gateway-system-cilium-gateway-shared-gateway", { spec }),
      );
    return snapshot;
  }
  const held = (ago) => ({
    holderIdentity: "k8s-cp1",
    renewTime: new Date(c.NOW - ago).toISOString(),
    leaseDurationSeconds: 5,
  });
  const found = (snapshot) => c.causesOf(snapshot).map((cause) => cause.found);

  test("is healthy only while a node holds and renews its lease", () => {
    expect(found(withLease(held(1000)))).toEqual([]);
    for (const spec of [undefined, held(60_000), { ...held(0), holderIdentity: "" }])
      expect(found(withLease(spec))).toEqual([expect.stringMatching(/^No node announces 192.168.222.200/)]);
  });

  test("needs every listener, and Envoy", () => {
    const snapshot = withLease(held(0));
    snapshot.cluster.gateways[0].status.listeners = [
      { name: "https", ...c.condition("ResolvedRefs", "False", "no Secret") },
    ];
    expect(found(snapshot)).toEqual([expect.stringMatching(/listener https .*no Secret/)]);
    snapshot.cluster.workloads = snapshot.cluster.workloads.filter(({ metadata }) => metadata.name !== "cilium-envoy");
    expect(found(snapshot)).toEqual([expect.stringContaining("cilium-envoy does not exist")]);
  });

  test.each([
    [{ upgradeCompatibility: "1.15" }, 0],
    [{ upgradeCompatibility: "1.16" }, 1],
    [{ upgradeCompatibility: "1.15", envoy: { enabled: true } }, 1],
    [{ envoy: { enabled: false } }, 0],
  ])("with Cilium's values %j, needs %i DaemonSet for Envoy", (values, count) => {
    const snapshot = withLease(held(0), undefined, siteWith({ cilium: { values } }));
    snapshot.cluster.workloads = snapshot.cluster.workloads.filter(({ metadata }) => metadata.name !== "cilium-envoy");
    expect(found(snapshot)).toHaveLength(count);
  });

  test("may have local traffic alone from Cilium 1.20.2", () => {
    expect(found(withLease(held(0), "Local"))).toEqual([expect.stringContaining("only from Cilium 1.20.2")]);
    expect(found(withLease(held(0), "Local", siteWith({ versions: { cilium: "1.20.2" } })))).toEqual([]);
  });
});

test.each([
  ["apiserver", 28, []],
  ["apiserver", 10, [expect.stringContaining("certs renew")]],
  ["ca", 20, [expect.stringContaining("renews no authority")]],
])("with certificates of 28 days, one named %s with %i days left gets the preview's advice", (name, days, advice) => {
  const snapshot = c.healthy(siteWith({ cluster: { certificateDays: 28, renewBeforeDays: 7 } }));
  c.host(snapshot, "k8s-cp1").certificates = [{ name, daysLeft: days, expires: c.NOW + days * c.DAY }];
  expect(c.causesOf(snapshot).map(({ remedy }) => remedy)).toEqual(advice);
});

test("a route whose Service is missing is told so, by name", () => {
  const snapshot = c.healthy();
  const conditions = [{ type: "ResolvedRefs", status: "False", reason: "BackendNotFound" }];
  const route = { spec: { rules: [{ backendRefs: [{ name: "mlfow" }] }] }, status: { parents: [{ conditions }] } };
  snapshot.cluster.httpRoutes = [c.object("team/mlflow", route)];
  expect(c.causesOf(snapshot)).toMatchObject([{ remedy: expect.stringMatching(/^Create the Service mlfow in team/) }]);
});
