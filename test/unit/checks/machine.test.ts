import { checkHosts } from "../../../hosts/checks";
import { parseMachine } from "../../../hosts/machine";
import { labNodes, siteWith } from "../../support/sites";
import { BARE, check, checkOne, clock, disk, interfaces, JOINED, LAB, link, modules, NOW } from "./surveys";
import { only, PREPARED, surveyed, unit } from "./surveys";

const MINUTE = 60_000;

test("healthy hosts pass, bare or joined", () => {
  expect(check({})).toEqual([]);
  expect(check({ "*": { standing: JOINED } })).toEqual([]);
});

test("every problem of every host is reported at once", () => {
  expect(
    check({ "k8s-cp1": { lines: { "missing-tool": ["tar", "gzip"], cpus: "1" } }, "gpu-h200": { lines: { pci: [] } } }),
  ).toEqual(only(/^refuse gpu-present \[gpu-h200]/, /^refuse tools \[k8s-cp1].*tar, gzip/, /^refuse cpu \[k8s-cp1]/));
});

test("a leaving host need not be fit to stay", () => {
  const site = siteWith({ nodes: labNodes({ "gpu-h200": { state: "absent" } }) });
  expect(check({ "gpu-h200": { lines: { pci: [], "missing-tool": "tar" }, standing: JOINED } }, site)).toEqual([]);
});

test("a survey that was cut short is not taken for a host without problems", () => {
  expect(() => parseMachine("machine\tclock-start\t1\n", { sentAt: 0, receivedAt: 1 })).toThrow(/end of the machine/);
});

describe("system", () => {
  test.each([
    [['ID="rocky"', 'ID_LIKE="rhel centos fedora"']],
    [['ID="openEuler"']],
    [["ID=debian"]],
    [["ID=pop", "ID_LIKE='ubuntu debian'"]],
  ])("%j is supported", (os) => expect(checkOne({ os })).toEqual([]));

  test.each(["5.10.0-60.oe2203.x86_64", "5.14.0-611.el9.x86_64", "4.18.0-553.16.1.el8_10.x86_64", "6.1.0"])(
    "kernel %s passes",
    (kernel) => expect(checkOne({ uname: `aarch64\t${kernel}` })).toEqual([]),
  );

  test.each([
    ["another OS", { os: ['PRETTY_NAME="openSUSE Leap"', "ID=opensuse", "ID_LIKE=suse"] }, /^refuse os .*openSUSE/],
    ["no systemd", { systemd: [] }, /^refuse os .*not booted with systemd/],
    ["another architecture", { uname: "ppc64le\t6.8.0" }, /^refuse architecture .*ppc64le/],
    ["an old kernel", { uname: "x86_64\t5.4.0-216-generic" }, /^refuse kernel .*5\.4\.0/],
    ["RHEL 8.9's kernel", { uname: "x86_64\t4.18.0-513.5.1.el8_9.x86_64" }, /^refuse kernel /],
    ["a missing module", modules({ br_netfilter: "missing" }), /^refuse kernel-modules .*br_netfilter/],
    ["cgroup v1", { "cgroup-controllers": [] }, /^refuse cgroup .*v1/],
    ["no memory controller", { "cgroup-controllers": "cpuset cpu pids" }, /^refuse cgroup .*: memory\./],
    ["an immutable file", { attributes: "----i---------e---- /etc/resolv.conf" }, /chattr -ia \/etc\/resolv.conf/],
    ["little memory", { memory: "MemTotal: 1500000 kB" }, /^refuse memory .*1464 MiB/],
    ["noexec", { disk: disk("/usr/local/bin", 80, "rw,noexec") }, /^refuse disk-mount .*noexec/],
    ["a read-only disk", { disk: disk("/var/lib/kubelet", 80, "ro") }, /^refuse disk-mount .*mounted ro/],
  ])("%s is refused", (_, lines, finding) => expect(checkOne(lines)).toEqual(only(finding)));

  test("cgroup v1 passes when the site opts in", () => {
    const site = siteWith({ cluster: { kubelet: { failCgroupV1: false } } });
    expect(checkOne({ "cgroup-controllers": [] }, BARE, site)).toEqual([]);
  });

  test("one CPU is enough for a worker, and a warning where kubeadm is told to overlook it", () => {
    expect(check({ "gpu-h200": { lines: { cpus: "1" } } })).toEqual([]);
    const site = siteWith({ cluster: { ignorePreflightErrors: ["NumCPU"] } });
    expect(checkOne({ cpus: "1" }, BARE, site)).toEqual(only(/^warn cpu/));
  });

  test("a full disk is refused on a new host, and only warned of once our own images fill it", () => {
    const lines = { disk: [disk("/var/lib/containerd", 3), disk("/var/lib/kubelet", 3)] };
    expect(checkOne(lines)).toEqual(only(/^refuse disk-space .*3\.0 of 100 GiB/));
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
    const slow = parseMachine(`machine\tclock-start\t${NOW + 90_000}\nmachine\tclock-end\t${NOW + 91_000}\n`, {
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
