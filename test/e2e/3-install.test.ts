import { execFile } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { appendFileSync } from "node:fs";
import { promisify } from "node:util";
import { eventually, exec, mirrorRequests, paths, reboot, sshOk, topology } from "../../sandbox/api";
import { kubectl, stackOutput, verifyEtcd, verifyNodes } from "../../sandbox/verify";
import { secondsWithoutApi } from "../../sandbox/verify/failover";
import { curl } from "../../sandbox/verify/gateway";
import { deletePod, disturbances, expectResolved, get, names, NODES, onEach, vipHolder } from "./support/cluster";
import {
  check,
  editStack,
  expectEmptyPreview,
  messagesOf,
  resourcesInState,
  start,
  TRANSCRIPT,
  up,
} from "./support/pulumi";
import { searchForSecrets, watchingProcesses } from "./support/secrets";
import { story } from "./support/story";

const step = story();

step("`npm run demo` ends with five nodes, three etcd members, every layer and an HTTPS answer", async () => {
  const demo = promisify(execFile)("npm", ["run", "--silent", "demo"], { cwd: paths.project, maxBuffer: 2 ** 28 });
  const { stdout } = await watchingProcesses(demo).catch((error) => {
    throw new Error(`${error.stdout.slice(-5000)}\n${error.stderr.slice(-2000)}`);
  });
  appendFileSync(TRANSCRIPT, stdout);
  expect(stdout.match(/^ +\w+ +Ready, v1/gm)).toHaveLength(5);
  expect(stdout.match(/voting and healthy/g)).toHaveLength(3);
  expect(stdout).toMatch(/HAMi +ready/);
  expect(stdout).toContain("Hello from pod web-");
  // This machine's disk may really be slow.
  expect(
    stdout.match(/^.*\bwarning\b.*\S.*$/gm)?.filter((line) => !/disk-latency|\d warning/.test(line)) ?? [],
  ).toEqual([]);
  expect(stdout).toContain("npm run sandbox -- exec bash");
});

step("the cluster is the one that the stack file describes", async () => {
  const nodes = Object.fromEntries((await get("nodes")).items.map((node) => [node.metadata.name, node]));
  for (const { name, address } of topology.nodes)
    expect(nodes[name].status.addresses).toContainEqual({ type: "InternalIP", address });
  expect(nodes.gpu1.status.allocatable["nvidia.com/gpu"]).toBe("80");
  expect(nodes.gpu2.status.allocatable["nvidia.com/gpu"]).toBe("32");
  expect(Number(nodes.gpu2.status.allocatable["rdma/roce_shared"].replace("k", ""))).toBeGreaterThan(0);
  expect(await names("daemonsets", "--namespace=kube-system")).not.toContain("kube-proxy");
  expect(await names("secrets", "--namespace=kube-system")).not.toContain("kubeadm-certs");
  expect(await stackOutput("apiEndpoint")).toBe("https://192.0.2.100:6443");
  expect(await stackOutput("hostsFileLines")).toContain("192.0.2.200 apps.test");
  const kubeconfigs = await onEach("grep -o '[a-z-]*admin.conf$' /etc/kubernetes/manifests/kube-vip.yaml | sort -u", [
    "cp1",
    "cp2",
    "cp3",
  ]);
  expect(Object.values(kubeconfigs)).toEqual(["admin.conf", "admin.conf", "admin.conf"]);
  expect((await mirrorRequests()).some(({ path }) => path.includes("/kube-apiserver/blobs/"))).toBe(true);
});

step("pods resolve the site's names and the cluster's, and hear at once of a name that does not exist", async () => {
  await expectResolved("mirror.test", "192.0.2.50");
  await expectResolved("kubernetes.default.svc.cluster.local", "10.96.0.1");
  const { stdout } = await exec(["kubectl", "exec", "resolver", "--", "nslookup", "-type=a", "nowhere.test."]);
  expect(stdout).toContain("NXDOMAIN");
  await deletePod("resolver");
});

const dryRun = (apiVersion, kind, spec) =>
  kubectl(
    ["create", "--dry-run=server", "--namespace=demo", "--filename=-"],
    JSON.stringify({ apiVersion, kind, metadata: { name: "trial" }, spec }),
  );

step("the site's CA signs the site's names and addresses, and no others", async () => {
  const issuerRef = { kind: "ClusterIssuer", name: "internal-ca" };
  const ask = (spec) =>
    dryRun("cert-manager.io/v1", "Certificate", { secretName: "trial", dnsNames: ["a.apps.test"], issuerRef, ...spec });
  await ask({ dnsNames: ["*.apps.test", "web.demo.svc"], ipAddresses: ["192.0.2.7"], commonName: "alice" });
  await ask({ dnsNames: ["bank.example"], issuerRef: { name: "internal-ca" } });
  await expect(ask({ dnsNames: ["bank.example"] })).rejects.toThrow(/bank\.example: .*certManager\.domains/);
  await expect(ask({ commonName: "bank.example" })).rejects.toThrow(/bank\.example: /);
  await expect(ask({ ipAddresses: ["203.0.113.1"] })).rejects.toThrow(/signs only addresses in/);
  await expect(ask({ isCA: true })).rejects.toThrow(/isCA: /);
});

step("a namespace routes only its own names, and port 80 redirects", async () => {
  const parent = { name: "shared-gateway", namespace: "gateway-system" };
  const ask = (kind, spec) => dryRun("gateway.networking.k8s.io/v1", kind, spec);
  await ask("HTTPRoute", { parentRefs: [parent], hostnames: ["a.demo.apps.test"] });
  await ask("HTTPRoute", { parentRefs: [parent] });
  const hostname = "other.apps.test";
  for (const [kind, spec] of [
    ["HTTPRoute", { parentRefs: [parent], hostnames: [hostname] }],
    ["GRPCRoute", { parentRefs: [parent], hostnames: [hostname] }],
    ["ListenerSet", { parentRef: parent, listeners: [{ name: "http", hostname, port: 80, protocol: "HTTP" }] }],
  ])
    await expect(ask(kind, spec)).rejects.toThrow(/other\.apps\.test: .*gateway\.owners/);
  expect(await curl("--include", `http://${topology.gateway.address}/`)).toMatch(/^HTTP\S+ 301/);
});

step("NVIDIA's runtime obeys no image, and Hubble's CA outlives the cluster", async () => {
  expect(await sshOk("gpu1", "cat /usr/local/nvidia/toolkit/.config/nvidia-container-runtime/config.toml")).toMatch(
    /^accept-nvidia-visible-devices-envvar-when-unprivileged = false$/m,
  );
  const { data } = await get("secret/hubble-server-certs", "--namespace=kube-system");
  const { validTo } = new X509Certificate(Buffer.from(data["ca.crt"], "base64"));
  expect(new Date(validTo).getFullYear() - new Date().getFullYear()).toBeGreaterThan(90);
});

step("Multus is started again once its token is a month old, and not before", async () => {
  const multus = async () => (await sshOk("gpu1", "crictl ps --quiet --name kube-multus")).trim();
  const atAge = (days) =>
    sshOk(
      "gpu1",
      `mkdir -p /etc/cni/net.d/multus.d && touch --date '-${days} days' /etc/cni/net.d/multus.d/multus.kubeconfig
       systemctl is-active gpuplane-multus-token.timer && systemctl start gpuplane-multus-token && rm -r /etc/cni/net.d/multus.d`,
    );
  const first = await multus();
  await atAge(29);
  expect(await multus()).toBe(first);
  await atAge(32);
  await eventually("a new Multus", 60, async () => expect(["", first]).not.toContain(await multus()));
});

step("no secret is in the state, the output, a process list or a host's logs", async () => {
  const { found, sought, commandLines, logs } = await searchForSecrets();
  expect(sought).toEqual(
    expect.arrayContaining([
      "the administrator's key",
      "root-ca-key",
      "the token of gpu1-ticket",
      // cp2's ticket has the same one.
      "the certificate key of cp3-ticket",
      "the key that encrypts Secrets",
    ]),
  );
  expect(commandLines.some((line) => line.startsWith("kubeadm join"))).toBe(true);
  expect(logs.cp2).toContain("running kubeadm join");
  expect(logs.cp1.includes('"apiVersion":"audit.k8s.io/v1"')).toBe(true);
  expect(found).toEqual([]);
});

step("a second `up` changes nothing, though the nodes are reordered and a version is spelt without its v", async () => {
  editStack((config) => {
    config.nodes.reverse();
    config.versions.kubernetes = config.versions.kubernetes.slice(1);
  });
  const before = await disturbances();
  const { changes, output } = await up();
  expect(changes).toEqual([]);
  expect(output).toMatch(/Resources:\n +\d+ unchanged/);
  expect(await disturbances()).toEqual(before);
  expect((await check()).findings.filter(({ severity }) => severity === "refuse")).toEqual([]);
});

step("replacing the step that let a control plane in does not take it out again", async () => {
  const before = await verifyEtcd();
  const { urn } = (await resourcesInState()).find((resource) => resource.urn.endsWith("::cp2-ticket"));
  const { ok, changes } = await start("up", "--yes", "--skip-preview", "--replace", urn).finished;
  expect([ok, changes]).toEqual([true, expect.arrayContaining(["replace cp2-ticket"])]);
  expect(await verifyEtcd()).toEqual(before);
});

step("an offline preview of the live stack invents no change", async () => {
  const offline = await exec(["pulumi", "preview", "--expect-no-changes"], { env: { GPUPLANE_OFFLINE: "1" } });
  expect(offline.stdout).toMatch(/no host and no mirror was asked[^]*Resources:\n +\d+ unchanged/);
  expect(offline.status).toBe(0);
});

step("`pulumi destroy` deletes nothing, even without its preview", async () => {
  const before = (await resourcesInState()).length;
  const { ok, output } = await start("destroy", "--yes", "--skip-preview").finished;
  expect(messagesOf(output)).toMatch(/guard[^]*protected/);
  expect(ok).toBe(false);
  expect(await resourcesInState()).toHaveLength(before);
});

step("with the holder of the VIP powered off, the API answers again within 15 s", async () => {
  const holder = await vipHolder();
  const seconds = await secondsWithoutApi(holder);
  appendFileSync(2, `  the API took a write ${seconds.toFixed(1)} s after ${holder} lost power\n`);
  expect(seconds).toBeLessThan(15);
  expect(await vipHolder()).not.toBe(holder);

  await reboot(holder);
  await eventually("etcd to have all its members", 120, () => verifyEtcd());
  await verifyNodes(NODES);
  await expectEmptyPreview();
});
