import { sshOk } from "../../../sandbox/api";
import { verifyNodes } from "../../../sandbox/verify";
import { deletePod, disturbances, get, NODES, pod, runPod } from "../support/cluster";
import { editStack, ensureCluster, expectEmptyPreview, nodeIn, up } from "../support/pulumi";
import { story } from "../support/story";
import { refused } from "../support/unchanged";

const step = story();
const SSH_ADDRESS = "192.0.2.33";
const on = (node) => ({ nodeSelector: { "kubernetes.io/hostname": node } });
const edit = (name, settings) => editStack((config) => Object.assign(nodeIn(config, name), settings));
const DATA = "/disks/containerd/data";

/** A sandbox host has a disk at each usual folder, since its root cannot hold containers. */
const moveDisks = (from, to) =>
  sshOk(
    "gpu2",
    `set -e
     for name in containerd kubelet; do mkdir -p ${to}/$name; mount --bind ${from}/$name ${to}/$name; umount ${from}/$name; done`,
  );

beforeAll(ensureCluster);

step("one node's kubelet setting restarts no other, and a schedulable control plane runs a pod", async () => {
  const others = NODES.filter((node) => node !== "gpu1");
  const before = await disturbances(others);
  edit("gpu1", { kubelet: { maxPods: 77, systemReserved: { cpu: "300m" } } });
  edit("cp2", { schedulable: true });
  expect((await up()).messages).toMatch(/nodes\[gpu1]\.kubelet\.maxPods: unset -> 77; restarts kubelet on gpu1$/m);
  expect(await disturbances(others)).toEqual(before);
  const { capacity, allocatable } = (await get("node/gpu1")).status;
  expect(capacity.pods).toBe("77");
  // The other reservation is the one that the host has reckoned.
  const sized = await sshOk("gpu1", "cat /etc/gpuplane/kubelet.conf.d/60-gpuplane-size.conf");
  const ours = Number(/kubeReserved:\n {2}cpu: (\d+)m/.exec(sized)![1]);
  expect(allocatable.cpu).toBe(`${capacity.cpu * 1000 - 300 - ours}m`);
  expect((await get("node/gpu2")).status.capacity.pods).toBe("110");

  await runPod(pod("guest", on("cp2")));
  await deletePod("guest");
  expect((await get("node/cp3")).spec.taints).toHaveLength(1);
});

step("a member's data cannot move", async () => {
  const messages = await refused((config) => (nodeIn(config, "gpu2").dataDir = "/srv"));
  expect(messages).toMatch(/\[data-dir\] on gpu2: .*\/var\/lib\/containerd[^]*state: absent/);
});

step("the worker leaves", async () => {
  edit("gpu2", { state: "absent" });
  await up();
  await verifyNodes(NODES.filter((node) => node !== "gpu2"));
});

step("it joins again with a data folder and another address for SSH", async () => {
  await moveDisks("/var/lib", "/disks");
  await sshOk("gpu2", `mkdir ${DATA} && touch ${DATA}/theirs && ip address replace ${SSH_ADDRESS}/32 dev lo`);
  const hostKey = (await sshOk("gpu2", "cat /etc/ssh/ssh_host_ed25519_key.pub")).trim();
  editStack((config) => {
    const node = nodeIn(config, "gpu2");
    Object.assign(node, { state: "present", dataDir: DATA, hostKey, ssh: { ...node.ssh, address: SSH_ADDRESS } });
  });
  await up();
  await verifyNodes();
  expect((await get("node/gpu2")).status.addresses.map(({ address }) => address)).not.toContain(SSH_ADDRESS);
  await runPod(pod("tenant", on("gpu2")));
  const { uid } = (await get("pod/tenant")).metadata;
  await sshOk(
    "gpu2",
    `test -d ${DATA}/kubelet/pods/${uid} && test -d ${DATA}/containerd/io.containerd.content.v1.content`,
  );
  expect(await sshOk("gpu2", "cat /proc/self/mounts")).not.toContain(` ${DATA}/kubelet/`);
  await deletePod("tenant");
  await expectEmptyPreview();
  expect(await refused((config) => delete nodeIn(config, "gpu2").dataDir)).toContain("dataDir is unset");
});

step("without the data folder neither service starts, and with it `up` repairs the node", async () => {
  await sshOk(
    "gpu2",
    `set -e
     systemctl stop kubelet
     crictl --timeout 60s rmp --all --force
     systemctl stop containerd
     umount --recursive /var/lib/kubelet /var/lib/containerd
     # As after a boot. systemd hears of an unmount only a moment later.
     until systemctl stop var-lib-{containerd,kubelet}.mount; do ((SECONDS < 120)); sleep 0.2; done
     mv ${DATA} ${DATA}.away`,
  );
  const tries = "for unit in containerd kubelet; do systemctl start $unit 2>/dev/null || echo refused; done";
  expect(await sshOk("gpu2", `${tries}; ls -A ${DATA} 2>/dev/null; true`)).toBe("refused\nrefused\n");
  expect(await refused(() => {}, ["cp1"])).toMatch(/\[data-dir\] on gpu2: .*is missing/);
  await sshOk("gpu2", `mv ${DATA}.away ${DATA}`);
  await up();
  await verifyNodes();
});

step("leaving takes our data and mounts, and no other file; then all is as it was", async () => {
  edit("gpu2", { state: "absent" });
  await up();
  const left = `find ${DATA} /etc/systemd/system/var-lib-*.mount -type f 2>/dev/null
    grep -E ' /var/lib/(kubelet|containerd)' /proc/self/mounts; true`;
  expect((await sshOk("gpu2", left)).trim()).toBe(`${DATA}/theirs`);
  await sshOk("gpu2", `rm -r ${DATA}`);
  await moveDisks("/disks", "/var/lib");
  edit("gpu1", { kubelet: undefined });
  edit("cp2", { schedulable: undefined });
  edit("gpu2", { state: undefined, dataDir: undefined, ssh: undefined });
  await up();
  await sshOk("gpu2", `ip address del ${SSH_ADDRESS}/32 dev lo`);
  await verifyNodes();
  expect((await get("node/cp2")).spec.taints).toHaveLength(1);
  await expectEmptyPreview();
});
