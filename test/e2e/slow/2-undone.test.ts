// Whatever became of the last run, `up` leaves the hosts as the stack file says, and the next preview is empty.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually, execOk, paths, reset, sshOk } from "../../../sandbox/api";
import { kubectl } from "../../../sandbox/verify";
import { apply, get, NODES, onEach, pod, runPod } from "../support/cluster";
import {
  editStack,
  ensureCluster,
  expectEmptyPreview,
  failingPreview,
  failingUp,
  nodeIn,
  startUp,
  up,
} from "../support/pulumi";
import { story } from "../support/story";

const step = story();
const PLANES = ["cp1", "cp2", "cp3"];
const everywhere = (value, nodes = NODES) => Object.fromEntries(nodes.map((node) => [node, value]));
const flagsLike = (name) =>
  onEach(`cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' '\\n' | grep -x -- '--${name}=[0-9a-z]*' || true`, PLANES);
const count = (pattern, path, nodes = NODES) => onEach(`grep -rs '${pattern}' ${path} | wc -l`, nodes);

beforeAll(ensureCluster);
afterAll(async () => process.env.E2E_KEEP === "1" || reset());

/** The step on the host goes on by itself, and the state never hears of it. */
async function killedAt(text: string) {
  const running = startUp();
  await eventually(`the run to say "${text}"`, 300, () => expect(running.output()).toContain(text));
  running.kill();
  await running.finished;
  await execOk(["pulumi", "cancel", "--yes"]);
}

async function converge() {
  const { messages } = await up();
  await expectEmptyPreview();
  return messages;
}

step("names, os and backup: killed, then undone", async () => {
  const original = await onEach("cat /proc/sys/net/ipv4/tcp_fin_timeout");
  const undo = editStack((config) => {
    config.network.extraHosts = { ...config.network.extraHosts, "undone.test": "192.0.2.78" };
    config.os = { sysctls: { ...config.os?.sysctls, "net.ipv4.tcp_fin_timeout": 17 } };
    config.backup = { ...config.backup, intervalMinutes: 777 };
  });
  await killedAt("setting net.ipv4.tcp_fin_timeout to 17");
  undo();
  await converge();
  expect(await onEach("cat /proc/sys/net/ipv4/tcp_fin_timeout")).toEqual(original);
  expect(await count("undone.test\\|tcp_fin_timeout\\|777min", "/etc/hosts /etc/sysctl.d /etc/systemd/system")).toEqual(
    everywhere("0"),
  );
});

step("control plane: killed, then undone", async () => {
  const undo = editStack(
    (config) => (config.cluster.schedulerArgs = { ...config.cluster.schedulerArgs, "leader-elect-retry-period": "3s" }),
  );
  await killedAt("reconfiguring kube-scheduler");
  undo();
  expect(await converge()).toMatch(
    /its control-plane step last ran with other settings[^]*restarts kube-scheduler on cp\d$/m,
  );
  expect(await flagsLike("leader-elect-retry-period")).toEqual(everywhere("", PLANES));
  expect(await kubectl(["get", "configmap/kubeadm-config", "--namespace=kube-system", "--output=yaml"])).not.toContain(
    "retry-period",
  );
});

step("control plane: its second component fails, then both edits are undone", async () => {
  const undo = editStack((config) => {
    config.cluster.apiServerArgs = { "event-ttl": "3h" };
    config.cluster.controllerManagerArgs = { controllers: "*,bootstrapsigner,tokencleaner,no-such-controller" };
  });
  expect((await failingUp().finally(undo)).messages).toContain("manifest that worked is back");
  expect(Object.values(await flagsLike("event-ttl")).sort()).toEqual(["", "", "--event-ttl=3h"]);
  await converge();
  expect(await flagsLike("event-ttl")).toEqual(everywhere("", PLANES));
});

step("kubelet: does not start, gets its last settings back and stops the roll; then undone", async () => {
  const undo = editStack(
    (config) => (config.cluster.kubelet = { ...config.cluster.kubelet, allowedUnsafeSysctls: ["vm.swappiness"] }),
  );
  const before = await onEach("systemctl show --property MainPID --value kubelet");
  expect((await failingUp().finally(undo)).messages).toMatch(/kubelet does not start[^]*What ran before is back/);
  const after = await onEach("systemctl show --property MainPID --value kubelet");
  expect(NODES.filter((node) => after[node] !== before[node])).toHaveLength(1);
  expect(await count("swappiness", "/etc/gpuplane")).toEqual(everywhere("0"));
  await converge();
  expect(await onEach("systemctl show --property MainPID --value kubelet")).toEqual(after);
});

step("runtime: killed, then undone", async () => {
  const undo = editStack((config) => {
    config.containerd.config.oom_score = 7;
    config.mirror.otherRegistries = { "undone.example": "quay" };
  });
  await killedAt("restarting containerd");
  undo();
  await converge();
  expect(await count("oom_score = 7", "/etc/containerd")).toEqual(everywhere("0"));
  expect(await onEach("find /etc/containerd -path '*undone*' -type f")).toEqual(everywhere(""));
});

step("kube-vip: killed, then kept", async () => {
  editStack((config) => (config.cluster.apiLeaseSeconds = 12));
  await killedAt("the old kube-vip to stop");
  await converge();
  const live = await onEach(
    `crictl inspect "$(crictl ps --quiet --name '^kube-vip$')" | grep -o 'vip_leaseduration=[0-9]*' | sort -u`,
    PLANES,
  );
  expect(live).toEqual(everywhere("vip_leaseduration=12", PLANES));
});

step("a removal that fails and is withdrawn leaves no cordon", async () => {
  const guarded = pod("guarded", {
    nodeSelector: { "kubernetes.io/hostname": "gpu2" },
    tolerations: [{ operator: "Exists" }],
  });
  await runPod({ ...guarded, metadata: { name: "guarded", labels: { app: "guarded" } } });
  const spec = { minAvailable: 1, selector: { matchLabels: { app: "guarded" } } };
  await apply({ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "guarded" }, spec });
  const undo = editStack((config) => {
    Object.assign(config.cluster, { drainTimeoutSeconds: 10, drainBarePods: ["gpu2"] });
    nodeIn(config, "gpu2").state = "absent";
  });
  expect((await failingUp().finally(undo)).messages).toContain("could not be drained");
  await kubectl(["delete", "poddisruptionbudget/guarded", "pod/guarded"]);
  expect(await converge()).toContain("gpu2: a removal that did not finish has left it cordoned");
  expect((await get("node/gpu2")).spec.unschedulable).toBeUndefined();
});

step(
  "an older state with its stack file takes the hosts and the objects back, and names what it never had",
  async () => {
    const copy = mkdtempSync(join(tmpdir(), "gpuplane-backend-"));
    cpSync(join(paths.backend, ".pulumi"), copy, { recursive: true });
    const undo = editStack((config) => {
      config.os = { sysctls: { ...config.os?.sysctls, "net.ipv4.tcp_fin_timeout": 19 } };
      nodeIn(config, "gpu1").labels = { newer: "yes" };

      config.l2 = { nodeSelector: { "kubernetes.io/os": "linux" } };
      config.routes = [{ name: "newer", namespace: "default", service: "newer", port: 80 }];
    });
    await up().finally(undo);
    cpSync(copy, join(paths.backend, ".pulumi"), { recursive: true });
    rmSync(copy, { recursive: true });

    const { messages } = await failingPreview();
    const [, removal] = /\[stray-objects\].*HTTPRoute default\/newer[^]*?run `(.*?)`/.exec(messages)!;
    await execOk(removal!.split(" "));
    expect(await converge()).toMatch(
      /tcp_fin_timeout"\]: "19" -> unset[^]*CiliumL2AnnouncementPolicy lan-announcements is not as/,
    );
    expect(await sshOk("gpu1", "cat /proc/sys/net/ipv4/tcp_fin_timeout /etc/sysctl.d/99-zz-gpuplane.conf")).not.toMatch(
      /\b19\b/,
    );
    expect((await get("node/gpu1")).metadata.labels).not.toHaveProperty("newer");
    expect((await get("ciliuml2announcementpolicy/lan-announcements")).spec.nodeSelector).toBeUndefined();
  },
);
