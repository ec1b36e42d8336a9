import { eventually, execOk, reset, sshOk } from "../../../sandbox/api";
import {
  gatewayAccess,
  httpsGet,
  kubectl,
  LAYER_NAMES,
  stackOutput,
  verifyGateway,
  verifyLayer,
  verifyNodes,
} from "../../../sandbox/verify";
import { apply, get, names, onEach } from "../support/cluster";
import { editStack, expectEmptyPreview, failingUp, nodeIn, resourcesInState, start, up } from "../support/pulumi";
import { story } from "../support/story";

const step = story();
const GATEWAY_API = "gateway.networking.k8s.io/v1";
let root, undoSwitches;

step("a site of one machine runs every layer on its control plane", async () => {
  await reset();
  editStack((config) => {
    config.nodes = [{ ...nodeIn(config, "gpu2"), role: "control-plane" }];
    config.gpu.mode = "whole";
    config.cluster.allowDestroy = true;
  });
  await up();
  await Promise.all([verifyNodes(["gpu2"]), verifyGateway(), verifyLayer("GPU Operator")]);
  await expectEmptyPreview();
});

step(
  "a missing image is refused; waived, its layer shows its pod's events, and the next `up` finishes it",
  async () => {
    const undo = editStack((config) => (config.cluster.layerTimeoutSeconds = 45));
    editStack((config) => (config.gpu = { mode: "hami", hami: { values: { global: { imageTag: "missing" } } } }));
    expect((await failingUp()).messages).toMatch(/Nothing was changed[^]*\[mirror-image\][^]*hami:missing/);
    editStack((config) => config.checks.waive.push("mirror-image"));
    expect((await failingUp()).messages).toMatch(/waiting for HAMi[^]*events and log of hami-[^]*hami:missing/);
    undo();
    editStack((config) => (config.gpu.mode = "hami"));
    await up();
    await verifyLayer("HAMi");
  },
);

step("port 80 redirects, and a team's own domain and a secondary network can be added", async () => {
  const [device] = Object.values(await onEach("ip -o route show default | cut -d ' ' -f 5", ["gpu2"]));
  editStack((config) => {
    Object.assign(config.gateway, { listenerSets: true, owners: { "*.team.test": "demo" } });
    config.certManager = { ...config.certManager, domains: ["team.test"] };
    config.networkOperator = {
      secondaryNetworks: [{ name: "storage", interface: device, subnet: "203.0.113.0/24", nodes: ["gpu2"] }],
    };
  });
  await up();
  expect(await names("network-attachment-definitions", "--all-namespaces")).toEqual(["storage"]);
  await eventually("the redirect", 30, async () => {
    const head = await execOk([
      "curl",
      "--silent",
      "--include",
      "--resolve",
      "demo.apps.test:80:192.0.2.200",
      "http://demo.apps.test/",
    ]);
    expect(head).toMatch(/^HTTP\S+ 301[^]*location: https:\/\/demo\.apps\.test/i);
  });

  const metadata = { name: "team", namespace: "demo" };
  const listener = {
    name: "https",
    hostname: "wiki.team.test",
    port: 443,
    protocol: "HTTPS",
    tls: { mode: "Terminate", certificateRefs: [{ name: "team-tls" }] },
  };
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
      spec: {
        parentRefs: [{ kind: "ListenerSet", name: "team" }],
        rules: [{ backendRefs: [{ name: "web", port: 80 }] }],
      },
    },
  );
  const access = await gatewayAccess();
  expect(await eventually("the team's domain to answer", 90, () => httpsGet("wiki.team.test", access))).toContain(
    "Hello from pod",
  );
});

step("switching the layers off leaves no operands", async () => {
  root = await stackOutput("rootCaCertificate");
  undoSwitches = editStack((config) => {
    config.networkOperator = {};
    for (const layer of [
      "gpu",
      "networkOperator",
      "rdma",
      "certManager",
      "gateway",
      "loadBalancer",
      "l2",
      "cilium",
      "gatewayApi",
      "coreDns",
    ]) {
      config[layer] = { ...config[layer], enabled: false };
    }
  });
  expect((await failingUp()).messages).toMatch(/Nothing was changed[^]*use Cilium's network: .*demo\/web-/);
  editStack((config) => (config.cilium.removeWithRunningPods = true));
  await up();
  const OURS =
    /cilium|hubble|hami|nvidia|gpu-operator|node-feature|network-operator|multus|ipam|rdma|cert-manager|gpuplane(?!-settings)|wildcard|shared-gateway/;
  const kinds =
    "pods,deployments,daemonsets,services,runtimeclasses,mutatingwebhookconfigurations,validatingwebhookconfigurations,gateways,secrets";
  await eventually("the last pods to end", 60, async () => {
    expect((await names(kinds, "--all-namespaces")).filter((name) => OURS.test(name))).toEqual([]);
  });
  expect(await names("ciliumloadbalancerippools,clusterpolicies,nicclusterpolicies,clusterissuers")).toEqual([]);
  expect(Object.keys((await get("node/gpu2")).metadata.labels).filter((key) => /nvidia|^gpu$/.test(key))).toEqual([]);
  const files = await onEach("ls -d /etc/cni/net.d/* /etc/containerd/conf.d/* /usr/local/vgpu 2>/dev/null || true", [
    "gpu2",
  ]);
  expect(Object.values(files).join("")).toBe("");
  // What teams made stays.
  expect(await names("httproutes", "--namespace=demo")).toContain("web");
  await expectEmptyPreview();
});

step("switching them on again brings all back, under the same root", async () => {
  undoSwitches();
  await up();
  for (const layer of LAYER_NAMES) await verifyLayer(layer);
  await verifyGateway();
  expect(await stackOutput("rootCaCertificate")).toBe(root);
});

step("an API that is down is never a reason to reset", async () => {
  await sshOk("gpu2", "mv /etc/kubernetes/manifests/kube-apiserver.yaml /root/");
  await eventually("the API to stop", 90, () => expect(kubectl(["get", "--raw=/readyz"])).rejects.toThrow());
  expect((await failingUp()).messages).toMatch(/Nothing was changed[^]*cluster-api/);
  await sshOk("gpu2", "mv /root/kube-apiserver.yaml /etc/kubernetes/manifests/");
  await verifyNodes(["gpu2"]);
});

step("with `allowDestroy`, `pulumi destroy` resets the host and removes the VIP", async () => {
  expect((await start("destroy", "--yes", "--skip-preview").finished).ok).toBe(true);
  expect(await resourcesInState()).toEqual([]);
  expect(await sshOk("gpu2", "find /etc/kubernetes /var/lib/etcd -type f 2>/dev/null; ip -o address")).not.toMatch(
    /kubernetes|etcd|192\.0\.2\.100/,
  );
});
