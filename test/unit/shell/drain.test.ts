import { GPU_LIMIT } from "../../../hosts/steps/cluster";
import { FakeHost, IMPATIENT, noted, recordOf, type StepRun } from "../../support/bash";
import { GPU_LIMITS } from "../../support/limits";

/** An API with one Node, kept in files. The pods in /late arrive as it is cordoned; those in /budgeted may not go. */
const KUBECTL = `shift 6; cd "$ROOT"
case $* in
  "get pods"*) cat pods ;;
  *gpuplane-turn*) [[ ! -e no-turn ]] || { cat no-turn >&2; exit 1; }; cat turn ;;
  *unschedulable*) [[ ! -e flaky ]] || { rm flaky; exit 1; }; cat cordoned ;;
  *allocatable*) cat gpus ;;
  "get node"*) cat node ;;
  cordon*) echo true >cordoned; cat late >>pods ;;
  uncordon*) : >cordoned ;;
  create*)
    name=\${3%/eviction}; name=\${name##*/}
    if grep -qx "$name" budgeted; then echo "would violate the pod's disruption budget" >&2; exit 1; fi
    sed -i "/|$name|/d" pods ;;
esac`;

const pod = (name: string, owner: string, limits = "", ready = "True", workspace = "") =>
  `uid-${name}|team|${name}|${owner}|${ready}|${limits}|${workspace}|now\n`;
const GPU = '{"nvidia.com/gpu":"1"}';
const PODS = pod("web", "ReplicaSet") + pod("agent", "DaemonSet", GPU) + pod("etcd", "Node");

const node = (files: Record<string, string> = {}) =>
  new FakeHost({
    "/pods": PODS,
    "/node": "True v2",
    ...Object.fromEntries(
      ["/cordoned", "/late", "/budgeted", "/gpus", "/turn", "/var/lib/gpuplane/records/.keep"].map((path) => [
        path,
        "",
      ]),
    ),
    ...files,
  }).stub({ kubectl: KUBECTL, systemctl: "" });

const PRELUDE = `${IMPATIENT}\nhas_joined() { true; }\nkubelet_healthy() { true; }\n`;
const PARAMETERS = { NODE_NAME: "w1", DRAIN_SECONDS: 60, GPU_LIMIT, HOLD: false };
const options = (parameters = {}) => ({
  sources: ["lib/evictions", "lib/turn", "lib/drain"],
  parameters: { ...PARAMETERS, ...parameters },
});
const DRAIN = `${PRELUDE}drain`;
const isCordoned = (host: FakeHost) => host.read("/cordoned") === "true\n";

describe("a drain", () => {
  test("cordons the node, evicts all but DaemonSets' and static pods, and owes the uncordon", async () => {
    const host = node();
    await host.run(DRAIN, options());
    expect([isCordoned(host), host.owed()]).toEqual([true, ["test.uncordon"]]);
    expect(host.read("/pods")).toBe(pod("agent", "DaemonSet", GPU) + pod("etcd", "Node"));
  });

  test.each([
    [pod("lone", ""), /team\/lone has no controller/],
    [pod("train", "Job", GPU), /team\/train holds GPUs/],
    [pod("ws-a-0", "StatefulSet", GPU, "True", "a"), /:\n {2}team\/ws-a-0 is a running workspace .*\n(---|$)/],
  ])("refuses %j before it touches anything, and again once the node is cordoned", async (line, why) => {
    const [early, late] = [node({ "/pods": PODS + line }), node({ "/late": line })];
    for (const host of [early, late]) {
      expect(await host.failure(DRAIN, options())).toMatch(why);
      expect(host.calls(/eviction/)).toEqual([]);
    }
    expect([isCordoned(early), early.owed()]).toEqual([false, []]);
  });

  test.each([
    [{ "/turn": "7 9999999999 maintain:w2:a" }, /w2 is under maintenance.*gpuplane maintain w2/],
    [{ "/no-turn": "connection refused" }, /whether a node is under maintenance/],
  ])("does not begin with %j", async (files, why) => {
    const host = node(files);
    expect(await host.failure(DRAIN, options())).toMatch(why);
    expect([isCordoned(host), host.owed()]).toEqual([false, []]);
  });

  test("begins in a cluster that has never had a maintenance, where a kubelet may not ask", async () => {
    const host = node({ "/no-turn": "Error from server (Forbidden): configmaps" });
    await host.run(DRAIN, options());
    expect(isCordoned(host)).toBe(true);
  });

  test("evicts what its revision permits", async () => {
    const pods = pod("train", "Job", GPU) + pod("lone", "") + pod("ws-a-0", "StatefulSet", "", "True", "a");
    const host = node({ "/pods": pods });
    await host.failure(DRAIN, { ...options(), revision: "drain-_gpu_-_bare_-_ws-ab_-1" });
    await host.run(DRAIN, { ...options(), revision: "drain-_gpu_-_bare_-_ws-a_-1" });
    expect(host.read("/pods")).toBe("");
  });

  test("takes the same limits for a GPU as the plan does", async () => {
    const host = node({ "/pods": GPU_LIMITS.map(([limits], index) => pod(`p${index}`, "Job", limits)).join("") });
    const named = (await host.failure(DRAIN, options())).match(/\S+(?= holds GPUs)/g);
    expect(named).toEqual(GPU_LIMITS.flatMap(([, usesGpu], index) => (usesGpu ? `team/p${index}` : [])));
  });

  test("gives up on a disruption budget at its time limit, names the pod, and never deletes it", async () => {
    const host = node({ "/budgeted": "web\n" });
    expect(await host.failure(DRAIN, options())).toMatch(/Gave up after 60 s[^]*team\/web[^]*disruption budget/);
    expect([host.read("/pods"), host.calls(/ delete /), host.owed()]).toEqual([PODS, [], ["test.uncordon"]]);
  });

  test("does not lift an administrator's cordon, also when the API fails once", async () => {
    const host = node({ "/cordoned": "true\n", "/flaky": "" });
    await host.run(`${DRAIN}\nsettle uncordon uncordon v2`, options());
    expect([isCordoned(host), host.owed()]).toEqual([true, []]);
  });

  test("of a node that was cordoned already still waits for it to work", async () => {
    const host = node({ "/cordoned": "true\n", "/node": "False v2" });
    expect(await host.failure(`${DRAIN}\nsettle uncordon uncordon v2`, options())).toMatch(/to work as before/);
  });
});

describe("a drained node is uncordoned", () => {
  const UNCORDON = `${PRELUDE}settle uncordon uncordon v2`;
  async function drained() {
    const host = node({ "/gpus": "8", "/pods": PODS + pod("broken", "DaemonSet", "", "False") });
    await host.run(DRAIN, options());
    return host;
  }

  test("when all that worked before works again", async () => {
    const host = await drained();
    await host.run(UNCORDON, options());
    expect([isCordoned(host), host.owed()]).toEqual([false, []]);
  });

  test.each([
    ["/node", "False v2"],
    ["/node", "True v1"],
    ["/gpus", "0"],
    ["/pods", pod("agent", "DaemonSet", GPU, "False")],
  ])("not while %s is %j", async (path, text) => {
    const host = (await drained()).write(path, text);
    expect(await host.failure(UNCORDON, options())).toMatch(/waiting for w1 to work as before/);
    expect([isCordoned(host), host.owed()]).toEqual([true, ["test.uncordon"]]);
  });
});

describe("the steps that replace programs", () => {
  const OLD = { "drain.containerd": "1", "drain.runc": "1", crictl: "1", cniPlugins: "1" };
  const installed = (files = {}) =>
    node({
      "/node": "True v1",
      "/var/lib/gpuplane/records/runtime": recordOf(OLD),
      "/var/lib/gpuplane/records/kubelet": recordOf({ "drain.kubelet": "v1", tools: "v1" }),
      ...files,
    }).stub({ kubeadm: "", crictl: "" });

  // Everything that would write to a fixed path is only noted.
  const STAGING = ["containerd", "runc", "crictl", "kubeadm", "kubectl", "kubelet"].map((name) => `stage_${name}`);
  const MAIN = `${PRELUDE}${noted(...STAGING, "install_program", "restart_kubelet")}
    for name in stage_cni check_containerd_config install_config use_mirror put_private_registries; do eval "$name() { :; }"; done
    as_recorded() { true; }\n`;
  const step = (name: string, notes: Record<string, string>, parameters = {}, role = "worker"): StepRun => ({
    name,
    sources: [
      "lib/programs",
      "lib/evictions",
      "lib/turn",
      "lib/drain",
      "os/size",
      `host/kubelet-on-${role}`,
      `host/${name}`,
    ],
    notes,
    parameters: { ...PARAMETERS, ROLE: "worker", KUBELET_VERSION: "v1", IGNORED_PREFLIGHT: "", ...parameters },
  });
  const kubelet = (parameters = {}) => step("kubelet", { "drain.kubelet": "v2", tools: "v2" }, parameters);
  const runtime = (parameters = {}) => step("runtime", { ...OLD, "drain.containerd": "2" }, parameters);
  const events = (host: FakeHost) =>
    host
      .calls()
      .flatMap(
        (call) =>
          /^stage_.*|^kubeadm upgrade| (?:un)?cordon|eviction|bin\/(?:kubelet|containerd) restart/
            .exec(call)?.[0]
            .trim() ?? [],
      );

  test("fetch first, then drain, then replace, then uncordon", async () => {
    const host = installed({ "/node": "True v2" });
    await host.run(`${MAIN}step_main`, kubelet());
    expect(events(host)).toEqual([
      ...["stage_kubeadm v2", "stage_kubectl v2", "stage_kubelet v2", "cordon", "eviction"],
      ...["kubeadm upgrade", "bin/kubelet restart", "uncordon"],
    ]);
  });

  test.each([
    ["kubelet", kubelet()],
    ["runtime", runtime()],
  ])("replace and record nothing after a drain that failed: %s", async (name, run) => {
    const host = installed({ "/budgeted": "web\n" });
    const record = host.read(`/var/lib/gpuplane/records/${name}`);
    await host.failure(`${MAIN}step_main`, run);
    expect([host.calls(/^install_program/), host.read(`/var/lib/gpuplane/records/${name}`)]).toEqual([[], record]);
  });

  test("drain for a setting when the plan asks, and clear kubelet's checkpoints before it starts again", async () => {
    const host = installed({
      "/var/lib/kubelet/cpu_manager_state": "none",
      "/etc/gpuplane/kubelet.conf.d/50-gpuplane.conf": "old",
    });
    const settings = "content_of() { echo new; }; owe restart-kubelet\n";
    await host.run(`${MAIN}${settings}step_main`, {
      ...step("kubelet", { "drain.kubelet": "v1", tools: "v1" }),
      revision: "drain-1",
    });
    expect(
      host.calls(/cordon|stop kubelet|^restart_kubelet/).map((call) => /\w*cordon|stop|restart/.exec(call)![0]),
    ).toEqual(["cordon", "stop", "restart", "uncordon"]);
    expect(host.read("/var/lib/kubelet/cpu_manager_state")).toBeUndefined();
  });

  test("on a held node take the new kubeadm and kubectl, and go on recording the old kubelet", async () => {
    const host = installed({ "/pods": pod("train", "Job", GPU) });
    await host.run(`${MAIN}step_main`, kubelet({ HOLD: true }));
    expect(host.calls(/^(stage_|kubectl|kubeadm)/)).toEqual(["stage_kubeadm v2", "stage_kubectl v2"]);
    expect(host.read("/var/lib/gpuplane/records/kubelet")).toMatch(/^note\tdrain.kubelet\tv1$/m);
  });

  describe("on a control plane", () => {
    const STEPS = ["hand_over_the_address", "restart_static_pods", "await_control_plane"];
    const ON_PLANE = `${MAIN}${noted(...STEPS)}
      all_members_healthy() { [[ ! -e $ROOT/etcd-down ]]; }
      pull_control_plane_images() { :; }; explain_static_pods() { :; }\n`;
    const plane = (version: string, files = {}) =>
      installed({
        "/node": `True ${version}`,
        "/var/lib/gpuplane/records/kubelet": recordOf({ "drain.kubelet": "v1.33.4", tools: "v1.33.4" }),
        ...files,
      });
    const to = (version: string) => step("kubelet", { "drain.kubelet": version, tools: version }, {}, "control-plane");
    const order = (host: FakeHost) =>
      host
        .calls()
        .flatMap((call) => new RegExp(`${STEPS.join("|")}|bin/kubelet|^kubeadm|uncordon`).exec(call)?.[0] ?? []);

    test.each([
      ["v1.34.0", ["hand_over_the_address", "bin/kubelet", "restart_static_pods", "await_control_plane", "uncordon"]],
      ["v1.33.10", ["bin/kubelet", "uncordon"]],
    ])("take kubelet from v1.33.4 to %s by %j", async (version, expected) => {
      const host = plane(version);
      await host.run(`${ON_PLANE}step_main`, to(version));
      expect([order(host), host.owed()]).toEqual([expected, []]);
    });

    test("keep the old kubelet while an etcd member is down, since the new one would restart another", async () => {
      const host = plane("v1.34.0", { "/etcd-down": "" });
      expect(await host.failure(`${ON_PLANE}step_main`, to("v1.34.0"))).toMatch(/every etcd member to be healthy/);
      expect(order(host)).toEqual([]);
    });

    test("finish a restart that broke off, although it has left this node's etcd down", async () => {
      const host = plane("v1.34.0");
      await host.failure(
        `${ON_PLANE}await_control_plane() { touch "$ROOT/etcd-down"; fail no; }\nstep_main`,
        to("v1.34.0"),
      );
      await host.run(`${ON_PLANE}step_main`, to("v1.34.0"));
      expect([order(host).includes("restart_static_pods"), host.owed()]).toEqual([true, []]);
    });
  });

  test("do not repair a held program with the version that the node is held back from", async () => {
    const host = installed();
    const report = await host.failure(`${MAIN}as_recorded() { false; }\nstep_main`, runtime({ HOLD: true }));
    expect(report).toMatch(/cannot be repaired while the node is held/);
    expect(events(host)).toEqual([]);
  });

  test("drain once for both containerd and kubelet", async () => {
    const host = installed();
    await host.run(`${MAIN}step_main`, runtime({ KUBELET_VERSION: "v2" }));
    expect([isCordoned(host), host.owed()]).toEqual([true, ["kubelet.uncordon"]]);
    await host.write("/node", "True v2").run(`${MAIN}step_main`, kubelet());
    expect([isCordoned(host), host.owed()]).toEqual([false, []]);
  });

  test("put the old containerd back when the new one does not serve, and leave the node cordoned", async () => {
    const host = installed().stub({ crictl: "exit 1" });
    await host.failure(`${MAIN}${noted("put_previous_back")}\nstep_main`, runtime());
    expect(host.calls(/^put_previous_back revive_containerd/)).toHaveLength(1);
    expect([isCordoned(host), host.read("/var/lib/gpuplane/records/runtime")]).toEqual([true, recordOf(OLD)]);
  });

  test("keep a new containerd that serves, whatever fails later", async () => {
    const host = installed({ "/node": "False v1" });
    await host.failure(`${MAIN}${noted("put_previous_back")}\nstep_main`, runtime());
    expect(host.calls(/previous/)).toEqual([]);
  });

  test.each([
    [false, ["stage_containerd 2", "stage_kubelet v2", "stage_kubeadm v2", "stage_kubectl v2"]],
    [true, ["stage_kubeadm v2", "stage_kubectl v2"]],
  ])("are prepared by a stage that drains and restarts nothing; held: %s", async (HOLD, staged) => {
    const host = installed();
    const notes = { ...runtime().notes, ...kubelet().notes };
    const run = {
      ...step("stage", notes, { HOLD, PAUSE_IMAGE: "pause", IMAGES: ["agent"], IMAGE_LAYOUT: "" }),
      revision: "stage-1",
    };
    await host.run(`${MAIN}${noted("pull_image")}\nstep_main`, run);
    expect(host.calls(/^(?!systemctl is-active)./)).toEqual([...staged, "pull_image pause", "pull_image agent"]);
  });
});
