import { GPU_LIMIT } from "../../../hosts/steps/cluster";
import { FakeHost, IMPATIENT, noted } from "../../support/bash";

test("a member may go just when most of the other voters are healthy, in every cluster of up to five", async () => {
  const KINDS = ["voter healthy", "voter unhealthy", "learner unhealthy"];
  const counts = [0, 1, 2, 3, 4];
  const clusters = counts
    .flatMap((up) => counts.flatMap((down) => [0, 1].map((learners) => [up, down, learners] as const)))
    .filter(([up, down, learners]) => up + down + learners <= 4);
  const questions = clusters.map((cluster) => {
    const others = cluster.flatMap((count, kind) => Array(count).fill(`id 10.0.0.11 ${KINDS[kind]}`));
    const members = ["id 10.0.0.1 voter healthy", ...others].join("\n");
    return `etcd_members() { echo '${members}'; }; quorum_without 10.0.0.1 >/dev/null && echo yes || echo no`;
  });
  const answers = await new FakeHost().run(questions.join("\n"), { sources: ["lib/etcd"] });
  expect(answers.split("\n")).toEqual(clusters.map(([up, down]) => (up > down ? "yes" : "no")));
});

describe("releasing a node", () => {
  async function release(
    parameters: object,
    { ready = "listed True", pods = "", fault = "", revision = "leave-1", turn = "" } = {},
  ) {
    const host = new FakeHost({ "/pods": pods, "/turn": turn }).stub({
      kube: `case $* in "get node"*) echo '${ready}' ;; "get pods"*) cat "$ROOT/pods" ;; drain*) [[ ! -e $ROOT/stuck ]] ;; esac`,
    });
    const turns = `read_turn() { cat "$ROOT/turn"; }; write_turn() { : >"$ROOT/turn"; echo end_turn >>"$ROOT/calls"; }`;
    const body = `${turns}\nclaim_grant() { true; }\n${noted("take_snapshot", "remove_etcd_member_at")}\n${fault}\nstep_main`;
    const { status, stderr } = await host.step(body, {
      sources: ["lib/evictions", "lib/turn", "cluster/release-node"],
      revision,
      parameters: {
        ...{ NODE_NAME: "cp1", NODE_ADDRESS: "10.0.0.1", ROLE: "control-plane", STATE: "absent" },
        ...{ DRAIN_SECONDS: 60, GPU_LIMIT, ...parameters },
      },
    });
    const did = host.calls(/^(?!kube get)./).map((call) => call.replace("kube ", "").split(" ")[0]);
    return { did, failure: status === 0 ? undefined : stderr, drain: host.calls(/^kube drain/)[0] };
  }
  const LEAVES_ETCD = ["take_snapshot", "remove_etcd_member_at"];
  const JOB = { pods: 'uid|team|train|Job|True|{"nvidia.com/gpu":"1"}||now\n' };

  test.each<[string, object, object, string[]]>([
    ["an absent control plane", {}, {}, ["annotate", "cordon", "drain", ...LEAVES_ETCD]],
    ["an absent worker", { ROLE: "worker" }, {}, ["annotate", "cordon", "drain"]],
    [
      "a worker whose GPU job may go",
      { ROLE: "worker" },
      { ...JOB, revision: "leave-_gpu_-1" },
      ["annotate", "cordon", "drain"],
    ],
    [
      "a worker under maintenance",
      { ROLE: "worker" },
      { turn: "7 9 maintain:cp1:a" },
      ["end_turn", "annotate", "cordon", "drain"],
    ],
    [
      "lost during its maintenance",
      { STATE: "lost" },
      { ready: "", turn: "7 9 maintain:cp1:a" },
      ["end_turn", ...LEAVES_ETCD],
    ],
    ["a control plane whose Node has gone", {}, { ready: "" }, LEAVES_ETCD],
    ["a lost control plane", { STATE: "lost" }, { ready: "listed Unknown" }, LEAVES_ETCD],
  ])("that is %s", async (_, parameters, cluster, did) => {
    expect(await release(parameters, cluster)).toMatchObject({ did, failure: undefined });
  });

  test.each<[string, object, object, string[], RegExp]>([
    ["a lost node that has come back", { STATE: "lost" }, {}, [], /has come back/],
    ["another node's maintenance", {}, { turn: "7 9 maintain:cp10:a" }, [], /cp10 is under maintenance/],
    ["a GPU job", {}, JOB, ["annotate", "cordon"], /team\/train holds GPUs/],
    ["a drain that fails", {}, { fault: 'touch "$ROOT/stuck"' }, ["annotate", "cordon", "drain"], /stays a member/],
    [
      "a snapshot that fails",
      {},
      { fault: "take_snapshot() { fail 'No room.'; }" },
      ["annotate", "cordon", "drain"],
      /No room/,
    ],
    ["an API that fails", { STATE: "lost" }, { fault: "kube() { false; }" }, [], /This command failed/],
  ])("stops at %s", async (_, parameters, cluster, did, why) => {
    expect(await release(parameters, cluster)).toMatchObject({ did, failure: expect.stringMatching(why) });
  });

  test("respects disruption budgets, within the site's time limit", async () => {
    const { drain } = await release({});
    expect(drain).toContain("--timeout 60s");
    expect(drain).not.toMatch(/--disable-eviction/);
  });
});

describe("handing over the VIP", () => {
  const [MANIFEST, PAUSED] = ["/etc/kubernetes/manifests/kube-vip.yaml", "/etc/kubernetes/.kube-vip.yaml"];

  /** kube-vip holds the address while its manifest is there. */
  async function handOver(fault: string, path = MANIFEST) {
    const host = new FakeHost({ [path]: "kube-vip", "/etc/kubernetes/manifests/etcd.yaml": "" }).stub({ kubectl: "" });
    const body = `${IMPATIENT}
      interfaces_with() { if [[ -f $KUBE_VIP_MANIFEST ]]; then echo eth0; else touch "$ROOT/paused"; fi; }
      etcd_members() { printf '%s\\n' 'a 10.0.0.1 voter healthy' 'b 10.0.0.2 voter healthy'; }
      lease_field() { if [[ -f $KUBE_VIP_MANIFEST ]]; then echo cp1; else echo cp2; fi; }
      ${fault}
      hand_over_the_address`;
    const parameters = { NODE_NAME: "cp1", NODE_ADDRESS: "10.0.0.1", API_ADDRESS: "10.0.0.100" };
    const { status, stderr } = await host.step(body, { sources: ["lib/api", "lib/vip"], parameters });
    expect([host.read(MANIFEST), host.read(PAUSED)]).toEqual(["kube-vip", undefined]);
    return { status, stderr, paused: host.read("/paused") !== undefined };
  }

  test("pauses kube-vip until another holds it", async () => {
    expect(await handOver("")).toMatchObject({ status: 0, paused: true });
  });

  test.each([
    ["another node holds it", "interfaces_with() { :; }"],
    ["this is the only control plane", "etcd_members() { echo 'a 10.0.0.1 voter healthy'; }"],
    ["no other API server is ready", "kubectl() { false; }"],
  ])("does nothing when %s", async (_, fault) => {
    expect(await handOver(fault)).toEqual({ status: 0, stderr: "", paused: false });
  });

  test.each([
    ["nobody takes the lease", "lease_field() { :; }"],
    ["the address stays on this host", "interfaces_with() { echo eth0; }"],
  ])("fails, with kube-vip back, when %s", async (_, fault) => {
    expect(await handOver(fault)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/another control plane to hold/),
    });
  });

  test("brings back a kube-vip that a killed step left paused", async () => {
    expect(await handOver("interfaces_with() { :; }", PAUSED)).toMatchObject({ status: 0 });
  });
});
