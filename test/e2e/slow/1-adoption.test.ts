import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import {
  eventually,
  exec,
  execOk,
  olderKubernetes,
  paths,
  reset,
  restoreStackFile,
  sshOk,
  topology,
} from "../../../sandbox/api";
import {
  demoPage,
  httpsGet,
  kubectl,
  stackOutput,
  verifyEtcd,
  verifyLayer,
  verifyNodes,
} from "../../../sandbox/verify";
import { onEach, pod } from "../support/cluster";
import {
  check,
  editStack,
  expectEmptyPreview,
  failingPreview,
  failingUp,
  preview,
  startUp,
  up,
} from "../support/pulumi";
import { BUILT, FOLDER, installLayersByHand, joinHostsByHand, oldKubectl } from "../support/runbook";
import { story } from "../support/story";
import { whileWriting } from "../support/writer";

const step = story();
const NEWER = JSON.parse(readFileSync(paths.installation, "utf8")).versions;
const oldRoot = { address: topology.gateway.address, rootCaFile: join(FOLDER, "root.crt") };
const SANDBOX_STACK = join(FOLDER, "sandbox.yaml");
const SECRET = "a-value-that-etcd-must-not-show";

const sandboxKey = (key) => parse(readFileSync(SANDBOX_STACK, "utf8")).config[`gpuplane:${key}`];
const webAnswers = () =>
  demoPage("the web service, under the old root", 180, () => httpsGet("demo.apps.test", oldRoot));

/** The containers of the GPU job and the web service. */
const workloads = async () =>
  (
    await sshOk(
      "gpu1",
      "for space in default demo; do crictl ps --quiet --label io.kubernetes.pod.namespace=$space; done",
    )
  )
    .trim()
    .split("\n");

/** All that a command which only reads must leave as it is. */
const hostsAsTheyAre = () =>
  onEach(
    `crictl pods --quiet --state ready | sort; systemctl show --property MainPID --value containerd kubelet
     find /etc /usr/local /var/lib/gpuplane/records -type f -printf '%p %T@\\n' 2>/dev/null | sort | sha256sum`,
    BUILT,
  );

const storedSecret = () =>
  sshOk(
    "cp1",
    `crictl exec "$(crictl ps --quiet --name '^etcd$')" etcdctl --cacert /etc/kubernetes/pki/etcd/ca.crt \\
       --cert /etc/kubernetes/pki/etcd/peer.crt --key /etc/kubernetes/pki/etcd/peer.key get /registry/secrets/default/old`,
  );

step("a cluster is built with kubeadm", async () => {
  await reset();
  await joinHostsByHand(olderKubernetes);
});

step("it gets its layers with helm, and runs a GPU job and a web service", async () => {
  await installLayersByHand(olderKubernetes);
  writeFileSync(SANDBOX_STACK, readFileSync(paths.stackFile));
  const { spec } = pod(
    "job",
    { restartPolicy: "Never" },
    { command: ["sleep", "86400"], resources: { limits: { "nvidia.com/gpu": 1 } } },
  );
  const job = {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: "training" },
    spec: { backoffLimit: 0, template: { spec } },
  };
  await oldKubectl(["apply", "--filename=-"], JSON.stringify(job));
  await oldKubectl(["apply", "--filename", join(paths.project, "sandbox/verify/demo-app.yaml")]);
  await oldKubectl(["create", "secret", "generic", "old", `--from-literal=value=${SECRET}`]);
  await eventually("the job and the web server to run", 420, async () => expect(await workloads()).toHaveLength(2));
  const root = await oldKubectl([
    "get",
    "secret/internal-root-ca",
    "--namespace=cert-manager",
    "--output=jsonpath={.data.tls\\.crt}",
  ]);
  writeFileSync(oldRoot.rootCaFile, Buffer.from(root, "base64"));
  await webAnswers();
  expect(await storedSecret()).toContain(SECRET);
});

step("init writes the stack file of what runs, and changes nothing", async () => {
  const [before, site] = [await hostsAsTheyAre(), join(FOLDER, "site")];
  rmSync(site, { recursive: true, force: true });
  const flags = [
    "--from-cluster",
    "192.0.2.11",
    "--stack",
    "sandbox",
    "--accept-new-host-keys",
    "--package",
    "https://mirror.test/gpuplane.tgz",
  ];
  const env = { GPUPLANE_SSH_PRIVATE_KEY: readFileSync(paths.sshPrivateKey, "utf8") };
  process.stderr.write(await execOk(["gpuplane", "init", site, ...flags], { env }));
  expect(await hostsAsTheyAre()).toEqual(before);

  const written = parse(readFileSync(join(site, "Pulumi.sandbox.yaml"), "utf8")).config;
  editStack((config) => {
    for (const key of Object.keys(config))
      if (!["sshPrivateKey", "checks", "verify"].includes(key)) Reflect.deleteProperty(config, key);
    for (const [key, value] of Object.entries(written)) config[key.replace("gpuplane:", "")] = value;
    expect(config).toMatchObject({
      cluster: {
        adopt: true,
        apiAddress: "192.0.2.100",
        apiServerArgs: { "event-ttl": "3h" },
        kubelet: { maxPods: 150 },
      },
      network: { subnet: "192.0.2.0/24", extraHosts: { "nas.test": "192.0.2.60" } },
      nodes: [
        { name: "cp1" },
        { name: "cp2" },
        { name: "cp3" },
        { name: "gpu1", gpu: { model: "h200", splitCount: 6 } },
      ],
      versions: { kubernetes: olderKubernetes, runc: NEWER.runc, cilium: "1.20.1" },
      mirror: sandboxKey("mirror"),
      loadBalancer: sandboxKey("loadBalancer"),
      gateway: { ...sandboxKey("gateway"), httpRedirect: false },
      gpu: { mode: "hami" },
      cilium: { values: { k8sClientRateLimit: { qps: 30 } } },
    });
    // Containers as hosts need this, and the sandbox's builds of the other two do not tell their versions.
    config.cluster.ignorePreflightErrors = sandboxKey("cluster").ignorePreflightErrors;
    Object.assign(config.versions, { cniPlugins: NEWER.cniPlugins, crictl: NEWER.crictl });
    config.ssh = {};
    for (const node of config.nodes) node.hostKey = sandboxKey("nodes").find(({ name }) => name === node.name).hostKey;
  });
});

step("without the key there is one finding, and backup and status work", async () => {
  const undo = editStack((config) => delete config.cluster.adopt);
  try {
    const { findings } = await check();
    expect(findings).toMatchObject([
      { id: "cluster-adoption", nodes: BUILT, remedy: expect.stringContaining("cluster.adopt") },
    ]);
    expect((await failingPreview()).messages.match(/(refused|warning) \[.*?\]/g)).toEqual([
      "refused [cluster-adoption]",
    ]);
    const backup = join(FOLDER, `${Date.now()}.tar.gz.age`);
    expect(
      await execOk(["gpuplane", "backup", "--out", backup], { env: { GPUPLANE_BACKUP_PASSPHRASE: "for the test" } }),
    ).toContain(backup);
    expect((await exec(["gpuplane", "status"])).stdout).toMatch(/gpu1 +worker +Ready/);
  } finally {
    undo();
  }
});

step("other ranges and a member that the file lacks are one refusal, before any change", async () => {
  const before = await hostsAsTheyAre();
  const undo = editStack((config) => {
    config.cluster.serviceCidr = "10.32.0.0/16";
    config.nodes.pop();
  });
  const { messages } = await failingUp().finally(undo);
  expect(messages.match(/refused \[.*?\]/g)).toEqual(["refused [cluster-adoption]"]);
  expect(messages).toMatch(/cluster.serviceCidr is 10.32.0.0\/16[^]*lacks the Node gpu1/);
  expect(await hostsAsTheyAre()).toEqual(before);
});

step("the preview lists the differences and the restarts", async () => {
  const { messages } = await preview();
  process.stderr.write(messages);
  expect(messages).toMatch(/cluster.apiServerArgs.profiling: unset -> "false"/);
  expect(messages).toMatch(/restarts kubelet on cp1, cp2, cp3, gpu1/);
  expect(messages).toMatch(/restarts kube-system\/cilium on/);
  expect(messages).not.toMatch(/drains|default\/training|event-ttl|maxPods/);
});

step("an adoption that is killed is finished by the next run, and no workload or write is lost", async () => {
  const before = await workloads();
  await whileWriting(async () => {
    const running = startUp();
    // One API server then has the key, and two do not.
    await eventually("a first API server with the key", 600, async () =>
      expect(
        Object.values(
          await onEach(
            "grep -c encryption-provider /etc/kubernetes/manifests/kube-apiserver.yaml || true",
            BUILT.slice(0, 3),
          ),
        ),
      ).toContain("1"),
    );
    running.kill();
    await running.finished;
    await execOk(["pulumi", "cancel", "--yes"]);
    await up();
  });
  expect(await workloads()).toEqual(before);
});

step("the old credentials and the old root work, Secrets are encrypted, and a second run is empty", async () => {
  expect(await oldKubectl(["get", "secret/old", "--output=jsonpath={.data.value}"])).toBe(btoa(SECRET));
  expect(await storedSecret()).toContain("k8s:enc:secretbox:v1:key1");
  expect(await stackOutput("rootCaCertificate")).toBe(readFileSync(oldRoot.rootCaFile, "utf8").trim());
  await webAnswers();
  expect(await kubectl(["get", "ciliumloadbalancerippools,ciliuml2announcementpolicies", "--output=name"])).toMatch(
    /^\S+\/fixed-pool\n\S+\/lan-pool\n\S+\/shared-gateway-address\n\S+\/lan-l2\n$/,
  );
  expect(Object.values(await onEach("ls /var/lib/gpuplane/backups || true", BUILT)).join()).toContain(
    "before-adoption-",
  );
  // The record of the adopted root is behind the guard too.
  expect((await exec(["pulumi", "destroy", "--yes", "--skip-preview"])).status).not.toBe(0);
  await expectEmptyPreview();
  editStack((config) => delete config.cluster.adopt);
  expect((await up()).changes).toEqual(["update gpuplane-settings"]);
});

step("a node joins the adopted cluster", async () => {
  const before = await workloads();
  editStack((config) => config.nodes.push(sandboxKey("nodes").find(({ name }) => name === "gpu2")));
  await up();
  await Promise.all([verifyNodes(), verifyLayer("HAMi")]);
  expect(await workloads()).toEqual(before);
});

step("the adopted cluster is upgraded", async () => {
  await kubectl(["delete", "job/training", "--cascade=foreground"]);
  editStack((config) => (config.versions.kubernetes = NEWER.kubernetes));
  await whileWriting(up);
  expect(new Set((await verifyNodes()).map(({ version }) => version))).toEqual(new Set([NEWER.kubernetes]));
  await Promise.all([verifyEtcd(), webAnswers()]);
  await expectEmptyPreview();
});

step("the sandbox gets its own stack file back", async () => {
  await reset();
  await restoreStackFile();
});
