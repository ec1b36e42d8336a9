import { checkHosts } from "../../../hosts/checks";
import { machineFunctions, machineScript, parseMachine } from "../../../hosts/survey/machine";
import { FakeHost } from "../../support/bash";
import { labNodes, siteWith } from "../../support/sites";
import {
  BARE,
  check,
  checkOne,
  clock,
  disk,
  interfaces,
  JOINED,
  LAB,
  link,
  modules,
  NOW,
  only,
  PREPARED,
  surveyed,
  unit,
} from "./surveys";

const MINUTE = 60_000;

test("healthy hosts pass, bare or joined", () => {
  expect(check({})).toEqual([]);
  expect(check({ "*": { progress: JOINED } })).toEqual([]);
});

test("every problem of every host is reported at once", () => {
  expect(
    check({ "k8s-cp1": { lines: { "missing-tool": ["tar", "gzip"], cpus: "1" } }, "gpu-h200": { lines: { pci: [] } } }),
  ).toEqual(only(/^refuse gpu-present \[gpu-h200]/, /^refuse tools \[k8s-cp1].*tar, gzip/, /^refuse cpu \[k8s-cp1]/));
});

test("a leaving host need not be fit to stay", () => {
  const site = siteWith({ nodes: labNodes({ "gpu-h200": { state: "absent" } }) });
  expect(check({ "gpu-h200": { lines: { pci: [], "missing-tool": "tar" }, progress: JOINED } }, site)).toEqual([]);
});

test("a survey that was cut short is not taken for a host without problems", () => {
  expect(() => parseMachine("clock-start\t1\n", { sentAt: 0, receivedAt: 1 })).toThrow(/end of the machine/);
});

describe("system", () => {
  test.each([
    [['ID="rocky"', 'ID_LIKE="rhel centos fedora"']],
    [['ID="openEuler"']],
    [["ID=debian"]],
    [["ID=pop", "ID_LIKE='ubuntu debian'"]],
  ])("%j is supported", (os) => expect(checkOne({ os })).toEqual([]));

  test.each(["5.10.0-60.oe2203.x86_64", "5.14.0-611.el9.x86_64", "6.1.0", "7.1.8-1-default"])(
    "kernel %s passes",
    (kernel) => expect(checkOne({ uname: `aarch64\t${kernel}` })).toEqual([]),
  );

  test.each([
    ["another OS", { os: ['PRETTY_NAME="openSUSE Leap"', "ID=opensuse", "ID_LIKE=suse"] }, /^refuse os .*openSUSE/],
    ["no systemd", { systemd: [] }, /^refuse os .*not booted with systemd/],
    ["another architecture", { uname: "ppc64le\t6.8.0" }, /^refuse architecture .*ppc64le/],
    ["an old kernel", { uname: "x86_64\t5.4.0-216-generic" }, /^refuse kernel .*5\.4\.0/],
    ["a kernel on which this Cilium exits", { uname: "x86_64\t7.2.0-1-default" }, /^refuse kernel .*1\.20\.2/],
    ["RHEL 8's glibc", { libc: "glibc 2.28" }, /^refuse glibc .*2\.28/],
    ["a missing module", modules({ br_netfilter: "missing" }), /^refuse kernel-modules .*br_netfilter/],
    ["cgroup v1", { "cgroup-controllers": [] }, /^refuse cgroup .*v1/],
    ["no memory controller", { "cgroup-controllers": "cpuset cpu pids" }, /^refuse cgroup .*: memory\./],
    ["an immutable file", { attributes: "----i---------e---- /etc/resolv.conf" }, /chattr -ia \/etc\/resolv.conf/],
    ["little memory", { memory: "MemTotal: 1500000 kB" }, /^refuse memory .*1464 MiB/],
    ["noexec", { disk: disk("/usr/local/bin", 80, "rw,noexec") }, /^refuse disk-mount .*bin is on \/, .*noexec/],
    ["a read-only disk", { disk: disk("/var/lib/kubelet", 80, "ro") }, /^refuse disk-mount .*mounted ro/],
  ])("%s is refused", (_, lines, finding) => expect(checkOne(lines)).toEqual(only(finding)));

  test("Rocky 9's glibc passes, and Linux 7.2 with a Cilium that knows it", () => {
    const site = siteWith({ versions: { cilium: "1.20.2" } });
    expect(checkOne({ libc: "glibc 2.34", uname: "x86_64\t7.2.0" }, BARE, site)).toEqual([]);
  });

  test.each([
    ["v1.34.3", [], []],
    ["v1.35.0", [], only(/or add SystemVerification/)],
    ["v1.35.0", ["SystemVerification"], []],
  ])(
    "cgroup v1 that kubelet %s accepts, with kubeadm overlooking %j",
    (kubernetes, ignorePreflightErrors, findings) => {
      const site = siteWith({
        versions: { kubernetes },
        cluster: { kubelet: { failCgroupV1: false }, ignorePreflightErrors },
      });
      expect(checkOne({ "cgroup-controllers": [] }, BARE, site)).toEqual(findings);
    },
  );

  test("reservations that a host cannot meet are refused", () => {
    const site = siteWith({ cluster: { kubelet: { systemReserved: { memory: "32Gi" } } } });
    expect(check({}, site)).toEqual(Array(5).fill(expect.stringMatching(/^refuse memory .*15\.3 GiB/)));
  });

  test("a new GPU node is warned of a small disk, wherever containerd's root is", () => {
    const site = siteWith({ containerd: { config: { root: "/data/containerd/" } } });
    expect(machineScript(site, site.nodes[0])).not.toContain("/var/lib/containerd");
    const lines = { disk: disk("/data/containerd", 70) };
    expect(check({ "gpu-h200": { lines }, "k8s-cp1": { lines } }, site)).toEqual(only(/^warn disk-space \[gpu-h200]/));
  });

  test("one CPU is enough for a worker, and a warning where kubeadm is told to overlook it", () => {
    expect(check({ "gpu-h200": { lines: { cpus: "1" } } })).toEqual([]);
    const site = siteWith({ cluster: { ignorePreflightErrors: ["NumCPU"] } });
    expect(checkOne({ cpus: "1" }, BARE, site)).toEqual(only(/^warn cpu/));
  });

  test("a full disk is refused on a new host, and only warned of once our own images fill it", () => {
    const lines = { disk: [disk("/var/lib/containerd", 3), disk("/var/lib/kubelet", 3)] };
    expect(checkOne(lines)).toEqual(only(/^refuse disk-space .*3\.0 of 100 GiB are free on \/, which holds \/var/));
    expect(checkOne(lines, PREPARED)).toEqual(only(/^warn disk-space/));
  });

  test("a slow disk is warned of, and a hopeless one refused", () => {
    expect(checkOne({ "disk-latency": "600\t20" })).toEqual(only(/^warn disk-latency .*30 ms/));
    expect(checkOne({ "disk-latency": "5010\t20" })).toEqual(only(/^refuse disk-latency/));
    expect(checkOne({ "disk-latency": "5010\t20" }, JOINED)).toEqual([]);
  });
});

describe("cloned machines", () => {
  test("a shared machine-id names both hosts and how to regenerate it", () => {
    expect(checkOne({ "machine-id": "id-of-k8s-cp2" })).toEqual(
      only(/^refuse cloned-identity \[k8s-cp1,k8s-cp2].*machine-id.*systemd-machine-id-setup/),
    );
  });

  test("a shared product UUID is refused, whatever its case", () => {
    expect(checkOne({ "product-uuid": "UUID-OF-K8S-CP3" })).toEqual(only(/\[k8s-cp1,k8s-cp3].*product_uuid/));
  });

  test("a shared MAC address is refused", () => {
    const lines = interfaces(link("eno1", ["192.168.222.10/24"], { address: "02:00:00:00:00:11" }));
    expect(checkOne(lines)).toEqual(only(/^refuse cloned-identity \[k8s-cp1,k8s-cp2].*MAC/));
  });

  test("absent DMI files and empty ids are not duplicates", () => {
    expect(check({ "*": { lines: { "product-uuid": [], "machine-id": "" } } })).toEqual([]);
  });
});

describe("clocks", () => {
  const withNtp = siteWith({ network: { ntpServers: ["192.168.222.1"] } });

  test("a host 20 minutes behind is refused with its offset", () => {
    expect(checkOne(clock(-20 * MINUTE))).toEqual(only(/^refuse clock-skew \[k8s-cp1].*20 minutes\) behind that of /));
  });

  test("of two hosts, the one that also disagrees with this machine is blamed", () => {
    for (const sign of [1, -1]) {
      const pair = surveyed({ "k8s-cp2": { lines: clock(sign * 20 * MINUTE) } }).slice(2, 4);
      expect(checkHosts(LAB, pair).map(({ nodes }) => nodes)).toEqual([["k8s-cp2"]]);
    }
  });

  test("a slow round trip is not skew", () => {
    const hosts = surveyed();
    const slow = parseMachine(`clock-start\t${NOW + 90_000}\nclock-end\t${NOW + 91_000}\n`, {
      sentAt: NOW,
      receivedAt: NOW + 180_000,
    });
    hosts[0] = { ...hosts[0]!, machine: { ...hosts[0]!.machine, clockOffsetMs: slow.clockOffsetMs } };
    expect(checkHosts(LAB, hosts)).toEqual([]);
  });

  test("skew is a warning where up will set the clock", () => {
    const changes = { "*": { lines: { chrony: "" } }, "k8s-cp1": { lines: clock(20 * MINUTE) } };
    expect(check(changes, withNtp)).toEqual(only(/^warn clock-skew \[k8s-cp1].*ahead of/));
  });

  test("a clock that runs free is warned of, unless up will set it", () => {
    const changes = { "*": { lines: { chrony: "" } }, "k8s-cp1": { lines: { synchronised: "no" } } };
    expect(check(changes)).toEqual(only(/^warn time-service \[k8s-cp1]/));
    expect(check(changes, withNtp)).toEqual([]);
  });

  test("NTP servers need a service that follows them", () => {
    const timesyncd = { lines: { unit: unit("systemd-timesyncd.service", "inactive"), chrony: [] } };
    const changes = { "*": { lines: { chrony: "" } }, "k8s-cp1": timesyncd, "k8s-cp2": { lines: { chrony: [] } } };
    expect(check(changes, withNtp)).toEqual(only(/^refuse time-service \[k8s-cp2]/));
  });

  test("hosts that agree with each other but not with this machine are refused", () => {
    expect(check({ "*": { lines: clock(60 * MINUTE) } })).toEqual(only(/^refuse clock-operator \[].*60 minutes/));
    expect(check({ "*": { lines: clock(MINUTE) } })).toEqual(only(/^warn clock-operator/));
  });
});

describe("what an earlier owner left", () => {
  test.each([
    [{ unit: unit("iptables.service", "active") }, /^warn firewall .*iptables.service/],
    [{ unit: unit("nftables.service", "active") }, /^warn firewall .*nftables.service/],
    [
      { iptables: ["nft\t-P FORWARD ACCEPT", "nft\t-A FORWARD -j REJECT --reject-with icmp-host-prohibited"] },
      /^warn forward-policy/,
    ],
  ])("%j is warned of", (lines, finding) => expect(checkOne(lines)).toEqual(only(finding)));

  test("a resolver that does not know the mirror is refused, since up leaves it alone", () => {
    const site = siteWith({ network: { dnsServers: ["192.168.222.1"] }, mirror: { address: null } });
    const mirror = "6\t000||\tcurl: (6) Could not resolve host";
    expect(checkOne({ mirror }, BARE, site)).toEqual(only(/^warn host-mirror/));
    expect(checkOne({ mirror, "owners-resolver": "" }, BARE, site)).toEqual(only(/^refuse host-mirror/));
  });

  test.each([
    ["theirs", "/ / ext4", "hosts hostname"],
    ["ours", "/swap none swap", "hosts hostname resolv.conf fstab"],
  ])("with %s as resolv.conf and %j in fstab, only %s must be writable", async (resolver, fstab, files) => {
    const host = new FakeHost({ "/etc/resolv.conf": resolver, "/ours": "ours", "/etc/fstab": fstab }).stub({
      lsattr: "",
    });
    await host.bash(`${machineFunctions()}\nsurvey_edited_files etc ours`);
    expect(host.calls().join().replaceAll("etc/", "")).toBe(`lsattr -d ${files}`);
  });
});
