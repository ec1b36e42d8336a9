import { lstatSync, readlinkSync, symlinkSync } from "node:fs";
import { osStep } from "../../../hosts/steps/host";
import { withNeeds } from "../../../hosts/steps/step";
import { FakeHost } from "../../support/bash";
import { labSite } from "../../support/sites";

const OS = { sources: withNeeds("os/swap", "os/security", "os/names", "os/kernel", "os/time") };

const UBUNTU = 'NAME="Ubuntu"\nID=ubuntu\nID_LIKE=debian\n';
const ROCKY = 'ID="rocky"\nID_LIKE="rhel centos fedora"\n';
const OPEN_EULER = 'NAME="openEuler"\nID="openEuler"\n';

const hostOf = (release: string, files: Record<string, string> = {}) =>
  new FakeHost({ "/etc/os-release": release, ...files });

describe("the family", () => {
  test.each([
    ["Ubuntu", UBUNTU, "debian"],
    ["Debian", "ID=debian\n", "debian"],
    ["Rocky", ROCKY, "rhel"],
    ["RHEL", 'ID="rhel"\nID_LIKE="fedora"\n', "rhel"],
    ["openEuler", OPEN_EULER, "rhel"],
  ])("of %s is found", async (_, release, family) => {
    expect(await hostOf(release).run("os_family", OS)).toBe(family);
  });

  test("of another system is refused", async () => {
    expect(await hostOf('ID=sles\nID_LIKE="suse"\n').failure("family refresh_trust", OS)).toMatch(
      /no supported operating system/,
    );
  });

  test.each([
    [UBUNTU, "/usr/local/share/ca-certificates/gpuplane-mirror.crt", "update-ca-certificates"],
    [OPEN_EULER, "/etc/pki/ca-trust/source/anchors/gpuplane-mirror.crt", "update-ca-trust extract"],
  ])("decides where a CA is trusted: %#", async (release, path, refresh) => {
    const host = hostOf(release).stub({ "update-ca-certificates": "", "update-ca-trust": "" });
    await host.run('put_text "$(family ca_path)" pem; family refresh_trust', OS);
    expect([host.read(path), host.calls()]).toEqual(["pem", [refresh]]);
  });
});

describe("packages", () => {
  const OURS = "kernel* *nvidia* cuda-drivers*";
  const HOLDS = "/var/lib/gpuplane/holds";
  const on = (parameters = {}) => ({
    ...OS,
    parameters: { HOLD_PACKAGES: true, HAS_GPU: true, HAS_RDMA: false, ...parameters },
  });

  test.each([
    ["no exclude line", "[main]\ngpgcheck=1\n", `[main]\ngpgcheck=1\nexclude=${OURS}\n`],
    [
      "the owner's excludes",
      "[main]\nexcludepkgs = kernel*,php*\n",
      "[main]\nexcludepkgs = kernel*,php* *nvidia* cuda-drivers*\n",
    ],
    [
      "a repository's excludes",
      "[main]\n[repo]\nexclude=kernel*\n",
      `[main]\nexclude=${OURS}\n[repo]\nexclude=kernel*\n`,
    ],
    ["no main section", "", `[main]\nexclude=${OURS}\n`],
  ])("are excluded once in a dnf.conf with %s", async (_, before, after) => {
    const host = hostOf(ROCKY, { "/etc/dnf/dnf.conf": before });
    expect(await host.run("observe holds -; hold_packages; hold_packages; observe holds -", on())).toMatch(
      /^not held: .*\nediting .*\nheld$/,
    );
    expect(host.read("/etc/dnf/dnf.conf")).toBe(after);
    await host.run("hold_packages", on({ HOLD_PACKAGES: false }));
    expect([host.read("/etc/dnf/dnf.conf"), host.read(HOLDS)]).toEqual([before || "[main]\n", undefined]);
  });

  test("that the owner has since excluded too, or between ours, stay excluded", async () => {
    const host = hostOf(ROCKY, {
      "/etc/dnf/dnf.conf": "[main]\nexclude=kernel* php*,*nvidia* kernel* kernel*-debug\n",
      [HOLDS]: "kernel*\n*nvidia*\ncuda-drivers*\n",
    });
    await host.run("hold_packages", on({ HOLD_PACKAGES: false }));
    expect(host.read("/etc/dnf/dnf.conf")).toBe("[main]\nexclude=php* kernel* kernel*-debug\n");
  });

  const RDMA = { HAS_GPU: false, HAS_RDMA: true };
  test.each([
    ["no card", { HAS_GPU: false }, { "/sys/module/bnxt_en/taint": "OE" }, "kernel", false],
    ["the kernel's own RDMA driver", RDMA, { "/sys/module/bnxt_re/taint": "" }, "kernel", false],
    ["a vendor's RDMA driver that is loaded", RDMA, { "/sys/module/bnxt_re/taint": "OE" }, "kernel", true],
    ["one that is not loaded yet", RDMA, {}, "updates/dkms", true],
  ])("on a node with %s: held or not", async (_, parameters, files, folder, held) => {
    const host = hostOf(ROCKY, { "/etc/dnf/dnf.conf": "[main]\n", ...files });
    await host.stub({ modinfo: `echo /lib/modules/7/${folder}/$2.ko` }).run("hold_packages", on(parameters));
    expect(host.read("/etc/dnf/dnf.conf")!.includes("kernel*")).toBe(held);
  });

  test.each([
    ["ours, and no other", { [HOLDS]: "linux-image-7\nlinux-image-6\n" }, ["apt-mark unhold linux-image-7"]],
    ["none of 0.1.0's", {}, []],
  ])("are released with apt where nothing needs them: %s", async (_, files, calls) => {
    const host = hostOf(UBUNTU, files).stub({
      "dpkg-query": "printf 'hold installed %s\\n' linux-image-7 linux-headers-7",
      "apt-mark": "",
    });
    await host.run("hold_packages", on({ HAS_GPU: false }));
    expect(host.calls(/^apt-mark/)).toEqual(calls);
  });

  test("of the kernel and of NVIDIA are held with apt, if installed and not yet held", async () => {
    const listing = [
      "install installed linux-image-7.0.0-14-generic",
      "hold installed linux-headers-generic",
      "install installed libnvidia-compute-580",
      "deinstall config-files linux-image-6.8.0-1-generic",
      "install installed util-linux",
      "install installed nvidia-fabricmanager-580",
    ];
    const host = hostOf(UBUNTU).stub({ "dpkg-query": `echo '${listing.join("\n")}'`, "apt-mark": "" });
    await host.run("hold_packages", on());
    expect(host.read(HOLDS)).not.toContain("linux-headers-generic");
    expect(host.calls(/^apt-mark/)).toEqual([
      "apt-mark hold linux-image-7.0.0-14-generic libnvidia-compute-580 nvidia-fabricmanager-580",
    ]);
  });

  test.each([
    ["apt-get", UBUNTU, [/--no-remove.*--download-only iptables$/, /--no-remove.*--no-download iptables$/]],
    ["dnf", ROCKY, [/--downloadonly iptables$/, /--cacheonly iptables$/]],
  ])("are installed with %s only after their download", async (manager, release, calls) => {
    const host = hostOf(release).stub({ [manager]: "" });
    await host.run("try_to_install; try_to_install iptables", OS);
    expect(host.calls()).toEqual(calls.map((call) => expect.stringMatching(call)));
  });

  test.each([
    ["apt-get", UBUNTU, "rdma-core ibverbs-providers"],
    ["dnf", OPEN_EULER, "rdma-core"],
  ])("that %s cannot download are a warning, and nothing is half installed", async (manager, release, packages) => {
    const host = hostOf(release).stub({ [manager]: "exit 100", rpm: "exit 1", "dpkg-query": "exit 1" });
    expect(await host.run("install_rdma_packages", OS)).toContain(`warning: could not install ${packages} from`);
    expect(host.calls(new RegExp(`^${manager}`))).toHaveLength(1);
  });
});

describe("the firewall", () => {
  const firewalld = (active: boolean, state: string) =>
    `case $1 in is-active) ${active} ;; is-enabled) echo ${state} ;; esac`;
  const STOP = ["systemctl disable --root=/ firewalld", "systemctl stop firewalld"];

  test.each([
    ["firewalld is on", { systemctl: firewalld(true, "enabled") }, STOP],
    ["firewalld is on", { systemctl: firewalld(false, "enabled") }, STOP],
    [
      "ufw is on",
      { systemctl: firewalld(false, "not-found"), ufw: "[[ $1 != status ]] || echo 'Status: active'" },
      ["ufw disable"],
    ],
    ["off", { systemctl: firewalld(false, "disabled"), ufw: "echo 'Status: inactive'" }, []],
  ])("is turned off, or left alone, when it says: %s", async (seen, stubs, changes) => {
    const host = new FakeHost().stub(stubs);
    expect((await host.run("observe firewall -; disable_firewall", OS)).split("\n")[0]).toBe(seen);
    expect(host.calls(/ (disable|stop)/)).toEqual(changes);
  });
});

test.each([
  ["Enforcing", "permissive", "permissive", ["setenforce permissive"]],
  ["Permissive", "enforcing", "enforcing", ["setenforce enforcing"]],
  ["Enforcing", "enforcing", "enforcing", []],
  ["Disabled", "enforcing", "disabled", []],
])("SELinux that is %s, and should be %s, ends up %s", async (now, wanted, atBoot, calls) => {
  const config = (mode: string) => `# SELINUX= can take three values\nSELINUX=${mode}\nSELINUXTYPE=targeted\n`;
  const host = new FakeHost({ "/etc/selinux/config": config(now.toLowerCase()) }).stub({
    getenforce: `echo ${now}`,
    setenforce: "",
  });
  await host.run(`set_selinux_mode ${wanted}`, OS);
  expect([host.read("/etc/selinux/config"), host.calls(/^setenforce/)]).toEqual([config(atBoot), calls]);
});

describe("time", () => {
  const OS = { sources: withNeeds("os/time"), parameters: { NTP_CLIENTS: "" } };
  const SYNC = "configure_time 10.0.0.1 10.0.0.2; settle restart-time-sync restart_time_sync";

  test.each([
    ["/etc/chrony/chrony.conf", UBUNTU, "chrony"],
    ["/etc/chrony.conf", ROCKY, "chronyd"],
  ])("servers join the owner's in %s, with one restart", async (path, release, unit) => {
    const host = hostOf(release, { [path]: "pool theirs iburst\n" }).stub({
      chronyd: "echo 'version 4.8 (+NTP +NTS)'",
      systemctl: "",
    });
    await host.run(`${SYNC}; ${SYNC}`, OS);
    expect(host.read(path)).toMatch(
      /^# BEGIN.*\nauthselectmode ignore\nserver 10.0.0.1 iburst prefer\nserver 10.0.0.2 iburst prefer\n# END.*\npool theirs iburst\n$/,
    );
    expect(host.calls(/restart/)).toEqual([`systemctl restart ${unit}`]);
  });

  test("chrony 3 gets no directive that it would reject", async () => {
    const host = hostOf(ROCKY).stub({ chronyd: "echo 'version 3.5 (+NTP +SIGND)'" });
    expect(await host.run("chrony_block 10.0.0.1", OS)).toBe("server 10.0.0.1 iburst prefer");
  });

  test("servers go to timesyncd on a host without chrony", async () => {
    const host = hostOf(UBUNTU).stub({ systemctl: "" });
    await host.run(SYNC, OS);
    expect(host.read("/etc/systemd/timesyncd.conf.d/gpuplane.conf")).toBe("[Time]\nNTP=\nNTP=10.0.0.1 10.0.0.2\n");
    expect(host.calls(/restart/)).toEqual(["systemctl restart systemd-timesyncd"]);
  });

  test("is left alone when the site names no server", async () => {
    const host = hostOf(ROCKY).stub({ chronyd: "", systemctl: "" });
    await host.run("configure_time; synchronise_time", OS);
    expect([host.read("/etc/chrony.conf"), host.calls()]).toEqual([undefined, []]);
  });
});

describe("swap", () => {
  const HEADING = "Filename Type Size Used Priority\n";
  const DISKS = "UUID=1 / ext4 defaults 0 1\n#/old none swap sw 0 0\n/dev/sdb /mnt/swap ext4 defaults 0 0\n";

  async function turnOff(fstab: string, active: string, units: string) {
    const host = new FakeHost({ "/etc/fstab": fstab, "/proc/swaps": HEADING + active });
    host.stub({ swapoff: "", systemctl: `[[ $1 != list-unit-files ]] || { echo '${units}'; [[ -n '${units}' ]]; }` });
    const [seen] = (await host.run("observe swap -; turn_swap_off", OS)).split("\n");
    return { seen, fstab: host.read("/etc/fstab"), changes: host.calls(/^swapoff|^systemctl (?!list)/) };
  }

  test("in fstab is commented out and turned off, and no other line changes", async () => {
    expect(await turnOff(`${DISKS}/swap.img\tnone\tswap\tsw\t0\t0`, "/swap.img file 1 0 -2\n", "")).toEqual({
      seen: "on: /swap.img",
      fstab: `${DISKS}# off for kubelet: /swap.img\tnone\tswap\tsw\t0\t0\n`,
      changes: ["swapoff --all"],
    });
  });

  test.each([
    ["a hand-written unit", "var-swapfile.swap enabled enabled", "disable --root=/ -- var-swapfile.swap"],
    ["zram-generator", "dev-zram0.swap generated -", "mask --root=/ -- dev-zram0.swap"],
    ["a zram service", "zramswap.service enabled enabled", "disable --root=/ -- zramswap.service"],
  ])("from %s cannot return at boot", async (_, unit, change) => {
    expect(await turnOff(DISKS, "", unit)).toEqual({
      seen: `on: ${unit.split(" ")[0]}`,
      fstab: DISKS,
      changes: [`systemctl ${change}`],
    });
  });

  test("that is off is left alone", async () => {
    expect(await turnOff(DISKS, "", "dev-zram0.swap masked -")).toEqual({ seen: "off", fstab: DISKS, changes: [] });
  });
});

describe("kernel settings", () => {
  test.each([
    ["128", "8192"],
    ["16384", "16384"],
  ])("a limit of %s becomes %s, now and at boot", async (before, after) => {
    const host = new FakeHost({ "/proc/sys/fs/inotify/max_user_instances": `${before}\n` });
    await host.run("raise_limits 'fs.inotify.max_user_instances>=8192'", OS);
    expect(host.read("/proc/sys/fs/inotify/max_user_instances")).toBe(`${after}\n`);
    expect(host.read("/etc/sysctl.d/99-zz-gpuplane-limits.conf")).toContain(`max_user_instances = ${after}\n`);
  });

  test("a value that the kernel shows with tabs is not set again", async () => {
    const host = new FakeHost({ "/proc/sys/net/ipv4/tcp_rmem": "1\t2\t3\n", "/proc/sys/net/ipv4/ip_forward": "0\n" });
    expect(await host.run("set_sysctls 'net.ipv4.tcp_rmem=1 2 3' net.ipv4.ip_forward=1", OS)).toBe(
      "setting net.ipv4.ip_forward to 1",
    );
  });

  test("AppArmor's restriction is lifted where the kernel has it, and skipped elsewhere", async () => {
    const path = "/proc/sys/kernel/apparmor_restrict_unprivileged_unconfined";
    const site = labSite();
    const { SYSCTLS } = osStep(site, site.nodes[0]).parameters;
    const run = { ...OS, parameters: { SYSCTLS: [...SYSCTLS].filter((each) => each.includes("apparmor")) } };
    for (const [files, after] of [
      [{ [path]: "1\n" }, "0\n"],
      [{}, undefined],
    ]) {
      const host = new FakeHost(files);
      await host.run('set_sysctls "${SYSCTLS[@]}"', run);
      expect(host.read(path)).toBe(after);
    }
  });

  test("lines that are read after ours and would undo them are turned off, and no others", async () => {
    const theirs = "# net.ipv4.ip_forward=0\nvm.swappiness = 1\nfs.a = 20\nnet.ipv4.ip_forward = 1\n";
    const host = new FakeHost({
      "/etc/sysctl.d/99-zz-gpuplane.conf": "# ours\nnet.ipv4.ip_forward = 1\n-kernel.b = 0\n",
      "/etc/sysctl.d/99-zz-gpuplane-limits.conf": "fs.a = 10\n",
      "/etc/sysctl.d/10-early.conf": "net.ipv4.ip_forward=0\n",
      "/etc/sysctl.d/zz-late.conf": "kernel/b=1\nfs.a=9\n",
      "/etc/sysctl.conf": `${theirs}net.ipv4.ip_forward=0\r\n`,
    });
    const seen = await host.run("observe sysctl_overrides -; disable_sysctl_overrides; observe sysctl_overrides -", OS);
    expect(seen).toMatch(/^\S+zz-late.conf \S+sysctl.conf\n[^]*\nnone$/);
    expect(
      ["sysctl.conf", "sysctl.d/zz-late.conf", "sysctl.d/10-early.conf"].map((name) => host.read(`/etc/${name}`)),
    ).toEqual([
      `${theirs}# off for gpuplane: net.ipv4.ip_forward=0\r\n`,
      "# off for gpuplane: kernel/b=1\n# off for gpuplane: fs.a=9\n",
      "net.ipv4.ip_forward=0\n",
    ]);
  });

  test("one that the kernel lacks is named", async () => {
    expect(await new FakeHost().failure("set_sysctls vm.unheard_of=1", OS)).toContain("refuses 1 for vm.unheard_of");
  });
});

describe("resolv.conf", () => {
  const ENSURE =
    'POD_RESOLV_CONF=$ROOT/etc/gpuplane/resolv.conf; claim_resolv_conf; echo ours >"$POD_RESOLV_CONF"; settle copy-resolv-conf copy_resolv_conf';
  const OURS = { "/etc/gpuplane/resolv.conf": "ours before\n" };

  test.each([
    ["is made where there is none", {}, "ours\n"],
    ["follows the site's servers while it is our copy", { "/etc/resolv.conf": "ours before\n" }, "ours\n"],
    ["stays the owner's where it works", { "/etc/resolv.conf": "theirs\n" }, "theirs\n"],
  ])("%s", async (_, files, after) => {
    const host = new FakeHost({ ...OURS, ...files });
    await host.run(ENSURE, OS);
    expect(host.read("/etc/resolv.conf")).toBe(after);
  });

  test("that is a dangling link is set aside, never written through", async () => {
    const host = new FakeHost(OURS);
    symlinkSync("stub-resolv.conf", host.path("/etc/resolv.conf"));
    await host.run(ENSURE, OS);
    expect(lstatSync(host.path("/etc/resolv.conf")).isFile()).toBe(true);
    expect([host.read("/etc/resolv.conf"), host.read("/etc/stub-resolv.conf")]).toEqual(["ours\n", undefined]);
    expect(readlinkSync(host.path("/etc/resolv.conf.before-gpuplane"))).toBe("stub-resolv.conf");
  });
});

test.each([
  ["0x14e4", 0],
  ["0x15b3", 1],
])("an RDMA device on a card of vendor %s gives the Broadcom node's wait the status %i", async (vendor, status) => {
  const card = "/sys/bus/pci/devices/0000:e1:00.0";
  const host = new FakeHost({ [`${card}/vendor`]: `${vendor}\n`, [`${card}/infiniband/rdma0/node_type`]: "" });
  const run = { sources: ["host/os"], parameters: { RDMA_VENDOR: "14e4" } };
  expect((await host.step("has_rdma_device", run)).status).toBe(status);
});

test("a folder that Cilium writes to is made root's, and its drift shows", async () => {
  const body =
    'mkdir -m 775 "$ROOT/bin2"; observe folder "$ROOT/bin2"; own_folder "$ROOT/bin2"; observe folder "$ROOT/bin2"';
  expect(await new FakeHost().run(body, { sources: ["host/runtime"] })).toMatch(/^\d+:775\nroot's$/);
});
