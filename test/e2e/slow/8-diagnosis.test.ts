import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { extract } from "tar";
import { parse, stringify } from "yaml";
import { eventually, exec, execOk, paths, spawn, sshOk, topology } from "../../../sandbox/api";
import { kubectl } from "../../../sandbox/verify";
import { authority } from "../../support/authorities";
import { apply, get, names, NODES, pod, runPod, vipHolder } from "../support/cluster";
import { ensureCluster, nodeIn } from "../support/pulumi";
import { story } from "../support/story";

const PLANES = ["cp1", "cp2", "cp3"];
const NEEDS_GPU = ["nvidia-smi", "cuda", "gpu-isolation", "hami-sharing", "hami-memory-limit"];
const MANIFESTS = "/etc/kubernetes/manifests";

const folder = fs.mkdtempSync(join(tmpdir(), "gpuplane-diagnosis-"));
const planted = Object.fromEntries(
  ["secret", "env", "argument", "podLog", "configMap", "hostLog", "mirror"].map((name) => [
    name,
    randomBytes(12).toString("hex"),
  ]),
);
const repairs: (() => Promise<unknown>)[] = [];
const step = story();

const command = (...args) => ["gpuplane", ...args, "--stack", "sandbox"];
const leftovers = () => names("namespaces,priorityclasses", "--selector=gpuplane.io/verify");

async function json(args, env?) {
  const { status, stdout, stderr } = await exec([...(env ? ["env", env] : []), ...command(...args, "--json")]);
  if (!stdout) throw new Error(stderr);
  return { status, ...JSON.parse(stdout) };
}

/** By `id` or `id:node`, as `STATUS DETAIL CAUSE`. */
const lines = ({ results }) =>
  Object.fromEntries(
    results.map((r) => [r.node ? `${r.id}:${r.node}` : r.id, `${r.status} ${r.detail} <- ${r.cause ?? r.remedy}`]),
  );

async function breakHost(node, damage, repair) {
  repairs.push(() => sshOk(node, repair));
  await sshOk(node, damage);
}

async function breakObject(target, damage, repair) {
  const patch = (change) => kubectl(["patch", ...target, "--type=merge", "--patch", JSON.stringify(change)]);
  repairs.push(() => patch(repair));
  await patch(damage);
}

async function stopStaticPod(node, name) {
  await breakHost(node, `mv ${MANIFESTS}/${name}.yaml /root/`, `mv /root/${name}.yaml ${MANIFESTS}/`);
  await eventually(`${name} to stop`, 60, () => sshOk(node, `[ -z "$(crictl ps --quiet --name '^${name}$')" ]`));
}

async function repairAll() {
  for (const repair of repairs.splice(0).reverse()) await repair();
}

async function expectWhole() {
  await eventually("the cluster to be whole", 240, async () => {
    expect((await json(["status"])).causes.filter(({ warning }) => !warning)).toEqual([]);
  });
}

async function bundle(name, stack = ["--stack", "sandbox"]) {
  const [file, into] = [join(folder, `${name}.tar.gz`), fs.mkdtempSync(join(folder, name))];
  await execOk(["gpuplane", "support-bundle", ...stack, "--out", file]);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  extract({ file, cwd: into, strip: 1, sync: true });
  const found = fs
    .readdirSync(into, { recursive: true, encoding: "utf8" })
    .filter((path) => fs.statSync(join(into, path)).isFile());
  return Object.fromEntries(found.map((path) => [path, fs.readFileSync(join(into, path), "utf8")]));
}

/** What the test planted, and a line from the middle of each real key. */
async function expectNoSecretIn(files) {
  const real = await sshOk(
    "cp1",
    `cd /etc/kubernetes
     for key in pki/*.key pki/etcd/*.key; do sed -n 3p "$key"; done
     sed -n 's/.*client-key-data: //p' *.conf | cut -c 100-160
     sed -n 's/.*secret: //p' pki/encryption.yaml | tr -d '"'`,
  );
  const secrets = [
    ...Object.values(planted).flatMap((value) => [value, Buffer.from(value).toString("base64")]),
    ...real.trim().split("\n"),
    fs.readFileSync(paths.sshPrivateKey, "utf8").split("\n")[4],
  ];
  expect(secrets.length).toBeGreaterThan(28);
  expect(Object.keys(files).filter((path) => secrets.some((secret) => files[path].includes(secret)))).toEqual([]);
}

beforeAll(ensureCluster);

afterAll(async () => {
  await repairAll();
  fs.rmSync(folder, { recursive: true });
});

step("kubeconfig adds a context that works, and keeps the user's own", async () => {
  const file = join(folder, "kubeconfig");
  const config = (...args) => execOk(["kubectl", "--kubeconfig", file, ...args]);
  await config("config", "set-context", "mine", "--cluster=elsewhere");
  await config("config", "use-context", "mine");
  await execOk(command("kubeconfig", "--out", file));
  expect(await config("config", "current-context")).toBe("mine\n");
  expect((await config("--context=sandbox", "get", "nodes", "--output=name")).trim().split("\n")).toHaveLength(
    NODES.length,
  );
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
});

step("verify passes, moves the VIP on request, skips only what needs a GPU, and leaves nothing", async () => {
  await expectWhole();
  const [holder, report] = [await vipHolder(), join(folder, "junit.xml")];
  const { status, results } = await json(["verify", "--failover", "--junit", report]);
  expect(results.filter((r) => !NEEDS_GPU.includes(r.id) && r.status !== "passed")).toEqual([]);
  expect(results.filter((r) => NEEDS_GPU.includes(r.id))).toEqual(
    Array(NEEDS_GPU.length * 2).fill(
      expect.objectContaining({ status: "skipped", waived: true, detail: expect.stringContaining("/dev/nvidiactl") }),
    ),
  );
  expect(status).toBe(0);
  expect(fs.readFileSync(report, "utf8")).toContain('tests="26" failures="0" errors="0" skipped="10"');
  expect(await vipHolder()).not.toBe(holder);
  expect(await leftovers()).toEqual([]);
});

step("a Secret is unreadable in etcd's raw data, where a ConfigMap is not", async () => {
  const metadata = { name: "planted", namespace: "default" };
  await apply(
    { apiVersion: "v1", kind: "Secret", metadata, stringData: { word: planted.secret } },
    { apiVersion: "v1", kind: "ConfigMap", metadata, data: { word: planted.configMap } },
  );
  const filesWith = (text) => sshOk("cp1", `grep -rlaF ${text} /var/lib/etcd || true`);
  await eventually("the ConfigMap to reach the disk", 20, async () =>
    expect(await filesWith(planted.configMap)).toContain("/wal/"),
  );
  expect(await filesWith("/registry/secrets/default/planted")).toContain("/wal/");
  expect(await filesWith(planted.secret)).toBe("");
  expect(await filesWith(Buffer.from(planted.secret).toString("base64"))).toBe("");
});

step("status counts a user's slice, and a support bundle holds none of that user's or the hosts' secrets", async () => {
  await runPod(
    pod(
      "planted",
      { nodeSelector: { "kubernetes.io/hostname": "gpu1" } },
      {
        command: ["sh", "-c", `echo ${planted.podLog}; sleep 3600`, planted.argument],
        env: [{ name: "DSN", value: planted.env }],
        resources: { limits: { "nvidia.com/gpu": 1 } },
      },
    ),
  );
  const registry = "/etc/containerd/certs.d/planted.test";
  await breakHost(
    "cp1",
    `mkdir ${registry} && printf 'server = "https://mirror.test"\\n[header]\\nx-key = "%s"\\n' ${planted.mirror} >${registry}/hosts.toml
     { echo "planted password=${planted.hostLog}"; cat /etc/kubernetes/{admin.conf,pki/sa.key,pki/encryption.yaml}; } >/var/log/gpuplane/planted.log`,
    `rm -r ${registry} /var/log/gpuplane/planted.log`,
  );
  const files = await bundle("whole");
  await expectNoSecretIn(files);
  expect(files["status.txt"]).toMatch(/gpu1 .* 8 cards, [1-9] of 80 slices in use/);
  expect(files["cluster/pods.yaml"]).toContain("name: DSN");
  expect(files["hosts/cp1/gpuplane.log"]).toContain("planted password=[removed]");
  expect(files["hosts/cp1/settings.txt"]).toContain("planted.test");
  for (const node of NODES) expect(files[`hosts/${node}/kubelet.log`]).toContain("kubelet");
  await kubectl(["delete", "pod,secret,configmap", "planted"]);
  await repairAll();
});

step("a Gateway whose certificate chains to another root fails", async () => {
  const { certificate } = await authority("another root");
  const found = lines(
    await json(
      ["verify", "--only=gateway-host,gateway-path", "--timeout=15"],
      `GPUPLANE_ROOT_CA_CERTIFICATE=${certificate}`,
    ),
  );
  const untrusted = expect.stringMatching(/^failed the certificate of .* is not trusted under our root/);
  expect(found).toEqual({ "gateway-host": untrusted, "gateway-path": untrusted });
});

step("verify cleans up after Ctrl-C, and leaves a killed run's namespace to the next", async () => {
  // Without a pool, the run waits.
  await breakObject(["ciliumloadbalancerippool/lan-pool"], { spec: { disabled: true } }, { spec: { disabled: false } });
  const interrupt = async (signal) => {
    const running = spawn(command("verify", "--only=load-balancer"));
    await eventually("its namespace", 90, async () => expect(await leftovers()).toHaveLength(2));
    running.kill(signal);
    return running.result;
  };
  expect(await interrupt("SIGINT")).toMatchObject({
    status: 130,
    stdout: expect.stringMatching(/SKIPPED .* interrupted/),
  });
  expect(await leftovers()).toEqual([]);
  await interrupt("SIGKILL");
  expect(await leftovers()).toHaveLength(2);
});

step("with six things broken in the cluster, each check fails with its own cause", async () => {
  const coreDns = ["configmap/coredns", "--namespace=kube-system"];
  const restartDns = async () => {
    await kubectl(["delete", "pods", "--namespace=kube-system", "--selector=k8s-app=kube-dns", "--wait=false"]);
    await kubectl(["rollout", "status", "--namespace=kube-system", "deployment/coredns", "--timeout=120s"]);
  };
  const Corefile =
    "example.com:53 {\n erratic {\n drop 1\n }\n}\n.:53 {\n health\n ready\n kubernetes wrong.local .\n}\n";
  repairs.push(restartDns);
  await breakObject(coreDns, { data: { Corefile } }, { data: (await get(...coreDns)).data });
  await restartDns();

  const { apiVersion, kind, spec } = await get("ciliuml2announcementpolicy/lan-announcements");
  repairs.push(() => apply({ apiVersion, kind, spec, metadata: { name: "lan-announcements" } }));
  await kubectl(["delete", "ciliuml2announcementpolicy/lan-announcements"]);
  await breakObject(["node/gpu1"], { metadata: { labels: { gpu: null } } }, { metadata: { labels: { gpu: "on" } } });
  const selecting = (nodeSelector) => ({ spec: { template: { spec: { nodeSelector } } } });
  await breakObject(
    ["daemonset/rdma-plugin-gpu2", "--namespace=rdma-system"],
    selecting({ nowhere: "true" }),
    selecting(null),
  );
  // Only what comes from other nodes, so that kubelet's probes still pass.
  const rule = `iif eth0 from 10.244.0.0/16 to ${(await get("node/gpu2")).spec.podCIDR} blackhole`;
  await breakHost("gpu2", `ip rule add ${rule}`, `ip rule del ${rule}`);
  await eventually("the devices to go", 60, async () => {
    const offers = (await get("nodes", "gpu1", "gpu2")).items.map(({ status }) => status.allocatable);
    expect([offers[0]["nvidia.com/gpu"], offers[1]["rdma/roce_shared"]]).toEqual(["0", "0"]);
  });
  // A client that remembers the last announcer's hardware address is still served by it.
  await eventually("the Gateway's address to fall silent", 60, () =>
    Promise.all(NODES.map((node) => sshOk(node, `[ -z "$(ip route show table local ${topology.gateway.address})" ]`))),
  );
  await execOk(["ip", "neighbour", "flush", "to", topology.gateway.address]);

  const run = await json(["verify", "--timeout=15"]);
  const failing = (pattern) => expect.stringMatching(new RegExp(`^failed ${pattern}`));
  expect(lines(run)).toMatchObject({
    nodes: expect.stringMatching(/^passed/),
    layers: failing("failing: coreDns, loadBalancer, l2, gpu, hami, rdma <- CoreDNS's Corefile is not the stack's"),
    "pod-network": failing("8 of 20 paths fail, all to or from gpu2;.* <- Look for a firewall .* on gpu2,"),
    "dns-service": failing(".*does not resolve.* <- CoreDNS's Corefile is not the stack's"),
    "dns-mirror": failing(".*does not resolve.* <- .*lacks mirror.test"),
    "dns-outside": failing(".*gets no answer.* <- CoreDNS's Corefile is not the stack's"),
    "load-balancer": failing(".*no address.* <- The address pool lan-pool is disabled"),
    "gateway-host": failing(".*does not answer.* <- The L2 announcement policy does not exist"),
    "gateway-path": failing(".*does not answer.* <- The L2 announcement policy does not exist"),
    "gpu-pod:gpu1": failing(".* <- gpu1: .*lacks the label gpu=on"),
    "gpu-pod:gpu2": expect.stringMatching(/^passed/),
    "rdma:gpu2": failing(".* <- gpu2: No RDMA device plugin"),
  });
  expect(run.status).toBe(1);
  expect(await leftovers()).toEqual([]);
  await repairAll();
});

step("a failover that nobody takes up fails, and kube-vip comes back", async () => {
  const holder = await vipHolder();
  const task = (verb) => `ctr --namespace k8s.io task ${verb} "$(crictl ps --quiet --name '^kube-vip$')"`;
  for (const node of PLANES.filter((each) => each !== holder)) await breakHost(node, task("pause"), task("resume"));
  const found = lines(await json(["verify", "--only=vip-failover", "--timeout=6"]));
  expect(found["vip-failover"]).toMatch(/^failed the VIP did not move: no other control plane took the lease/);
  await repairAll();
  expect(await vipHolder()).toBe(holder);
});

step("with a kubelet, an etcd and a kube-vip stopped, verify names each, and refuses to fail over", async () => {
  const holder = await vipHolder();
  const [first, second] = PLANES.filter((each) => each !== holder);
  await Promise.all([
    stopStaticPod(first, "etcd"),
    stopStaticPod(second, "kube-vip"),
    breakHost("gpu1", "systemctl stop kubelet", "systemctl start kubelet"),
  ]);
  expect(lines(await json(["verify", "--only=nodes,etcd,vip-lease,vip-failover"]))).toEqual({
    nodes: expect.stringMatching(/^failed .* <- gpu1: kubelet is inactive/),
    etcd: expect.stringMatching(`^failed no healthy member on ${first} <- ${first}: .*etcd.yaml is missing`),
    "vip-lease": expect.stringMatching(`^failed .* <- ${second}: .*kube-vip.yaml is missing`),
    "vip-failover": expect.stringMatching(/^skipped it is not safe now/),
  });
  await sshOk("gpu1", "systemctl start kubelet");
  await stopStaticPod(second, "etcd");
});

step("with the API down and a host out of reach, status names etcd first, and a bundle has the rest", async () => {
  const elsewhere = join(folder, "Pulumi.sandbox.yaml");
  // Nothing listens on this port of gpu2's.
  const stack = parse(fs.readFileSync(paths.stackFile, "utf8"));
  Object.assign(nodeIn({ nodes: stack.config["gpuplane:nodes"] }, "gpu2"), { ssh: { port: 2222 } });
  fs.writeFileSync(elsewhere, stringify(stack, { lineWidth: 0, version: "1.1" }));

  const { status, causes } = await json(["status"]);
  expect(causes[0]).toMatchObject({
    subject: "etcd",
    found: expect.stringContaining("etcd.yaml is missing"),
    consequences: expect.arrayContaining([
      expect.stringContaining("no quorum"),
      expect.stringContaining("No API server answers"),
    ]),
  });
  expect(causes.filter(({ warning }) => !warning).map(({ subject }) => subject)).toEqual(["etcd", "kube-vip"]);
  expect(status).toBe(1);

  const files = await bundle("down", ["--file", elsewhere]);
  await expectNoSecretIn(files);
  expect(files["not-collected.txt"]).toMatch(/^cluster: no API server answers.\nhosts\/gpu2: .*2222/);
  for (const node of PLANES) expect(files[`hosts/${node}/pods.log`]).toContain("kube-system_kube-apiserver-");
  await repairAll();
  await expectWhole();
});
