import { eventually, sshOk, topology } from "../../../sandbox/api";
import { kubectl } from "../../../sandbox/verify";
import { vipLease } from "../../../sandbox/verify/failover";

export const NODES = topology.nodes.map(({ name }) => name);
export const BUSYBOX = "docker.io/library/busybox:latest";

export const get = async (...query) => JSON.parse(await kubectl(["get", ...query, "--output=json"]));
export const names = async (...query) => (await get(...query)).items.map((item) => item.metadata.name);
export const apply = (...items) =>
  kubectl(["apply", "--filename=-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));

export async function onEach(script, nodes = NODES) {
  return Object.fromEntries(await Promise.all(nodes.map(async (node) => [node, (await sshOk(node, script)).trim()])));
}

/**
 * Differs after any restart of the two services or of a static pod, and after any daemon-reload.
 * Of kube-vip only the pod counts: its container exits by design whenever it loses the lease.
 */
export const disturbances = (nodes = NODES) =>
  onEach(
    `systemctl show --property MainPID --value containerd kubelet
     crictl ps --quiet --name '^(etcd|kube-apiserver)$' | sort
     crictl pods --quiet --state ready --name '^kube-vip-'
     journalctl --no-pager --output cat _PID=1 | grep -c '^Reloading' || true`,
    nodes,
  );

export function pod(name, spec = {}, container = {}) {
  const containers = [{ name: "main", image: BUSYBOX, command: ["sleep", "3600"], ...container }];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name },
    spec: { terminationGracePeriodSeconds: 0, containers, ...spec },
  };
}

export async function runPod(manifest) {
  await eventually(`the pod ${manifest.metadata.name} to be admitted`, 60, () => apply(manifest));
  await kubectl(["wait", "--for=condition=Ready", "--timeout=120s", `pod/${manifest.metadata.name}`]);
}

export const deletePod = (name) => kubectl(["delete", "pod", name, "--ignore-not-found"]);

/** Asks CoreDNS from a pod until it gives this address. */
export async function expectResolved(name, address) {
  await runPod(pod("resolver"));
  await eventually(`${name} to resolve`, 60, async () => {
    expect(await kubectl(["exec", "resolver", "--", "nslookup", "-type=a", `${name}.`])).toContain(
      `Address: ${address}\n`,
    );
  });
}

export async function vipHolder() {
  return (await vipLease()).holderIdentity;
}

/** Calls `sample` over and over until `work` ends. */
export async function sampling(work, sample) {
  let done = false;
  const ended = work.finally(() => (done = true));
  ended.catch(() => {});
  while (!done) await sample();
  return ended;
}
