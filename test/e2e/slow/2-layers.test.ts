import { eventually, execOk, reset } from "../../../sandbox/api";
import { gatewayAccess, httpsGet, kubectl, LAYER_NAMES, stackOutput, verifyGateway, verifyLayer } from "../../../sandbox/verify";
import { apply, get, names, onEach } from "../support/cluster";
import { editStack, ensureCluster, expectEmptyPreview, up } from "../support/pulumi";
import { story } from "../support/story";

const step = story();
const GATEWAY_API = "gateway.networking.k8s.io/v1";
let root;

beforeAll(async () => {
  if (process.env.E2E_KEEP !== "1") await reset();
  await ensureCluster();
  await verifyGateway();
});

step("the redirect, a team's own domain and a secondary network can be added", async () => {
  const [device] = Object.values(await onEach("ip -o route show default | cut -d ' ' -f 5", ["gpu2"]));
  editStack((config) => {
    Object.assign(config.gateway, { httpRedirect: true, listenerSets: true });
    config.networkOperator = { secondaryNetworks: [{ name: "storage", interface: device, subnet: "203.0.113.0/24", nodes: ["gpu2"] }] };
  });
  await up();
  expect(await names("network-attachment-definitions", "--all-namespaces")).toEqual(["storage"]);
  await eventually("the redirect", 30, async () => {
    const head = await execOk(["curl", "--silent", "--include", "--resolve", "demo.apps.test:80:192.0.2.200", "http://demo.apps.test/"]);
    expect(head).toMatch(/^HTTP\S+ 301[^]*location: https:\/\/demo\.apps\.test/i);
  });

  const metadata = { name: "team", namespace: "demo" };
  const listener = { name: "https", hostname: "wiki.team.test", port: 443, protocol: "HTTPS", tls: { mode: "Terminate", certificateRefs: [{ name: "team-tls" }] } };
  await apply(
    {
      apiVersion: GATEWAY_API,
      kind: "ListenerSet",
      metadata: { ...metadata, annotations: { "cert-manager.io/cluster-issuer": "internal-ca" } },
      spec: { parentRef: { name: "shared-gateway", namespace: "gateway-system" }, listeners: [listener] },
    },
    {
      apiVersion: GATEWAY_API,
      kind: "HTTPRoute",
      metadata,
      spec: { parentRefs: [{ kind: "ListenerSet", name: "team" }], rules: [{ backendRefs: [{ name: "web", port: 80 }] }] },
    },
  );
  const access = await gatewayAccess();
  expect(await eventually("the team's domain to answer", 90, () => httpsGet("wiki.team.test", access))).toContain("Hello from pod");
});

step("switching the layers off leaves no operands", async () => {
  root = await stackOutput("rootCaCertificate");
  await ensureCluster();
  editStack((config) => {
    for (const layer of ["gpu", "networkOperator", "rdma", "certManager", "gateway", "loadBalancer", "l2", "cilium", "gatewayApi", "coreDns"]) {
      config[layer] = { ...config[layer], enabled: false };
    }
  });
  await up();
  const OURS = /cilium|hubble|hami|nvidia|gpu-operator|node-feature|network-operator|multus|ipam|rdma|cert-manager|gpuplane|wildcard|shared-gateway/;
  const kinds = "pods,deployments,daemonsets,services,runtimeclasses,mutatingwebhookconfigurations,validatingwebhookconfigurations,gateways,secrets";
  await eventually("the last pods to end", 60, async () => {
    expect((await names(kinds, "--all-namespaces")).filter((name) => OURS.test(name))).toEqual([]);
  });
  expect(await names("ciliumloadbalancerippools,clusterpolicies,nicclusterpolicies,clusterissuers")).toEqual([]);
  expect(Object.keys((await get("node/gpu2")).metadata.labels).filter((key) => /nvidia|^gpu$/.test(key))).toEqual([]);
  const files = await onEach("ls -d /etc/cni/net.d/* /etc/containerd/conf.d/* /usr/local/vgpu 2>/dev/null || true");
  expect(Object.values(files).join("")).toBe("");
  // What teams made stays.
  expect(await names("httproutes", "--namespace=demo")).toContain("web");
  await expectEmptyPreview();
});

step("switching them on again brings all back, under the same root", async () => {
  await ensureCluster();
  await up();
  for (const layer of LAYER_NAMES) await verifyLayer(layer);
  await verifyGateway();
  expect(await stackOutput("rootCaCertificate")).toBe(root);
  await kubectl(["delete", "listenerset,httproute", "team", "--namespace=demo"]);
});
