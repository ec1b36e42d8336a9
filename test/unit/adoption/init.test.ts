import { described } from "./runbook";

const withRelease = (name, values) => ({
  cluster: ({ releases }) => ({
    releases: releases.map((each) => (each.name === name ? { ...each, values: values(each.values) } : each)),
  }),
});

test("the stack file describes the runbook's cluster", async () => {
  const { config, unmanaged } = await described();
  expect(unmanaged).toEqual([]);
  expect(config).toMatchObject({
    cluster: { adopt: true, apiAddress: "192.0.2.100", apiName: "k8s-api", apiLeaseSeconds: 15 },
    network: { subnet: "192.0.2.0/24" },
    mirror: { url: "https://mirror.test", address: "192.0.2.50", style: "repository" },
    loadBalancer: { start: "192.0.2.201", stop: "192.0.2.239" },
    gateway: { address: "192.0.2.200", domain: "apps.test", httpRedirect: false, hostnames: ["demo.apps.test"] },
    gpu: { mode: "hami" },
  });
  expect(config.nodes.at(-1)).toEqual({
    name: "gpu1",
    address: "192.0.2.2",
    role: "worker",
    gpu: { model: "h200", splitCount: 6 },
    labels: { rack: "r7" },
  });
  expect(config.network.extraHosts).toEqual({ "nas.test": "192.0.2.60" });
});

test("only what the builder chose is written as an override", async () => {
  const { config } = await described();
  const { apiServerArgs, controllerManagerArgs, schedulerArgs, kubelet } = config.cluster;
  expect([apiServerArgs, controllerManagerArgs, schedulerArgs, kubelet, config.containerd]).toEqual([
    { "event-ttl": "3h" },
    { "bind-address": "0.0.0.0" },
    undefined,
    { maxPods: 150 },
    undefined,
  ]);
  expect(config.cilium.values).toMatchObject({ k8sClientRateLimit: { qps: 30, burst: 60 } });
  expect(config.cilium.values).not.toHaveProperty("routingMode");
});

test("a value that a stack file may not have is left out and listed", async () => {
  const { config, leftOut } = await described();
  expect(leftOut).toContainEqual(expect.stringMatching(/^gpu.hami.values.devicePlugin.deviceListStrategy: /));
  expect(config.gpu.hami.values).toEqual({ scheduler: { admissionWebhook: { failurePolicy: "Fail" } } });
});

test("a Cilium that tunnels by the chart's default goes on tunnelling", async () => {
  const { config } = await described(
    withRelease("cilium", (values) => ({ ...values, routingMode: undefined, autoDirectNodeRoutes: undefined })),
  );
  expect(config.cilium.values).toMatchObject({ routingMode: null, autoDirectNodeRoutes: null });
});

test("releases and pools that no key describes are listed", async () => {
  const pool = {
    kind: "CiliumLoadBalancerIPPool",
    metadata: { name: "dmz" },
    spec: { blocks: [{ cidr: "192.0.2.240/30" }] },
  };
  const { unmanaged } = await described({
    cluster: ({ releases, objects }) => ({
      releases: [...releases, { name: "mlflow", namespace: "mlops", chart: "mlflow" }],
      objects: [...objects, pool],
    }),
  });
  expect(unmanaged).toEqual(["the Helm release mlops/mlflow", "the CiliumLoadBalancerIPPool dmz"]);
});

test("a version that gpuplane does not support is named, and not replaced by one that it does", async () => {
  await expect(described({ host: { versions: { kubernetes: "v1.29.3" } } })).rejects.toThrow(
    /Nothing was written[^]*versions.kubernetes/,
  );
});

test("no secret among the values is written, while a Secret's name is", async () => {
  const more = {
    tls: { ca: { key: "s3cret" } },
    extraEnv: [{ name: "API_TOKEN", value: "s3cret" }],
    cloud: { credentials: { id: "s3cret" }, secretName: "cloud" },
    sentryDsn: "s3cret",
    backend: "postgres://app:s3cret@db/app",
    users: [{ password: "s3cret" }],
    extraArgs: ["--api-token=s3cret"],
    imagePullSecrets: [{ name: "pull" }],
  };
  const { config, leftOut } = await described(withRelease("cilium", (values) => ({ ...values, ...more })));
  expect(JSON.stringify([config, leftOut])).not.toContain("s3cret");
  expect(leftOut.filter((line) => line.includes("looks like a secret"))).toHaveLength(7);
  expect(config.cilium.values.cloud).toEqual({ secretName: "cloud" });
  expect(config.cilium.values.imagePullSecrets).toEqual([{ name: "pull" }]);
});
