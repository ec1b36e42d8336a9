import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { machineFunctions, machineScript, parseMachine } from "../../../hosts/survey/machine";
import { siteWith } from "../../support/sites";

let root: string;
beforeEach(() => (root = mkdtempSync(join(tmpdir(), "survey-"))));
afterEach(() => rmSync(root, { recursive: true }));

function write(path: string, text: string) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text, { mode: 0o755 });
}

const stub = (name: string, body: string) => write(`bin/${name}`, `#!/bin/bash\n${body}\n`);

function bash(input: string, env: Record<string, string> = {}) {
  return execFileSync("/bin/bash", ["-s"], {
    input,
    cwd: root,
    env: { PATH: `${root}/bin:${process.env.PATH}`, ...env },
  }).toString();
}

function probe(calls: string) {
  const stdout = bash(
    `${machineFunctions()}\nexec 2>/dev/null\nfact clock-start 0\n${calls}\ncollect_background\nfact clock-end 0`,
  );
  return parseMachine(stdout, { sentAt: 0, receivedAt: 0 });
}

describe("the whole script", () => {
  const site = siteWith({ mirror: { url: "https://mirror.test:8443" } });
  const script = machineScript(site, site.nodes[0]!);

  // With an ip that knows no route and a curl of our own, nothing leaves this machine.
  beforeEach(() => {
    stub("ip", "exit 1");
    stub("curl", 'cat >/dev/null; echo "$*" >curl-arguments; printf "\\n200|127.0.0.1|text/plain"');
  });

  test("leaves the surrounding shell, its options and its input alone", () => {
    const stdout = bash(`set -euo pipefail\ntrap 'echo trapped' ERR\n${script}echo "after $- \${role-unset}"\n`);
    expect(stdout.split("\n").filter((line) => !/^[a-z-]+(\t|$)/.test(line))).toEqual([
      expect.stringMatching(/^after e.*u.* unset$/),
      "",
    ]);
  });

  test("asks the mirror at its configured address, past any proxy or .curlrc", () => {
    bash(script);
    expect(readFileSync(join(root, "curl-arguments"), "utf8")).toMatch(
      /^--disable .*--noproxy \* .*--resolve mirror.test:8443:192.168.222.50 .*\/SHA256SUMS$/m,
    );
  });

  test("reads the same instant in another time zone, through noise", () => {
    const sentAt = Date.now();
    const stdout = bash(`echo 'Welcome to this machine'\n${script}`, { TZ: "CST-8" });
    const { least, most } = parseMachine(stdout, { sentAt, receivedAt: Date.now() }).clockOffsetMs;
    expect([least <= 0, most >= 0]).toEqual([true, true]);
  });

  test("names the missing tools on a host that has next to none", () => {
    symlinkSync("/bin/cat", join(root, "bin/cat"));
    const { missingTools } = parseMachine(bash(script, { PATH: `${root}/bin` }), { sentAt: 0, receivedAt: 0 });
    expect(missingTools).toEqual(expect.arrayContaining(["tar", "awk", "grep"]));
    expect(missingTools).not.toContain("curl");
  });
});

test("a PCI device is read with the driver that holds it", () => {
  const devices = {
    "0000:19:00.0": "10de 2335 030200",
    "0000:e1:00.0": "14e4 16d7 020000",
    "0000:00:00.0": "8086 1 060000",
  };
  for (const [address, ids] of Object.entries(devices)) {
    ["vendor", "device", "class"].forEach((file, index) =>
      write(`pci/${address}/${file}`, `0x${ids.split(" ")[index]}\n`),
    );
  }
  symlinkSync("../../drivers/nouveau", join(root, "pci/0000:19:00.0/driver"));
  ["net/ens1", "net/ens2", "infiniband/bnxt_re0"].forEach((path) => write(`pci/0000:e1:00.0/${path}/uevent`, ""));
  expect(probe("survey_pci pci").pci).toMatchObject([
    { address: "0000:19:00.0", vendor: "10de", driver: "nouveau", interfaces: [] },
    { vendor: "14e4", driver: undefined, interfaces: ["ens1", "ens2"], rdmaDevices: ["bnxt_re0"] },
  ]);
});

test.each([
  ["has its auxiliary device", "bnxt_en.rdma.0", "bnxt_re", false],
  ["has none", "power", "bnxt_re", true],
  ["has none on a kernel that makes none", "power", "", false],
])("RoCE of a Broadcom card that %s", (_, entry, aliasOwner, rdmaOffInFirmware) => {
  const card = "pci/0000:e1:00.0";
  Object.entries({ vendor: "14e4", device: "16d7", class: "020000" }).forEach(([file, id]) =>
    write(`${card}/${file}`, `0x${id}\n`),
  );
  write(`${card}/${entry}/uevent`, "");
  symlinkSync("../../drivers/bnxt_en", join(root, card, "driver"));
  stub("modprobe", `echo ${aliasOwner}`);
  expect(probe("survey_pci pci").pci).toMatchObject([{ rdmaOffInFirmware }]);
});

test("nvidia-smi is run only once the module is loaded, and its failure is kept", () => {
  stub("nvidia-smi", "touch asked; echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18");
  expect(probe("survey_nvidia version").nvidia).toBeUndefined();
  expect(readdirSync(root)).not.toContain("asked");
  write("version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.15  Tue Mar  5\nGCC version: 12.2.0\n");
  expect(probe("survey_nvidia version").nvidia).toMatchObject({
    version: "550.54.15",
    open: false,
    failure: { status: 18, message: expect.stringContaining("mismatch") },
  });
});

test("a program is reported once with its version and package, on either package manager", () => {
  write("usr/containerd", "#!/bin/bash\necho containerd containerd.io 1.7.27 05044ec");
  symlinkSync("usr", join(root, "merged"));
  const programs = () => probe("survey_programs 'usr merged' containerd k3s").programs;
  stub("dpkg-query", 'echo "containerd.io: $2"');
  expect(programs()).toMatchObject([{ name: "containerd", version: "1.7.27", package: "containerd.io" }]);
  stub("dpkg-query", "exit 1");
  stub("rpm", "printf moby-containerd");
  expect(programs()).toMatchObject([{ package: "moby-containerd" }]);
  stub("rpm", "echo file is not owned by any package; exit 1");
  expect(programs()).toMatchObject([{ package: undefined }]);
});

test("a running daemon is found with its containers", () => {
  symlinkSync("/bin/sleep", join(root, "dockerd"));
  stub("docker", "echo 'wiki (mediawiki:1)'");
  const facts = probe(
    "./dockerd 20 & until [[ $(</proc/$!/comm) == dockerd ]]; do :; done; survey_daemons dockerd; kill $!",
  );
  expect(facts.daemons).toContainEqual(expect.objectContaining({ name: "dockerd" }));
  expect(facts.containers).toContainEqual({ runtime: "dockerd", name: "wiki (mediawiki:1)" });
});

test("a proxy setting is reported by its file alone, unless it is empty or a comment", () => {
  write("a.conf", '[Service]\nEnvironment="NO_PROXY=x" "https_proxy=http://user:hunter2@proxy:3128"\n');
  write("b.conf", '[Service]\n#Environment=HTTP_PROXY=http://proxy\nEnvironment="HTTP_PROXY=" NO_PROXY=x\n');
  const facts = probe("survey_proxy_settings *.conf");
  expect(facts.proxyFiles).toEqual(["a.conf"]);
  expect(JSON.stringify(facts)).not.toContain("hunter2");
});

test("a sysctl file that another of its name hides does not count", () => {
  write("etc/zz-masked.conf", "");
  write("lib/zz-masked.conf", "net.ipv4.conf.all.rp_filter = 1\n");
  write("lib/zz-live.conf", "net.ipv4.conf.*.rp_filter = 1");
  expect(probe("survey_rp_filter etc lib").rpFilterSettings).toEqual([
    { file: "lib/zz-live.conf", key: "net.ipv4.conf.*.rp_filter", value: "1" },
  ]);
});

test("modules are looked up without being loaded", () => {
  stub("modprobe", "[[ $1 == --dry-run ]] || touch loaded; [[ $2 == there ]]");
  expect(probe("survey_modules there absent").modules).toEqual({ there: "available", absent: "missing" });
  expect(readdirSync(root)).not.toContain("loaded");
});

test("the latency probe measures the nearest folder that exists, and leaves nothing", () => {
  expect(probe(`survey_disk_latency ${root}/var/lib/etcd`).diskLatencyMs).toBeGreaterThanOrEqual(0);
  expect(readdirSync(root)).toEqual([]);
});

test("the time that dd takes to start is not the disk's", () => {
  stub("dd", "sleep 0.4; echo '46000 bytes (46 kB, 45 KiB) copied, 0.04 s, 1.1 MB/s' >&2");
  expect(probe(`survey_disk_latency ${root}/var/lib/etcd`).diskLatencyMs).toBe(2);
});

describe("the holder of an address", () => {
  const holders = (knock: string) => probe(`knock() { ${knock}; }; survey_holder 192.0.2.100 6443`).holders;

  beforeEach(() => {
    write("route", "192.0.2.100 dev eth0 src 192.0.2.10\n");
    write("neighbour", "192.0.2.100 dev eth0 lladdr 02:00:00:00:00:07 STALE\n");
    stub("ip", "case $2 in route) cat route ;; show) cat neighbour ;; flush) : >neighbour ;; esac");
  });

  test("is the neighbour that answers", () => {
    expect(holders("return 1")).toEqual({ "192.0.2.100": "02:00:00:00:00:07" });
  });

  test("is not a neighbour that is only remembered", () => {
    expect(holders("return 124")).toEqual({});
  });

  test("is found behind a firewall that drops everything but ARP", () => {
    expect(holders("echo 'lladdr 02:00:00:00:00:08 REACHABLE' >neighbour; return 124")).toEqual({
      "192.0.2.100": "02:00:00:00:00:08",
    });
  });

  test("is not asked for from another subnet", () => {
    write("route", "192.0.2.100 via 198.51.100.1 dev eth0\n");
    expect(holders("return 0")).toEqual({});
  });
});
