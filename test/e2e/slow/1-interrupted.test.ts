import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import {
  eventually,
  exec,
  holdsWithin,
  mirrorRequests,
  poweroff,
  reboot,
  reset,
  setMirrorFaults,
  ssh,
  sshOk,
} from "../../../sandbox/api";
import { LAYER_NAMES, verifyEtcd, verifyGateway, verifyLayer, verifyNodes } from "../../../sandbox/verify";
import { KNOWN_HOSTS, makeHostsAwkward, PROXY_LOG, SUDO_PASSWORD } from "../support/awkward-hosts";
import { get, NODES, onEach } from "../support/cluster";
import { check, expectEmptyPreview, failingUp, setSecret, startUp, up } from "../support/pulumi";
import { searchForSecrets, watchingProcesses } from "../support/secrets";
import { story } from "../support/story";

// One install, on awkward hosts, that is interrupted in every way on its way to the end.
const step = story();
const ONE_STYLE = { kind: "only-style", style: "path-routing" } as const;
const KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 3s";
const ETCDCTL =
  "crictl exec $(crictl ps --quiet --name '^etcd$') etcdctl --cacert /etc/kubernetes/pki/etcd/ca.crt " +
  "--cert /etc/kubernetes/pki/etcd/server.crt --key /etc/kubernetes/pki/etcd/server.key";

/** Starts `up`, and returns it once the host's script succeeds. */
async function upUntil(node, script) {
  const running = startUp();
  const poll = `until ${script}; do ((SECONDS < 5)) || exit 1; sleep 0.1; done`;
  const reached = await watchingProcesses(
    holdsWithin(900, async () => running.child.exitCode !== null || (await ssh(node, poll)).status === 0),
  );
  if (!reached || running.child.exitCode !== null) {
    running.kill();
    throw new Error(`up did not get as far as: ${script}\n${running.output().slice(-4000)}`);
  }
  return running;
}

/** With its plugins, as when the operator's machine dies. Each has a process group of its own. */
async function killAndUnlock(running) {
  const plugins = execFileSync("ps", ["-o", "pid=", "--ppid", String(running.child.pid)], { encoding: "utf8" });
  running.kill();
  for (const pid of plugins.match(/\d+/g)!) {
    try {
      process.kill(-Number(pid), "SIGKILL");
    } catch {
      // It saw the engine go.
    }
  }
  await running.finished;
  expect((await exec(["pulumi", "cancel", "--yes"])).status).toBe(0);
}

/** A step keeps what it has fetched, and would be past the next download before a fault is in place. */
const startRuntimeAfresh = () => onEach("rm -rf /var/log/gpuplane/runtime.log /usr/local/.gpuplane-prepared");

/** The checks have passed once a step writes its log, so the fault meets the step itself. */
async function upWithFault(fault) {
  await startRuntimeAfresh();
  await setMirrorFaults([ONE_STYLE, { kind: "slow", path: "containerd-.*tar", bytesPerSecond: 20e6 }]);
  const running = await upUntil("cp1", "test -e /var/log/gpuplane/runtime.log");
  await setMirrorFaults([ONE_STYLE, { ...fault, path: "crictl-" }]);
  const { messages } = await watchingProcesses(failingUp(running));
  expect(messages.split("\n").length).toBeLessThan(200);
  expect(await sshOk("cp1", "ls /usr/local/bin")).not.toContain("containerd");
  return messages;
}

afterAll(() => setMirrorFaults([]));

step("a wrong sudo password is named, and not shown", async () => {
  await reset();
  await makeHostsAwkward();
  await setSecret("sudoPassword", "not-the-password");
  const { findings } = await check();
  expect(
    findings
      .filter(({ id }) => id === "ssh-sudo")
      .flatMap(({ nodes }) => nodes)
      .sort(),
  ).toEqual(["cp1", "cp2", "cp3", "gpu2"]);
  expect(JSON.stringify(findings)).not.toContain("not-the-password");
  await setSecret("sudoPassword", SUDO_PASSWORD);
});

step("a mirror that goes down during a step", async () => {
  expect(await upWithFault({ kind: "down" })).toMatch(
    /Could not download https:\/\/mirror\.test\/\S+crictl[^]*curl: \(\d+\)/,
  );
  expect(readFileSync(KNOWN_HOSTS, "utf8")).toMatch(/^192\.0\.2\.12 ssh-ed25519 /);
});

step("a mirror that starts to answer with a web page", async () => {
  expect(await upWithFault({ kind: "web-page" })).toMatch(/crictl\S+\s+The mirror sent a web page \(text\/html/);
});

step("a mirror that starts to truncate", async () => {
  expect(await upWithFault({ kind: "truncate" })).toMatch(/SHA-256 [0-9a-f]{64}, not [0-9a-f]{64}/);
});

step("a slow mirror and one truncated download are outlasted; a dropped SSH connection is an error", async () => {
  await setMirrorFaults([ONE_STYLE]);
  await startRuntimeAfresh();
  const running = await upUntil("gpu2", "test -e /var/log/gpuplane/runtime.log");
  await setMirrorFaults([
    ONE_STYLE,
    { kind: "truncate", path: "/kubeadm$", count: 1 },
    { kind: "slow", path: "/kubectl$", delaySeconds: 8 },
  ]);
  await eventually("gpu2 to download kubectl", 300, () =>
    sshOk("gpu2", "grep -q 'downloading .*/kubectl' /var/log/gpuplane/kubelet.log"),
  );
  await sshOk("gpu2", "kill -KILL $(pgrep --exact sshd-session)");
  expect((await watchingProcesses(failingUp(running))).messages).toMatch(/kubelet|exited without/);
  await eventually("the step to finish by itself", 120, () =>
    sshOk("gpu2", "test -e /var/lib/gpuplane/records/kubelet"),
  );
  expect(
    (await mirrorRequests()).filter(({ path, faults }) => path.endsWith("/kubeadm") && faults.includes("truncate")),
  ).toHaveLength(1);
  await setMirrorFaults([ONE_STYLE]);
});

step("Pulumi is killed and the host loses power during init", async () => {
  const running = await upUntil("cp1", "test -e /var/lib/etcd/member");
  await Promise.all([poweroff("cp1"), killAndUnlock(running)]);
  await reboot("cp1");
  expect(
    await sshOk("cp1", "cat /var/lib/gpuplane/attempt; echo 16384 >/proc/sys/fs/inotify/max_user_instances"),
  ).toContain("init");
});

step("init is finished, and Pulumi is killed during the control planes' joins", async () => {
  const begun = "test -e /etc/kubernetes/manifests/kube-apiserver.yaml";
  const running = await upUntil("cp2", begun);
  await eventually("cp3 to begin its join too", 60, () => sshOk("cp3", begun));
  expect(running.output()).toContain("cp1: its kubeadm run did not finish");
  await killAndUnlock(running);
  await eventually("the joins to finish by themselves", 300, () =>
    onEach("flock --nonblock /run/gpuplane/host.lock test -e /var/lib/gpuplane/records/membership", ["cp2", "cp3"]),
  );
});

step("a learner that an earlier join left is removed, and the joining host reboots mid-run", async () => {
  await sshOk("cp3", "kubeadm reset --force");
  await eventually("etcd to take a learner", 60, () =>
    sshOk("cp1", `${ETCDCTL} member add cp3 --learner --peer-urls https://192.0.2.12:2380`),
  );
  const running = await upUntil("cp3", "test -e /etc/kubernetes/manifests/etcd.yaml");
  await reboot("cp3");
  await watchingProcesses(failingUp(running));
  expect(await sshOk("cp3", "cat /var/lib/gpuplane/attempt")).toContain("join");
});

step("no secret is anywhere after failed runs", async () => {
  const { found, sought } = await searchForSecrets({ "the sudo password": "pass_w0rd_of_ops" });
  expect(sought).toContain("the certificate key of cp3-ticket");
  expect(found).toEqual([]);
});

step("the join is finished, and Pulumi is killed during a chart's install", async () => {
  const pending = `${KUBECTL} get secrets --namespace cert-manager --selector status=pending-install --output name 2>/dev/null | grep -q .`;
  await killAndUnlock(
    await upUntil("cp1", `{ test -e /etc/cni/net.d/05-cilium.conflist || ! sleep 2; } && ${pending}`),
  );
  expect((await ssh("cp1", pending)).status).toBe(0);
});

step("the next `up` finishes the job", async () => {
  expect((await watchingProcesses(up())).messages).toContain(
    "cert-manager: Helm's record of an interrupted run will be cleared",
  );
  await Promise.all([verifyNodes(), verifyEtcd(), verifyGateway()]);
  await expectEmptyPreview();
  expect((await searchForSecrets({ "the sudo password": "pass_w0rd_of_ops" })).found).toEqual([]);
});

step("the hosts' oddities were handled", async () => {
  expect(await sshOk("cp1", "uname -n; cat /proc/sys/fs/inotify/max_user_instances")).toBe("cp1\n16384\n");
  expect(await sshOk("cp2", "cat /etc/kubernetes/manifests/etcd.yaml")).not.toContain("198.51.100.21");
  expect(await sshOk("cp3", "cat /etc/containerd/certs.d/quay.io/hosts.toml")).toContain(
    'server = "https://mirror.test/v2/quay"',
  );
  expect(
    await sshOk(
      "gpu2",
      "test ! -L /etc/resolv.conf && test ! -e /run/systemd/resolve/stub-resolv.conf && cat /etc/resolv.conf",
    ),
  ).toContain("gpuplane");
  const proxied = await onEach(`ls ${PROXY_LOG} 2>/dev/null; grep -rli _proxy /etc/kubernetes/manifests || true`);
  expect(Object.values(proxied).join("")).toBe("");
  // The recorder does work.
  await sshOk("gpu2", "curl --silent --proxy http://127.0.0.1:3128 https://mirror.test/ || true");
  await eventually("the recorder to notice", 10, () => sshOk("gpu2", `ls ${PROXY_LOG}`));
});

step("after a power cut of all five hosts the cluster returns by itself, with no drift", async () => {
  await poweroff(...NODES);
  const cut = new Date();
  await reboot(...NODES);
  await eventually("every kubelet to report", 300, async () => {
    const { items } = await get("leases", "--namespace=kube-node-lease");
    expect(items.filter(({ spec }) => new Date(spec.renewTime) > cut)).toHaveLength(5);
  });
  await Promise.all([verifyNodes(), verifyEtcd(), verifyGateway()]);
  for (const layer of LAYER_NAMES) await verifyLayer(layer);
  expect(await sshOk("cp2", "getent hosts mirror.test")).toContain("192.0.2.50");
  expect(await onEach("tail -n +2 /proc/swaps; swapon --all; tail -n +2 /proc/swaps", ["gpu1", "gpu2"])).toEqual({
    gpu1: "",
    gpu2: "",
  });
  expect((await ssh("gpu1", "systemctl is-enabled swapfile.swap")).stdout).toBe("disabled\n");
  await expectEmptyPreview();
});
