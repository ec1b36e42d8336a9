import { readFileSync } from "node:fs";
import { eventually, paths, reset, topology } from "../../../sandbox/api";
import { kubectl } from "../../../sandbox/verify";
import { apply, get, onEach, pod, runPod } from "../support/cluster";
import { editStack, ensureCluster, expectEmptyPreview, failingPreview, nodeIn, preview, up } from "../support/pulumi";
import { promised, running, surprises } from "../support/restarts";
import { story } from "../support/story";

const step = story();
const KEY = readFileSync(`${paths.sshPrivateKey}.pub`, "utf8").trim();
const on = (node) => ({ nodeSelector: { "kubernetes.io/hostname": node } });
const NO_EXECUTE = [{ key: "dedicated", value: "training", effect: "NoExecute" }];

beforeAll(ensureCluster);
afterAll(async () => process.env.E2E_KEEP === "1" || reset());

step("a GPU job, a bare pod, a workspace and an add-on run", async () => {
  editStack((config) => {
    config.storage = { nfs: { server: "192.0.2.60", share: "/edits" } };
    config.addons = [{ name: "hello", version: "0.1.0", images: ["busybox:1.37.0"] }];
    config.workspaces = [
      {
        ...{ name: "alice", image: "docker.io/sandbox/debian-sshd:13", cpu: 1, cpuRequest: 0.01, memory: "256Mi" },
        ...{ ephemeralStorage: "100Mi", ssh: { authorizedKeys: [KEY] }, ...on("gpu1") },
      },
    ];
  });
  await up();
  const { spec } = pod(
    "",
    { restartPolicy: "Never", ...on("gpu2") },
    { resources: { limits: { "nvidia.com/gpu": 1 } } },
  );
  await apply({ apiVersion: "batch/v1", kind: "Job", metadata: { name: "training" }, spec: { template: { spec } } });
  await runPod(pod("bare", on("gpu2")));
  await kubectl(["wait", "--for=jsonpath={.status.ready}=1", "--timeout=120s", "job/training"]);
});

function refused(name: string, edit, ...findings: RegExp[]) {
  step(`refused: ${name}`, async () => {
    const undo = editStack(edit);
    const { messages } = await failingPreview().finally(undo);
    for (const finding of findings) expect(messages).toMatch(finding);
  });
}

function exact(name: string, edit, line: RegExp, afterwards?: () => Promise<unknown>) {
  step(`exact: ${name}`, async () => {
    editStack(edit);
    // An operator may still be passing the last edit on.
    await eventually("every DaemonSet to be at rest", 120, async () => {
      const statuses = (await get("daemonsets", "--all-namespaces")).items.map(({ status }) => status);
      const isRolling = (each) =>
        [each.updatedNumberScheduled, each.numberReady].some((count = 0) => count < each.desiredNumberScheduled);
      expect(statuses.filter(isRolling)).toEqual([]);
    });
    const [{ messages }, before] = await Promise.all([preview(), running()]);
    expect(messages).toMatch(line);
    expect(messages).not.toContain("Drift");
    await up();
    // An evicted or replaced pod may take a moment longer than the run.
    await eventually("the summary to hold", 45, async () =>
      expect(surprises(before, await running(), promised(messages))).toEqual({ unannounced: [], untouched: [] }),
    );
    await afterwards?.();
  });
}

const [JOB, BARE, ALICE] = [
  /hold GPUs: default\/training-/,
  /without a controller: default\/bare/,
  /running workspaces: ws-alice\/ws-alice-0/,
];
const kubelet = (config, fields) => (config.cluster.kubelet = { ...config.cluster.kubelet, ...fields });

refused("a NoExecute taint", (config) => (nodeIn(config, "gpu2").taints = NO_EXECUTE), JOB, BARE);
refused("the static CPU policy", (config) => kubelet(config, { cpuManagerPolicy: "static" }), JOB, BARE, ALICE);
refused(
  "containerd's root",
  (config) => (config.containerd.config.root = "/data"),
  /containerd uses "\/var\/lib\/containerd"/,
);
refused(
  "Cilium off",
  (config) => {
    config.cilium = { enabled: false };
    config.workspaces[0].ssh.service = "NodePort";
  },
  /removes the layers cilium, loadBalancer, l2, gateway/,
);
refused("Cilium's MTU", (config) => (config.cilium = { values: { MTU: 1400 } }), /may cut off the pod network/, JOB);
refused("a workspace's variable", (config) => (config.workspaces[0].env = { A: "b" }), ALICE);
refused(
  "a smaller volume",
  (config) => (config.workspaces[0].volume = { size: "1Gi" }),
  /volume\.size: "100Gi" -> "1Gi"/,
);
refused("an add-on's namespace", (config) => (config.addons[0].namespace = "moved"), /would move from hello to moved/);
refused(
  "a value that its chart fails on",
  (config) => (config.addons[0].values = { image: "not: an image" }),
  /\[chart-values\].*chart of hello/,
);

exact(
  "a sysctl",
  (config) => (config.os = { sysctls: { "net.core.somaxconn": 8192 } }),
  /somaxconn"\]: unset -> "8192"; restarts nothing/,
);
exact(
  "a label",
  (config) => (nodeIn(config, "gpu2").labels = { rack: "a" }),
  /nodes\[gpu2\]\.labels\.rack: unset -> "a"; restarts nothing/,
);
exact(
  "a NoSchedule taint",
  (config) => (nodeIn(config, "gpu1").taints = [{ key: "busy", effect: "PreferNoSchedule" }]),
  /nodes\[gpu1\]\.taints/,
);
exact(
  "a login key",
  (config) => config.workspaces[0].ssh.authorizedKeys.push(`${KEY} again`),
  /authorizedKeys.*restarts nothing/,
);
exact(
  "a smaller pool",
  (config) => (config.loadBalancer.stop = topology.loadBalancer.stop.replace(/\d+$/, (last) => `${+last - 1}`)),
  /leaves the pool/,
);
exact("fewer backups", (config) => (config.backup = { keep: 6 }), /backup\.keep: 12 -> 6; .*deletes the oldest/);
exact(
  "a host name",
  (config) => (config.network.extraHosts = { "files.test": "192.0.2.77" }),
  /files\.test.*restarts kube-system\/coredns/,
);
exact(
  "a split count",
  (config) => (nodeIn(config, "gpu1").gpu.splitCount = 5),
  /splitCount: 10 -> 5; restarts hami-system\/hami-device-plugin/,
);
exact(
  "the RDMA plugin's pods",
  (config) => (config.rdma = { maxPods: 32 }),
  /maxPods: 63 -> 32; .*restarts rdma-system\/rdma-plugin-gpu2/,
);
exact(
  "an add-on's value",
  (config) => (config.addons[0].values = { message: "Hi", password: "hunter2" }),
  /password: unset -> \(hidden\)/,
);
exact(
  "cert-manager's annotation",
  (config) => (config.certManager = { values: { podAnnotations: { a: "b" } } }),
  /restarts cert-manager\/cert-manager on/,
);
exact(
  "DCGM's exporter",
  (config) => (config.gpu.operator = { values: { dcgmExporter: { env: [{ name: "A", value: "b" }] } } }),
  /restarts gpu-operator\/nvidia-dcgm-exporter on gpu1, gpu2$/m,
);
exact(
  "Cilium's annotation",
  (config) => (config.cilium = { values: { podAnnotations: { a: "b" } } }),
  /restarts kube-system\/cilium on/,
);
exact("kubelet's maxPods", (config) => kubelet(config, { maxPods: 200 }), /maxPods: unset -> 200; restarts kubelet on/);
exact(
  "containerd's timeout",
  (config) => (config.containerd.config.timeouts = { "io.containerd.timeout.task.state": "3s" }),
  /restarts containerd on/,
);
exact(
  "a scheduler's flag",
  (config) => (config.cluster.schedulerArgs = { v: 1 }),
  /schedulerArgs\.v: unset -> "1"; restarts kube-scheduler on/,
);
exact(
  "a workspace's variable, with leave",
  (config) => {
    config.workspaces[0].env = { HF_TOKEN: "hunter2" };
    config.cluster.endSessions = ["alice"];
  },
  /lets runs end people's work: cluster\.endSessions \(alice\)[^]*HF_TOKEN: unset -> \(hidden\); restarts .*ends ws-alice\/ws-alice-0/,
);
exact("an add-on that goes", (config) => delete config.addons, /addons\[hello\]: removed; removes hello\/hello/);
exact(
  "a NoExecute taint, with leave",
  (config) => {
    nodeIn(config, "gpu2").taints = NO_EXECUTE;
    Object.assign(config.cluster, { drainGpuJobs: ["gpu2"], drainBarePods: ["gpu2"] });
  },
  /taints: .*evicts from gpu2, which ends .*default\/bare/,
);
for (const policy of ["static", "none"])
  exact(
    `the CPU policy ${policy}, with leave`,
    (config) => kubelet(config, { cpuManagerPolicy: policy }),
    /cpuManagerPolicy: .*; restarts kubelet on .*; drains /,
    async () => {
      for (const state of Object.values(await onEach("cat /var/lib/kubelet/cpu_manager_state")))
        expect(state).toContain(`"policyName":"${policy}"`);
      expect((await get("nodes")).items.filter(({ spec }) => spec.unschedulable)).toEqual([]);
      await expectEmptyPreview();
    },
  );
