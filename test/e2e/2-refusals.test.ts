import {
  exec,
  LICENCE_FAULT,
  poweroff,
  publicHostKey,
  reset,
  restoreStackFile,
  setMirrorFaults,
  sshOk,
} from "../../sandbox/api";
import { onEach } from "./support/cluster";
import { check, editStack, failingPreview, failingUp, nodeIn, preview, resourcesInState } from "./support/pulumi";
import { story } from "./support/story";

const step = story();

function expectFinding(findings, id, severity, nodes, text) {
  const matching = findings.filter((finding) => finding.id === id && finding.severity === severity);
  const shown = matching.map((finding) => `${finding.nodes.join(",")}: ${finding.found} ${finding.remedy}`).join("\n");
  expect(`${id} ${shown}`).toMatch(text);
  expect(matching.flatMap((finding) => finding.nodes)).toEqual(expect.arrayContaining(nodes));
}

const refusals = (findings) => findings.filter(({ severity }) => severity === "refuse");
const INTERFACE = "$(ip -o route show default | cut -d ' ' -f 5)";

beforeAll(reset);
afterAll(reset);

step("healthy bare hosts pass", async () => {
  const { status, findings } = await check();
  expect(refusals(findings)).toEqual([]);
  expect(status).toBe(0);
});

const MIRROR_FAULTS = [
  ["that is down", [{ kind: "down" }], /mirror-unreachable[^]*mirror\.test/],
  ["that answers with a login page", [{ kind: "web-page" }], /web page/],
  ["whose licence is not accepted", [LICENCE_FAULT], /403[^]*License/],
  [
    "that lists a chart it does not have",
    [{ kind: "status", status: 404, path: "hami-.*tgz" }],
    /hami-2\.10\.0\.tgz[^]*404/,
  ],
  ["that refuses anonymous tokens", [{ kind: "token-refused" }], /mirror-token[^]*[Aa]nonymous/],
  ["that names a malformed token URL", [{ kind: "malformed-token-url" }], /mirror-token[^]*https:/],
] as const;

for (const [what, faults, message] of MIRROR_FAULTS) {
  step(`a mirror ${what} is refused`, async () => {
    await setMirrorFaults(faults);
    const { status, findings } = await check().finally(() => setMirrorFaults([]));
    expect(JSON.stringify(refusals(findings))).toMatch(message);
    expect(status).not.toBe(0);
  });
}

step("a version that does not exist, a wrong host key and a dead host are each named", async () => {
  editStack((config) => {
    config.versions.kubernetes = config.versions.kubernetes.replace(/\d+$/, "99");
    nodeIn(config, "cp2").hostKey = publicHostKey("cp3");
  });
  await poweroff("gpu2");
  const { findings } = await check();
  expectFinding(findings, "mirror-artifact", "refuse", [], /versions\.kubernetes.*\.99/);
  expectFinding(findings, "ssh-host-key", "refuse", ["cp2"], /key/);
  expectFinding(findings, "ssh-unreachable", "refuse", ["gpu2"], /192\.0\.2\.3/);
  await restoreStackFile();
});

step("a preview does without a dead host, and `up` does not", async () => {
  const { messages, changes } = await preview();
  expect(messages).toMatch(/warning:? \[ssh-unreachable\] on gpu2/);
  expect(changes).toContain("create gpu2-os");
  expect((await failingUp()).messages).toMatch(/Nothing was changed[^]*ssh-unreachable/);
  await reset();
});

step("every problem of every host is reported at once", async () => {
  await Promise.all([
    sshOk("cp2", "cat >/etc/machine-id", { stdin: await sshOk("cp1", "cat /etc/machine-id") }),
    sshOk(
      "cp1",
      `mv /usr/bin/tar /usr/bin/tar.gone; ip address add 192.0.2.100/32 dev ${INTERFACE}; iptables-legacy -P FORWARD DROP || true; iptables-nft -P FORWARD DROP`,
    ),
    sshOk(
      "cp2",
      `mkdir -p /var/lib/etcd/member; ip link set ${INTERFACE} mtu 1400; ip route add 10.244.8.0/22 via 192.0.2.1
      echo 'net.ipv4.conf.*.rp_filter = 1' >/etc/sysctl.d/zz-hardening.conf`,
    ),
    sshOk(
      "cp3",
      `ip link add second type bridge; ip address add 192.0.2.12/32 dev second; ip route del default
      systemd-run --quiet --unit squatter systemd-socket-activate --listen 6443 cat
      mkdir -p /etc/systemd/system/containerd.service.d
      printf '[Service]\\nEnvironment=HTTPS_PROXY=http://127.0.0.1:3128\\n' >/etc/systemd/system/containerd.service.d/proxy.conf`,
    ),
    sshOk(
      "gpu1",
      `systemctl stop nvidia-fabricmanager
      printf '#!/bin/sh\\necho containerd containerd.io 1.7.27 abc\\n' >/usr/bin/containerd; chmod +x /usr/bin/containerd`,
    ),
    sshOk(
      "gpu2",
      "ln -sfn ../../../bus/pci/drivers/nouveau /sys/bus/pci/devices/0001:19:00.0/driver; rm -r /sys/bus/pci/devices/0000:e1:00.0",
    ),
  ]);
  editStack((config) => (config.l2 = { interfaces: ["^enp.*"] }));
  const { findings } = await check();
  expectFinding(findings, "cloned-identity", "refuse", ["cp1", "cp2"], /machine-id/);
  expectFinding(findings, "tools", "refuse", ["cp1"], /tar/);
  expectFinding(findings, "address-in-use", "refuse", [], /192\.0\.2\.100/);
  expectFinding(findings, "forward-policy", "warn", ["cp1"], /nftables table ip filter/);
  expectFinding(findings, "cluster-foreign", "refuse", ["cp2"], /\/var\/lib\/etcd/);
  expectFinding(findings, "mtu", "refuse", ["cp2"], /1400/);
  expectFinding(findings, "range-overlap", "refuse", ["cp2"], /10\.244\.8\.0\/22/);
  expectFinding(findings, "rp-filter", "warn", ["cp2"], /zz-hardening\.conf/);
  expectFinding(findings, "node-address", "refuse", ["cp3"], /second/);
  expectFinding(findings, "default-route", "refuse", ["cp3"], /route/);
  expectFinding(findings, "ports", "refuse", ["cp3"], /6443/);
  expectFinding(findings, "proxy-settings", "warn", ["cp3"], /proxy\.conf/);
  expectFinding(findings, "other-runtime", "refuse", ["gpu1"], /\/usr\/bin\/containerd.*1\.7\.27/);
  expectFinding(findings, "gpu-fabric", "refuse", ["gpu1"], /fabric/);
  expectFinding(findings, "gpu-binding", "refuse", ["gpu2"], /0001:19:00\.0[^]*nouveau|nouveau[^]*0001:19:00\.0/);
  expectFinding(findings, "rdma-device", "refuse", ["gpu2"], /14e4/);
  expectFinding(findings, "l2-interfaces", "refuse", [], /enp/);
});

step("`preview`, `up` and the table of `check` refuse alike, honour a waiver, and change nothing", async () => {
  editStack((config) => config.checks.waive.push("mtu"));
  const fingerprint =
    "find /etc /usr/local /var/lib /var/log/gpuplane /opt -type f -printf '%p %s %T@\\n' 2>/dev/null | sort | sha256sum";
  const before = await onEach(fingerprint);
  const table = await exec(["gpuplane", "check", "--stack", "sandbox"]);
  expect(table.stdout).toMatch(/^refused +cloned-identity +cp1/m);
  expect(table.stdout).toMatch(/^waived +mtu/m);
  for (const { messages } of [await failingPreview(), await failingUp()]) {
    const refused = messages.slice(messages.indexOf("Nothing was changed"));
    for (const id of ["cloned-identity", "tools", "cluster-foreign", "other-runtime", "gpu-binding"])
      expect(refused).toContain(`[${id}]`);
    expect(refused).not.toContain("[mtu]");
  }
  expect(await onEach(fingerprint)).toEqual(before);
  expect((await resourcesInState()).filter(({ custom }) => custom)).toEqual([]);
});
