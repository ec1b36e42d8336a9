import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  eventually,
  execOk,
  olderKubernetes,
  olderKubeVip,
  olderRunc,
  paths,
  poweroff,
  reinstall,
  reset,
  restoreStackFile,
  sshOk,
} from "../../../sandbox/api";
import { kubectl, stackOutput, verifyEtcd, verifyGateway, verifyLayer, verifyNodes } from "../../../sandbox/verify";
import { apply, get, NODES, onEach, pod, vipHolder } from "../support/cluster";
import {
  editStack,
  expectEmptyPreview,
  failingUp,
  messagesOf,
  nodeIn,
  preview,
  resourcesInState,
  setSecret,
  start,
  up,
} from "../support/pulumi";
import { story } from "../support/story";
import { containers, fingerprint, refused } from "../support/unchanged";
import { whileWriting } from "../support/writer";

const step = story();
const PLANES = ["cp1", "cp2", "cp3"];
const NEWER = JSON.parse(readFileSync(paths.installation, "utf8")).versions;
const toNewer = (config) => (config.versions = { ...NEWER });

function deployment(name, node, container = {}) {
  const { spec } = pod(name, { nodeSelector: { "kubernetes.io/hostname": node } }, container);
  const template = { metadata: { labels: { app: name } }, spec };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: { selector: { matchLabels: { app: name } }, template },
  };
}

const podsOf = async (app) => (await get("pods", `--selector=app=${app}`)).items.map(({ metadata }) => metadata.uid);
const kubelets = async () => Object.fromEntries((await verifyNodes()).map(({ name, version }) => [name, version]));
const corefile = async () => (await get("configmap/coredns", "--namespace=kube-system")).data.Corefile;
const apiServers = (nodes = PLANES) => onEach("crictl ps --quiet --name '^kube-apiserver$'", nodes);

const readiness = async (node) =>
  (await get(`node/${node}`)).status.conditions.find(({ type }) => type === "Ready").status;

/** When each control plane's step began and ended, the earliest first. It writes the kubeadm file first, and its record last. */
async function turns() {
  const times = await onEach(
    "stat --format %.3Y /etc/gpuplane/kubeadm-init.yaml /var/lib/gpuplane/records/control-plane",
    PLANES,
  );
  return PLANES.map((node) => [node, ...times[node].split("\n").map(Number)]).sort((a, b) => a[1] - b[1]);
}

function expectInTurn(spans) {
  for (const [index, [, began]] of spans.slice(1).entries()) expect(began).toBeGreaterThan(spans[index][2]);
}

step("a cluster is installed one minor version back, with a GPU job and a pod under a budget", async () => {
  if (!olderKubernetes)
    throw new Error("This test needs the sandbox's default Kubernetes, which has a previous minor.");
  await reset();
  editStack((config) =>
    Object.assign(config.versions, { kubernetes: olderKubernetes, runc: olderRunc.version, kubeVip: olderKubeVip }),
  );
  await up();
  await apply(
    deployment("training", "gpu1", { resources: { limits: { "nvidia.com/gpu": 1 } } }),
    deployment("guarded", "gpu2"),
    {
      apiVersion: "policy/v1",
      kind: "PodDisruptionBudget",
      metadata: { name: "guarded" },
      spec: { minAvailable: 1, selector: { matchLabels: { app: "guarded" } } },
    },
  );
  await kubectl(["wait", "--for=condition=Available", "--timeout=120s", "deployment/training", "deployment/guarded"]);
});

step("a downgrade, a deleted entry and a living node marked lost are refused", async () => {
  const messages = await refused((config) => {
    Object.assign(config.versions, { kubernetes: "v1.33.1", kubeVip: "v1.2.0" });
    config.nodes = config.nodes.filter(({ name }) => name !== "gpu2");
    nodeIn(config, "cp3").state = "lost";
  });
  expect(messages).toMatch(/\[cluster-version\]: versions.kubernetes is v1.33.1, but the control plane runs v1.33.4/);
  expect(messages).toMatch(/\[program-downgrade\] on cp1, cp2: versions.kubeVip is v1.2.0/);
  expect(messages).toMatch(/\[cluster-unlisted\]: the cluster has the Node gpu2[^]*`state: absent`/);
  expect(messages).toMatch(/\[cluster-lost\] on cp3: .*its Node is Ready and its etcd member is healthy/);
});

step("a skipped minor, a new pod range, a new role and an unsupported combination are refused", async () => {
  const messages = await refused((config) => {
    config.versions.kubernetes = "v1.35.0";
    config.cluster.podCidr = "10.200.0.0/16";
    nodeIn(config, "cp3").role = "worker";
    nodeIn(config, "gpu2").role = "control-plane";
  });
  expect(messages).toMatch(/skips a minor version[^]*a version of 1.34 first/);
  expect(messages).toMatch(/cluster.podCidr is 10.200.0.0\/16[^]*Only a new cluster/);
  expect(messages).toMatch(/on cp3: nodes\[\].role is worker[^]*`state: absent`/);
  expect(await refused((config) => (toNewer(config).containerd = "2.1.0"))).toMatch(/Kubernetes 1.34 needs containerd/);
});

step("a member's new address is refused", async () => {
  await sshOk("gpu2", "ip address add 192.0.2.4/24 dev eth0");
  const messages = await refused((config) => (nodeIn(config, "gpu2").address = "192.0.2.4"));
  await sshOk("gpu2", "ip address del 192.0.2.4/24 dev eth0");
  expect(messages).toMatch(/on gpu2: nodes\[\].address is 192.0.2.4[^]*`state: absent`/);
});

step("with an etcd member down, an upgrade and a removal are refused; so is draining the GPU job", async () => {
  const down = (await vipHolder()) === "cp3" ? "cp2" : "cp3";
  await sshOk(down, "mv /etc/kubernetes/manifests/etcd.yaml /root/");
  await eventually("etcd to stop", 90, async () =>
    expect(await sshOk(down, "crictl pods --quiet --name ^etcd-")).toBe(""),
  );
  const messages = await refused((config) => {
    toNewer(config);
    nodeIn(config, down === "cp3" ? "cp2" : "cp3").state = "absent";
  });
  await sshOk(down, "mv /root/etcd.yaml /etc/kubernetes/manifests/");
  expect(messages).toMatch(/\[cluster-etcd\]: this run upgrades the cluster, but etcd is not healthy at 192.0.2.1[12]/);
  expect(messages).toMatch(
    /\[cluster-etcd\] on cp[23]: of the 2 etcd members that would remain[^]*would cost the quorum/,
  );
  expect(messages).toMatch(/\[cluster-upgrade\] on cp[23]: this run would both upgrade/);
  expect(messages).toMatch(/\[cluster-drain\] on gpu1: .*hold GPUs: default\/training-/);
  await verifyEtcd();
  await eventually("its API server to be ready again", 180, () =>
    sshOk(down, "curl --fail --silent --insecure https://127.0.0.1:6443/readyz"),
  );
});

step("`pulumi destroy --skip-preview` is refused", async () => {
  const before = await fingerprint();
  const { ok, output } = await start("destroy", "--yes", "--skip-preview").finished;
  expect([ok, messagesOf(output)]).toEqual([false, expect.stringMatching(/guard[^]*protected/)]);
  expect(await fingerprint()).toEqual(before);
});

step("a minor upgrade stops at a disruption budget, resumes, and leaves the held GPU node alone", async () => {
  const [ours, job] = await Promise.all([corefile(), podsOf("training")]);
  editStack((config) => {
    toNewer(config);
    config.cluster.drainTimeoutSeconds = 45;
    nodeIn(config, "gpu1").hold = true;
  });
  const { longestOutageSeconds } = await whileWriting(async () => {
    const { messages } = await failingUp();
    expect(messages).toContain(`gpu1: is held: kubelet stays at ${olderKubernetes}`);
    expect(messages).toMatch(/waiting for the pods to leave gpu2[^]*disruption budget/);
    const order = await turns();
    expect(messages).toContain(`one at a time: ${order.map(([node]) => node).join(", ")} (holds the VIP)`);
    expectInTurn(order);
    const staged = await onEach("stat --format %Y /var/log/gpuplane/stage.log");
    const saved = await onEach(
      "stat --format %Y /var/lib/gpuplane/backups/before-change-* 2>/dev/null || true",
      PLANES,
    );
    const [snapshot] = Object.values(saved).filter(Boolean).map(Number);
    expect(Math.max(...Object.values(staged).map(Number))).toBeLessThanOrEqual(snapshot);
    expect(snapshot).toBeLessThanOrEqual(order[0][1]);
    expect(await kubelets()).toMatchObject({ cp1: NEWER.kubernetes, cp3: NEWER.kubernetes, gpu2: olderKubernetes });
    expect((await get("node/gpu2")).spec.unschedulable).toBe(true);

    const upgraded = await apiServers();
    await kubectl(["delete", "poddisruptionbudget/guarded"]);
    await up();
    expect(await apiServers()).toEqual(upgraded);
  });
  expect(longestOutageSeconds).toBeLessThan(10);
  expect(JSON.parse(await kubectl(["get", "--raw=/version"])).gitVersion).toBe(NEWER.kubernetes);
  expect(await kubelets()).toMatchObject({ gpu1: olderKubernetes, gpu2: NEWER.kubernetes });
  expect((await get("nodes")).items.filter(({ spec }) => spec.unschedulable)).toEqual([]);
  expect([await corefile(), await podsOf("training")]).toEqual([ours, job]);
  expect(await sshOk("cp2", "runc --version; cat /etc/kubernetes/manifests/kube-vip.yaml")).toMatch(
    /version 1.4.1[^]*kube-vip:v1.2.3/,
  );
  await expectEmptyPreview();
});

step("the held node follows once the site lets its job be drained", async () => {
  const job = await podsOf("training");
  editStack((config) => {
    config.cluster.drainGpuJobs = ["gpu1"];
    delete nodeIn(config, "gpu1").hold;
  });
  await up();
  expect(new Set(Object.values(await kubelets()))).toEqual(new Set([NEWER.kubernetes]));
  expect(await podsOf("training")).not.toEqual(job);
  await kubectl(["delete", "deployment/training", "deployment/guarded"]);
  await Promise.all([verifyLayer("HAMi"), verifyGateway()]);
});

step("an argument that the API server rejects is taken back, and reaches no second node", async () => {
  const before = await apiServers();
  const undo = editStack((config) => (config.cluster.apiServerArgs = { "service-node-port-range": "none" }));
  await whileWriting(async () => {
    const { messages } = await failingUp().finally(undo);
    expect(messages).toMatch(
      /does not start with its new settings[^]*invalid argument "none"[^]*manifest that worked is back/,
    );
  });
  const after = await apiServers();
  expect(PLANES.filter((node) => after[node] === before[node])).toHaveLength(2);
});

step("arguments, a certificate name and a renewal roll through the control planes", async () => {
  const served = () =>
    onEach(
      "for port in 6443 2379; do openssl s_client -connect 127.0.0.1:$port </dev/null 2>/dev/null | openssl x509 -noout -checkend $((700 * 86400)); done; true",
      PLANES,
    );
  expect(Object.values(await served()).join()).not.toContain("will not expire");
  editStack((config) =>
    Object.assign(config.cluster, {
      apiServerArgs: { "event-ttl": "2h" },
      certificateNames: ["api.example.test"],
      certificateDays: 800,
      renewBeforeDays: 400,
    }),
  );
  expect((await preview()).messages).toMatch(/warning:? \[cluster-certificates\] on cp1[^]*expires in 36\d days/);
  await whileWriting(up);
  expectInTurn(await turns());
  expect(
    Object.values(await served())
      .join()
      .match(/will not expire/g),
  ).toHaveLength(6);
  const running = await onEach(
    `cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' '\\n' | grep -x -- '--event-ttl=[0-9]*h'
     curl --silent --cacert /etc/kubernetes/pki/ca.crt --resolve api.example.test:6443:127.0.0.1 https://api.example.test:6443/livez`,
    PLANES,
  );
  expect(Object.values(running)).toEqual(PLANES.map(() => "--event-ttl=2h\nok"));
  expect(Date.parse(await stackOutput("kubeconfigExpires")) - Date.now()).toBeGreaterThan(700 * 86_400_000);
  await expectEmptyPreview();
});

step(
  "reordered nodes, a new SSH key, another user, edited labels and a mirror change restart no container",
  async () => {
    const folder = mkdtempSync(join(tmpdir(), "gpuplane-key-"));
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(folder, "key")]);
    const [key, publicKey] = ["key", "key.pub"].map((name) => readFileSync(join(folder, name), "utf8"));
    rmSync(folder, { recursive: true });
    await onEach(`useradd --create-home --password '*' ops
    echo 'ops ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops
    install -D --owner ops /dev/stdin /home/ops/.ssh/authorized_keys <<<'${publicKey.trim()}'`);
    await setSecret("sshPrivateKey", key);
    editStack((config) => {
      config.nodes.reverse();
      config.ssh.user = "ops";
      config.mirror.style = "path-routing";
      nodeIn(config, "gpu1").labels = { rack: "r7" };
    });
    await Promise.all([verifyLayer("HAMi"), verifyLayer("GPU Operator")]);
    const before = await containers();
    const { changes } = await up();
    expect(changes).toEqual(expect.arrayContaining(["update cp1-control-plane", "update gpu2-runtime"]));
    expect(await containers()).toEqual(before);
    expect((await get("node/gpu1")).metadata.labels.rack).toBe("r7");
    expect(await sshOk("gpu2", "cat /etc/containerd/certs.d/docker.io/hosts.toml")).toContain(
      "mirror.test/v2/docker-hub",
    );

    await setSecret("sshPrivateKey", readFileSync(paths.sshPrivateKey, "utf8"));
    editStack((config) => (config.ssh.user = "root"));
  },
);

const leftovers = (nodes) =>
  onEach(
    `find /etc/kubernetes /etc/gpuplane /etc/containerd /var/lib/{etcd,kubelet,containerd} /opt/cni /usr/local/bin/{kube*,containerd*,crictl} -type f 2>/dev/null
     ls /etc/systemd/system | grep -E 'kubelet|containerd|gpuplane'
     grep -lE '^(kube|etcd|containerd|sleep|node)' /proc/[0-9]*/comm 2>/dev/null
     grep gpuplane /etc/hosts; ip -o address | grep -F 192.0.2.100; true`,
    nodes,
  );

step("a worker is removed, left clean, and joins again", async () => {
  await whileWriting(async () => {
    editStack((config) => {
      config.cluster.allowDestroy = true;
      nodeIn(config, "gpu2").state = "absent";
    });
    await up();
    await verifyNodes([...PLANES, "gpu1"]);
    expect(await leftovers(["gpu2"])).toEqual({ gpu2: "" });
    editStack((config) => (nodeIn(config, "gpu2").state = "present"));
    await up();
  });
  await Promise.all([verifyNodes(), verifyLayer("HAMi")]);
  await expectEmptyPreview();
});

step(
  "the first control plane dies: `offline` lets other work go on, `lost` gives it up, and a new one joins",
  async () => {
    const survivors = NODES.slice(1);
    await whileWriting(async () => {
      await poweroff("cp1");
      await eventually("cp1 to fall silent", 120, () => expect(readiness("cp1")).resolves.toBe("Unknown"));
      expect(await refused(() => {}, survivors, "cp2")).toMatch(/ssh-unreachable\] on cp1[^]*`state: offline`/);

      editStack((config) => Object.assign(nodeIn(config, "cp1"), { state: "offline" }));
      editStack((config) => (nodeIn(config, "gpu1").labels = { rack: "r8" }));
      await up();
      expect((await get("node/gpu1")).metadata.labels.rack).toBe("r8");
      expect(await readiness("cp1")).toBe("Unknown");

      editStack((config) => (nodeIn(config, "cp1").state = "lost"));
      expect((await up()).messages).toContain("two control planes remain");
      await Promise.all([verifyNodes(survivors), verifyEtcd(["cp2", "cp3"])]);

      await reinstall("cp1");
      editStack((config) => Object.assign(nodeIn(config, "cp1"), { name: "cp4", state: "present" }));
      await up();
    });
    await Promise.all([verifyNodes(["cp4", ...survivors]), verifyEtcd(["cp4", "cp2", "cp3"]), verifyGateway()]);
    const throughNew = ["--server=https://192.0.2.10:6443", "--namespace=cert-manager"];
    expect((await get(...throughNew, "secret/gpuplane-intermediate-ca")).data["tls.key"]).toBeTruthy();
    await expectEmptyPreview();
  },
);

step("an opted-in destroy cleans every host though the API is dead, and `up` builds on them again", async () => {
  await onEach("rm /etc/kubernetes/manifests/kube-apiserver.yaml", PLANES);
  await eventually("the API to stop", 90, () => expect(kubectl(["get", "--raw=/readyz"])).rejects.toThrow());
  const { ok, output } = await start("destroy", "--yes", "--skip-preview").finished;
  expect(ok ? "" : messagesOf(output)).toBe("");
  expect(await resourcesInState()).toEqual([]);
  expect(Object.values(await leftovers(NODES))).toEqual(NODES.map(() => ""));
  expect(await sshOk("gpu1", "nvidia-smi -L; systemctl is-active nvidia-persistenced")).toMatch(/H200[^]*\nactive/);

  await restoreStackFile();
  await up();
  await Promise.all([verifyNodes(), verifyEtcd(), verifyGateway()]);
  expect(await execOk(["kubectl", "get", "deployments", "--output=name"])).toBe("");
});
