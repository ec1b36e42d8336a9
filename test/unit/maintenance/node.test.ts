import { rmSync } from "node:fs";
import { GPU_LIMIT } from "../../../hosts/steps/cluster";
import { withNeeds } from "../../../hosts/steps/step";
import { FakeHost, IMPATIENT, noted } from "../../support/bash";

const PCI = "/sys/bus/pci/devices";
const [GPU, NIC] = ["0000:3b:00.0", "0000:e1:00.0"];
const BOOT = "/proc/sys/kernel/random/boot_id";
const [MANIFEST, PAUSED] = ["/etc/kubernetes/manifests/kube-vip.yaml", "/etc/kubernetes/.kube-vip.yaml"];
const agent = (since: string) => `uid-agent|system|agent|DaemonSet|True|||${since}\n`;
const WEB = "uid-web|team|web|ReplicaSet|True|||then\n";
const JOB = 'uid-train|team|train|Job|True|{"nvidia.com/gpu":"1"}||then\n';

const KUBECTL = `shift 6; cd "$ROOT"
case $* in
  *gpuplane-turn*) cat turn ;;
  "get pods"*) cat pods ;;
  *unschedulable*) cat cordoned ;;
  *allocatable*) cat gpus ;;
  *bootID*) cat reported-boot ;;
  "get node"*) echo True v1 ;;
  cordon*) echo true >cordoned ;;
  uncordon*) : >cordoned ;;
  create*) name=\${3%/eviction}; sed -i "/|\${name##*/}|/d" pods ;;
esac`;

const NVIDIA_SMI = `cd "$ROOT"
[[ ! -e driver-error ]] || { cat driver-error; exit 18; }
if [[ $1 == *fabric* ]]; then sed "s/$/, $(<fabric)/" smi; else cat smi; fi`;

/** The packages are in /packages, as dpkg lists them. */
const APT_MARK = `want=install; [[ $1 == unhold ]] || want=hold
for name in "\${@:2}"; do sed -i "s/^.* installed $name$/$want installed $name/" "$ROOT/packages"; done`;

function machine(files = {}) {
  return new FakeHost({
    "/etc/os-release": "ID=debian\n",
    "/packages": "hold installed linux-image-1\nhold installed nvidia-own\n",
    "/var/lib/gpuplane/holds": "linux-image-1\n",
    [`${PCI}/${GPU}/vendor`]: "0x10de\n",
    [`${PCI}/${NIC}/vendor`]: "0x14e4\n",
    [`${PCI}/${NIC}/infiniband/bnxt_re0/ports/1/state`]: "4: ACTIVE\n",
    "/smi": "00000000:3B:00.0\n",
    "/fabric": "Completed, Success",
    [BOOT]: "first\n",
    "/reported-boot": "first",
    "/turn": "7 9999999999 maintain:n1:a",
    "/pods": agent("then") + WEB,
    "/gpus": "8",
    "/cordoned": "",
    [MANIFEST]: "kube-vip",
    "/members": "aa 10.0.0.1 voter healthy\nbb 10.0.0.2 voter healthy\ncc 10.0.0.3 voter healthy\n",
    ...files,
  }).stub({
    kubectl: KUBECTL,
    "nvidia-smi": NVIDIA_SMI,
    "dpkg-query": 'cat "$ROOT/packages"',
    "apt-mark": APT_MARK,
    systemctl: "[[ $1 != reboot || ! -e $ROOT/inhibited ]]",
    setsid: 'exec "${@:2}"',
  });
}

const PRELUDE = `${IMPATIENT}
  ${noted("stop_static_pods", "await_control_plane", "static_pods_run", "explain_static_pods")}
  etcd_members() { cat "$ROOT/members"; }
  etcd_healthy_at() { grep -q " $1 voter healthy" "$ROOT/members"; }
  another_holds_the_address() { [[ ! -f $KUBE_VIP_MANIFEST ]]; }\n`;

const PLANE = { ROLE: "control-plane", OTHER_MEMBERS: ["10.0.0.2", "10.0.0.3"] };
const options = (parameters) => ({
  name: "maintenance",
  sources: withNeeds("maintenance/node"),
  parameters: {
    ...{ NODE_NAME: "n1", NODE_ADDRESS: "10.0.0.1", API_ADDRESS: "10.0.0.9", ROLE: "worker", OTHER_MEMBERS: [] },
    ...{ HOLD_PACKAGES: true, HAS_GPU: true, HAS_RDMA: true, DRAIN_SECONDS: 60, GPU_LIMIT },
    ...{ RUN: "a", WAITS: false, COMMAND: "", GONE: [], ...parameters },
  },
});
const run = (host: FakeHost, body: string, parameters = {}) => host.run(PRELUDE + body, options(parameters));
const failure = (host: FakeHost, body: string, parameters = {}) => host.failure(PRELUDE + body, options(parameters));

const remove = (host: FakeHost, path: string) => rmSync(host.path(path), { recursive: true });
const boot = (host: FakeHost) =>
  host.write(BOOT, "second\n").write("/reported-boot", "second").write("/pods", agent("now"));
const stateOf = (host: FakeHost) => [host.read("/cordoned")!.trim(), host.owed()];
const [IN_SERVICE, OUT] = [
  ["", []],
  ["true", ["maintenance.uncordon"]],
];

async function rebooted(parameters = {}, files = {}) {
  const host = machine(files);
  await run(host, "open_maintenance; take_out; reboot_host", parameters);
  return boot(host);
}

describe("a maintenance does not begin", () => {
  test.each([
    ["beside a GPU job", { "/pods": JOB }, {}, /team\/train holds GPUs/],
    ["without the turn", { "/turn": "8 9999999999 maintain:n1:b" }, {}, /Another run has taken/],
    ["with a sick member", { "/members": "aa 10.0.0.1 voter healthy\nbb 10.0.0.2 voter unhealthy\n" }, PLANE, /etcd/],
  ])("%s", async (_, files, parameters, why) => {
    const host = machine(files);
    expect(await failure(host, "open_maintenance", parameters)).toMatch(why);
    expect(stateOf(host)).toEqual(IN_SERVICE);
  });
});

test("one that waits cordons beside a GPU job, names it, and never evicts it", async () => {
  const host = machine({ "/pods": JOB });
  expect(await run(host, "open_maintenance >/dev/null; judge", { WAITS: true })).toMatch(/team\/train holds GPUs/);
  await failure(host, "take_out", { WAITS: true });
  expect([stateOf(host), host.read("/pods")]).toEqual([OUT, JOB]);
});

describe("a rebooted node", () => {
  test("is put back, and keeps nothing of the maintenance", async () => {
    const host = await rebooted();
    expect([stateOf(host), host.calls(/eviction|reboot/).length]).toEqual([OUT, 2]);
    await run(host, "put_back");
    expect([stateOf(host), host.read("/var/lib/gpuplane/maintenance/devices")]).toEqual([IN_SERVICE, undefined]);
  });

  test("stays cordoned if somebody had cordoned it", async () => {
    const host = await rebooted({}, { "/cordoned": "true\n" });
    await run(host, "open_maintenance; put_back");
    expect(stateOf(host)).toEqual(["true", []]);
  });

  test.each<[string, (host: FakeHost) => unknown, RegExp]>([
    ["a card", (host) => remove(host, `${PCI}/${GPU}`), /^n1 lacks what it had before:\n {2}the card at 0000:3b:00.0/],
    ["a GPU", (host) => host.write("/smi", ""), /the GPU at 0000:3b:00.0/],
    ["its fabric", (host) => host.write("/fabric", "In Progress, [N/A]"), /NVLink fabric/],
    ["its driver", (host) => host.write("/driver-error", "no module"), /no module[^]*an answer from NVIDIA's/],
    ["a matching library", (host) => host.write("/driver-error", "Driver/library version mismatch"), /needs --reboot/],
    ["an RDMA device", (host) => remove(host, `${PCI}/${NIC}/infiniband`), /the RDMA device at 0000:e1:00.0/],
    ["a link", (host) => host.write(`${PCI}/${NIC}/infiniband/bnxt_re0/ports/1/state`, "1: DOWN"), /link of RDMA/],
    ["a new boot", (host) => host.write(BOOT, "first\n"), /told to reboot, and has not/],
    ["a new report", (host) => host.write("/reported-boot", "first"), /to report this boot/],
    ["news of its pods", (host) => host.write("/pods", agent("then")), /to report this boot and its pods/],
    ["GPUs on offer", (host) => host.write("/gpus", "0"), /to work as before/],
  ])("stays out without %s, also in a second run", async (_, harm, why) => {
    const host = await rebooted();
    harm(host);
    expect(await failure(host, "open_maintenance; put_back")).toMatch(why);
    expect(stateOf(host)).toEqual(OUT);
  });

  test("comes back without the card that is accepted as gone, and with no other", async () => {
    const host = (await rebooted()).write("/smi", "");
    remove(host, `${PCI}/${GPU}`);
    await failure(host, "put_back", { GONE: [NIC] });
    await run(host, "put_back", { GONE: [GPU] });
    expect(stateOf(host)).toEqual(IN_SERVICE);
  });

  test("needs a driver that answers even if it had none", async () => {
    expect(await failure(await rebooted({}, { "/driver-error": "" }), "put_back")).toMatch(/an answer from/);
  });
});

test("a reboot that is refused is no longer due", async () => {
  const host = machine({ "/inhibited": "" });
  expect(await failure(host, "open_maintenance; reboot_host")).toMatch(/refuses to reboot/);
  await run(host, "put_back");
  expect(stateOf(host)).toEqual(IN_SERVICE);
});

describe("a control plane", () => {
  const kubeVip = (host: FakeHost) => [host.read(MANIFEST), host.read(PAUSED)];

  test("has no kube-vip until it is back as the same member", async () => {
    const host = await rebooted(PLANE);
    expect(host.calls(/^stop_static|reboot/)).toEqual(["stop_static_pods", "systemctl reboot"]);
    const members = host.read("/members")!;
    expect(await failure(host.write("/members", members.replace("aa", "dd")), "put_back", PLANE)).toMatch(/was aa/);
    expect([stateOf(host), kubeVip(host)]).toEqual([OUT, [undefined, "kube-vip"]]);
    await run(host.write("/members", members), "put_back", PLANE);
    expect([stateOf(host), kubeVip(host)]).toEqual([IN_SERVICE, ["kube-vip", undefined]]);
  });

  test("that is the only one keeps its kube-vip", async () => {
    expect(kubeVip(await rebooted({ ...PLANE, OTHER_MEMBERS: [] }))).toEqual(["kube-vip", undefined]);
  });

  test.each([
    ["1", 0],
    ["2", 1],
  ])("that is out, with member %s sick, ends its reboot with status %d", async (sick, status) => {
    const host = await rebooted(PLANE);
    host.write("/members", host.read("/members")!.replace(`.${sick} voter `, "$&un"));
    await host.step(`${PRELUDE}reboot_host`, options(PLANE));
    expect(host.calls(/reboot/)).toHaveLength(1 - status);
  });

  test("that is abandoned stays cordoned, and gets its kube-vip back", async () => {
    const host = await rebooted(PLANE);
    await run(host, "abandon", PLANE);
    expect([stateOf(host), kubeVip(host)]).toEqual([
      ["true", []],
      ["kube-vip", undefined],
    ]);
  });
});

describe("the command", () => {
  const INSTALL = 'cat "$ROOT/packages"; echo install installed linux-image-2 >>"$ROOT/packages"';
  const ALL_HELD = ["linux-image-1", "nvidia-own", "linux-image-2"].map((name) => `hold installed ${name}\n`).join("");

  test.each([0, 3])("runs without our holds, which are back and cover a new kernel after status %d", async (code) => {
    const host = machine();
    const { status, stderr } = await host.step(
      `${PRELUDE}run_command`,
      options({ COMMAND: `${INSTALL}; exit ${code}` }),
    );
    expect(stderr).toMatch(/stay held.*nvidia-own[^]*install installed linux-image-1\nhold installed nvidia-own/);
    expect([status, stderr.includes("ended with status 3")]).toEqual(code ? [1, true] : [0, false]);
    expect([host.read("/packages"), host.read("/var/lib/gpuplane/holds")]).toEqual([
      ALL_HELD,
      "linux-image-1\nlinux-image-2\n",
    ]);
  });

  test("is text until it runs, is asked nothing, and holds neither the lock nor the connection", async () => {
    const COMMAND = `echo 'it'\\''s $(not run)' "$DEBIAN_FRONTEND" "[$(cat)]"\nfor fd in 3 4 9; do [[ ! -e /dev/fd/$fd ]] || exit 1; done`;
    const { status, stderr } = await machine().step(`${PRELUDE}run_command`, options({ COMMAND }));
    expect([status, stderr]).toEqual([0, expect.stringContaining("it's $(not run) noninteractive []\n")]);
  });
});

describe("the turn", () => {
  async function after(action: string, turn: string) {
    const host = new FakeHost({ "/turn": turn }).stub({ date: "echo 1000", kubectl: "cat >/dev/null" });
    const body = `${IMPATIENT}\nread_turn() { cat "$ROOT/turn"; }; write_turn() { echo "$*" >"$ROOT/turn"; }\n${action}`;
    const parameters = { NODE_NAME: "n1", RUN: "a" };
    const { status } = await host.step(body, { sources: withNeeds("maintenance/turn"), parameters });
    return [status, host.read("/turn")!.trim()];
  }

  test.each(["7 0 ", "7 999 cp1", "7 9999999999 maintain:n0:a", "7 9999999999 maintain:n1:b"])(
    "is taken from %j",
    async (turn) => expect(await after("begin_turn", turn)).toEqual([0, "7 9999999999 maintain:n1:a"]),
  );

  test.each(["7 2000 cp1", "7 9999999999 maintain:n10:b"])("is neither taken nor ended at %j", async (turn) => {
    expect(await after("begin_turn", turn)).toEqual([1, turn]);
    expect(await after("finish_turn", turn)).toEqual([0, turn]);
  });

  test("is ended by its run", async () => {
    expect(await after("finish_turn", "7 9999999999 maintain:n0:a")).toEqual([0, "7 0"]);
  });
});
