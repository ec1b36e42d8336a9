import { mkdirSync, symlinkSync } from "node:fs";
import { parse } from "yaml";
import { dataMountUnits } from "../../../hosts/files/data-dir";
import { allocatable, kubeletConfiguration } from "../../../hosts/files/kubelet";
import { osStep } from "../../../hosts/steps/host";
import { kubeletStep } from "../../../hosts/steps/programs";
import { withNeeds } from "../../../hosts/steps/step";
import { mergeOverrides } from "../../../lib/merge";
import { quantity } from "../../../lib/quantity";
import { FakeHost, IMPATIENT } from "../../support/bash";
import { labSite, siteWith } from "../../support/sites";

const nodeOf = (site, name) => site.nodes.find((node) => node.name === name);

describe("reservations", () => {
  const RESERVE = 'reserve_by_size "${SIZED_RESERVATIONS[@]}"';
  const STATIC = {
    cpuManagerPolicy: "static",
    memoryManagerPolicy: "Static",
    reservedMemory: [{ numaNode: 0, limits: { memory: "612Mi" } }],
  };

  test.each([
    ["k8s-cp1", 2, 2, {}, ["100m", "256Mi", "100m", "256Mi"]],
    ["k8s-cp1", 2, 24, {}, ["100m", "256Mi", "100m", "256Mi"]],
    ["gpu-h200", 2, 24, {}, ["250m", "2048Mi", "250m", "2048Mi"]],
    ["gpu-h200", 96, 503.6, {}, ["480m", "5030Mi", "480m", "5030Mi"]],
    ["gpu-h200", 512, 3000, {}, ["2000m", "16384Mi", "2000m", "16384Mi"]],
    ["k8s-cp1", 64, 256, { systemReserved: { memory: "1Gi" } }, ["320m", "1Gi", "320m", "2560Mi"]],
    [
      "k8s-cp1",
      64,
      256,
      { systemReserved: null, kubeReserved: { cpu: null } },
      [undefined, undefined, undefined, "2560Mi"],
    ],
    ["k8s-cp1", 64, 256, STATIC, ["100m", "256Mi", "100m", "256Mi"]],
  ])(
    "on %s with %i CPUs, %d GiB and %j are the same on the host and in the checks",
    async (name, cpus, gib, kubelet, amounts) => {
      const site = labSite();
      const node = { ...nodeOf(site, name), kubelet };
      const kib = Math.floor(gib * 2 ** 20);
      const host = new FakeHost({ "/proc/meminfo": `MemTotal:  ${kib} kB\nMemFree: 1 kB\n` }).stub({
        nproc: `echo ${cpus}`,
      });
      await host.run(RESERVE, { sources: ["os/size"], parameters: kubeletStep(site, node).parameters });
      const sized = parse(host.read("/etc/gpuplane/kubelet.conf.d/60-gpuplane-size.conf") ?? "{}");
      const { systemReserved, kubeReserved } = mergeOverrides(kubeletConfiguration(site, node), sized) as typeof sized;
      const got = [systemReserved, kubeReserved].flatMap((each) => [each?.cpu, each?.memory]);
      expect(got).toEqual(amounts);
      const [systemCpu, systemMemory, kubeCpu, kubeMemory] = got.map(quantity);
      expect(allocatable(site, node, "cpu", cpus)).toBeCloseTo(cpus - systemCpu - kubeCpu, 5);
      const evictable = kib * 1024 * (node.gpu ? 0.99 : 1);
      expect(allocatable(site, node, "memory", kib * 1024)).toBeCloseTo(evictable - systemMemory - kubeMemory, 0);
    },
  );

  test("restart kubelet only when a new size changes them", async () => {
    const site = labSite();
    const run = { sources: ["os/size"], parameters: kubeletStep(site, nodeOf(site, "k8s-cp1")).parameters };
    const host = new FakeHost({ "/proc/meminfo": "MemTotal: 16000000 kB\n" });
    const restarts = (cpus) =>
      host.stub({ nproc: `echo ${cpus}` }).run(`{ ${RESERVE}; } >&2; settle restart-kubelet echo yes`, run);
    expect([await restarts(2), await restarts(4), await restarts(64)]).toEqual(["yes", "", "yes"]);
  });
});

describe("dataDir", () => {
  const UNIT = "/etc/systemd/system/var-lib-kubelet.mount";
  const MOUNT = 'mount_data_dir "$ROOT/data"';
  const hostWith = (files = {}) =>
    new FakeHost(files).stub({ mountpoint: "false", systemctl: "[[ $1 != is-active ]]" });
  const runOn = (host: FakeHost) => ({
    sources: withNeeds("os/data-dir"),
    files: dataMountUnits({ ...labSite().nodes[0], dataDir: host.path("/data") }).map((file) => ({
      ...file,
      path: host.path(file.path),
    })),
  });
  const stateOn = (host: FakeHost, dataDir = "$ROOT/data") => host.run(`data_state kubelet "${dataDir}"`, runOn(host));

  test("is mounted by units that need its folders, and is never made anew", async () => {
    const host = hostWith({ "/data/theirs": "" });
    await host.run(MOUNT, runOn(host));
    expect(host.calls(/reload|start/)).toEqual([
      "systemctl daemon-reload",
      "systemctl start var-lib-containerd.mount",
      "systemctl start var-lib-kubelet.mount",
    ]);
    expect(host.read(UNIT)).toContain(`AssertPathIsDirectory=${host.path("/data/kubelet")}\n`);
    expect([await stateOn(host), await stateOn(host, ""), await stateOn(host, "/other")]).toEqual([
      "unmounted",
      "elsewhere",
      "elsewhere",
    ]);
    expect(await host.failure('mount_data_dir ""', runOn(host))).toContain("elsewhere");
    expect(await host.failure(`rm -r "$ROOT/data"/*; ${MOUNT}`, runOn(host))).toContain("gone");
  });

  test.each([
    ["missing", {}],
    ["used", { "/data/kubelet/.hidden": "" }],
    ["occupied", { "/data/theirs": "", "/var/lib/kubelet/config.yaml": "" }],
    ["occupied", { "/data/theirs": "", [UNIT]: "[Mount]\nWhat=/dev/sdb\n" }],
  ])("that is %s is not mounted", async (state, files) => {
    const host = hostWith(files);
    expect(await host.failure(MOUNT, runOn(host))).toContain(`(${state})`);
    expect(host.calls(/^systemctl/)).toEqual([]);
    expect(await stateOn(host, "")).toBe("there");
  });

  test("is not taken for mounted where the usual folder is a link to it", async () => {
    const host = hostWith({ "/var/lib/other": "" }).stub({ mountpoint: "" });
    mkdirSync(host.path("/data/kubelet"), { recursive: true });
    symlinkSync(host.path("/data/kubelet"), host.path("/var/lib/kubelet"));
    expect(await stateOn(host)).toBe("occupied");
  });
});

describe("a node that serves time", () => {
  const site = siteWith({ network: { ntpServers: ["k8s-cp1", "k8s-cp2"] } });
  const SYNC = `${IMPATIENT}; configure_time "\${NTP_SERVERS[@]}"; synchronise_time "\${NTP_SERVERS[@]}"`;
  const runOn = (name) => ({ sources: withNeeds("os/time"), parameters: osStep(site, nodeOf(site, name)).parameters });
  const hostWith = (ss) =>
    new FakeHost({ "/etc/os-release": "ID=debian\n", "/etc/chrony/chrony.conf": "" }).stub({
      chronyd: "",
      chronyc: "",
      systemctl: "",
      journalctl: "",
      ss,
    });
  const SERVING = ["allow 192.168.222.0/24", "local stratum 10"];

  test.each([
    ["k8s-cp1", SERVING, 0],
    ["k8s-cp2", [...SERVING, "server k8s-cp1 iburst prefer"], 1],
    ["k8s-cp3", ["server k8s-cp1 iburst prefer", "server k8s-cp2 iburst prefer"], 1],
  ])("%s has %j, and waits %i times", async (name, lines, waits) => {
    const host = hostWith("echo UNCONN");
    await host.run(SYNC, runOn(name));
    expect(host.read("/etc/chrony/chrony.conf")!.match(/^\w.*/gm)).toEqual(lines);
    expect(host.calls(/waitsync/)).toHaveLength(waits);
  });

  test("fails where chrony does not listen", async () => {
    expect(await hostWith("").failure(SYNC, runOn("k8s-cp1"))).toContain("port 123");
  });
});
