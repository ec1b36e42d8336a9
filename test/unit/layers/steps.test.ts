import { gpuPluginStep } from "../../../hosts/steps/gpu";
import { deleteHooksStep } from "../../../hosts/steps/layers";
import { currentCondition, offers, policyReady, readyStep } from "../../../hosts/steps/readiness";
import { sweepStep } from "../../../hosts/steps/sweep";
import type { Readiness } from "../../../hosts/steps/readiness";
import type { Step } from "../../../hosts/steps/step";
import { FakeHost, IMPATIENT } from "../../support/bash";

/** A kubectl that answers `get KIND` with the file of that name. */
async function run(step: Step, answers: Record<string, string>, verb = "create", body = "step_main") {
  const files = Object.entries({ nodes: "a True\nb True\nc True", ...answers });
  const host = new FakeHost({
    "/etc/kubernetes/admin.conf": "",
    ...Object.fromEntries(files.map(([kind, text]) => [`/answers/${kind}`, text && `${text}\n`])),
  }).stub({
    kubectl: `[[ " $* " != *" get pod/gpu-operator-old "* ]] || exit 1
      if [[ " $* " =~ \\ get\\ ([a-z]+) ]]; then cat "$ROOT/answers/\${BASH_REMATCH[1]}" 2>/dev/null || true; fi`,
  });
  const { status, stderr } = await host.step(body, { ...step, verb });
  const changes = host.calls(/ (delete|label|patch) /).map((call) => call.replace(/^.*? (delete|label|patch) /, "$1 "));
  return { ok: status === 0, stderr, changes };
}

const ready = (more: Partial<Readiness>, away: string[] = []) =>
  readyStep("test", { what: "it", namespace: "ns", workloads: "*", ...more }, 0, away);

const pod = (node: string, hash: string, isReady = "True", ending = "") =>
  `Pod|plugin-${node}|DaemonSet|plugin|${hash}|${node}|${node}|${isReady}|${ending}`;

const daemons = (pods: string[], tail = "RollingUpdate||") => ({
  deployments: `DaemonSet|plugin||2|2|3|0|0||${tail}`,
  controllerrevisions: "ControllerRevision|r|DaemonSet|plugin|10|new\nControllerRevision|r|DaemonSet|plugin|9|old",
  pods: pods.join("\n"),
});

const replaced = (name: string) => [`delete pod ${name} --ignore-not-found --wait=false`];
const C_IS_DEAD = { nodes: "a True\nb True\nc Unknown" };

describe("a DaemonSet", () => {
  test.each([
    [true, [pod("a", "new"), pod("b", "new"), pod("c", "new")]],
    [false, [pod("a", "new"), pod("b", "new"), pod("c", "old")]],
    [false, [pod("a", "new"), pod("b", "new"), pod("c", "new", "False")]],
    [false, [pod("a", "new"), pod("b", "new")]],
  ])("has rolled out: %s with %j, and is left to its controller", async (ok, pods) => {
    expect(await run(ready({}), daemons(pods))).toMatchObject({ ok, changes: [] });
  });

  test("whose template only has a new hash, as after a Kubernetes upgrade, has rolled out", async () => {
    const pods = (generation: number) => ["a", "b", "c"].map((node) => `${pod(node, "old")}|${generation}`);
    expect(await run(ready({}), daemons(pods(4), "RollingUpdate|||4"))).toMatchObject({ ok: true, changes: [] });
    expect(await run(ready({}, ["c"]), daemons(pods(4), "RollingUpdate|||4"))).toMatchObject({ ok: true, changes: [] });
    expect((await run(ready({}), daemons(pods(3), "RollingUpdate|||4"))).ok).toBe(false);
  });

  test("is not awaited on a silent node or an offline one, and still is on the others", async () => {
    const pods = [pod("a", "new"), pod("b", "new"), pod("c", "old", "False")];
    expect((await run(ready({}), { ...daemons(pods), ...C_IS_DEAD })).ok).toBe(true);
    expect((await run(ready({}, ["c"]), daemons(pods))).ok).toBe(true);
    expect((await run(ready({}, ["b"]), daemons(pods))).ok).toBe(false);
  });

  test("that a dead node has stalled is rolled one pod at a time", async () => {
    const dead = pod("c", "old", "False", "now");
    const changes = async (...pods: string[]) =>
      (await run(ready({}), { ...daemons([...pods, dead]), ...C_IS_DEAD })).changes;
    expect(await changes(pod("a", "old"), pod("b", "old"))).toEqual(replaced("plugin-b"));
    expect(await changes(pod("a", "old"), pod("b", "new", "False"))).toEqual([]);
    expect(await changes(pod("a", "old"))).toEqual([]);
  });
});

test("a Deployment's only pod is moved off a dead node, and its replacement awaited", async () => {
  const replica = (node: string, rest: string) => `Pod|web-${node}|ReplicaSet|web-5d8f||${node}||${rest}`;
  const web = (available: number, ...pods: string[]) =>
    run(ready({}), { ...C_IS_DEAD, deployments: `Deployment|web||1|1|1|1|${available}|1|||`, pods: pods.join("\n") });
  expect(await web(0, replica("c", "False|"))).toMatchObject({ ok: false, changes: replaced("web-c") });
  expect(await web(0, replica("c", "False|now"), replica("a", "False|"))).toMatchObject({ ok: false, changes: [] });
  expect(await web(1, replica("c", "False|now"), replica("a", "True|"))).toMatchObject({ ok: true, changes: [] });
});

test("a release without workloads is ready only where it may have none", async () => {
  expect((await run(ready({}), {})).stderr).toContain("no workload exists yet");
  expect((await run(ready({ mayHaveNone: true }), {})).ok).toBe(true);
});

describe("a canary", () => {
  const step = ready({ canary: { node: "a", mark: "m2" }, statuses: [policyReady("policy")] });
  const held = (first: string, tail = "OnDelete|m2|ClusterPolicy", more = {}) =>
    run(step, { ...daemons([first, pod("b", "old"), pod("c", "old")], tail), policy: "notReady", ...more });

  test("has its pod replaced and awaited, and no other", async () => {
    expect(await held(pod("a", "old"))).toMatchObject({ ok: false, changes: replaced("plugin-a") });
    expect(await held(pod("a", "new", "False"))).toMatchObject({ ok: false, changes: [] });
    expect(await held(pod("a", "new"))).toMatchObject({ ok: true, changes: [] });
  });

  test.each(["OnDelete|m1|ClusterPolicy", "RollingUpdate||ClusterPolicy"])(
    "waits for the operator at %s",
    async (tail) => {
      expect((await held(pod("a", "new"), tail)).stderr).toContain("does not have this change yet");
    },
  );

  test("waits while an operator that has gone holds the lease", async () => {
    expect((await held(pod("a", "new"), undefined, { leases: "gpu-operator-old_1" })).ok).toBe(false);
    expect((await held(pod("a", "new"), undefined, { leases: "gpu-operator-new_1" })).ok).toBe(true);
  });
});

describe("a status", () => {
  test("of a policy may be notReady only while a pod is let off", async () => {
    const policy = async (last: string) => {
      const answers = { ...daemons([pod("a", "new"), pod("b", "new"), last]), policy: "notReady" };
      return (await run(ready({ statuses: [policyReady("policy"), offers("c", "gpu")] }, ["c"]), answers)).ok;
    };
    expect(await policy(pod("c", "new", "False"))).toBe(true);
    expect(await policy(pod("c", "new"))).toBe(false);
  });

  test.each([
    ["12 12 True", true],
    ["12 1 True", false],
    ["2 2 False", false],
  ])("of an older generation does not count: %s", async (certificate, ok) => {
    const step = ready({ workloads: "", statuses: [currentCondition("certificate", "Ready")] });
    expect((await run(step, { certificate })).ok).toBe(ok);
  });
});

test("a sweep does not wait for a pod on a dead node, and frees its namespace", async () => {
  const result = await run(sweepStep("test", { namespace: "ns" }), { ...C_IS_DEAD, pods: "plugin-c c" }, "delete");
  expect(result).toMatchObject({ ok: true, changes: ["delete pod plugin-c --force --ignore-not-found"] });
});

test("an offline GPU node keeps HAMi's label, and a former one loses it", async () => {
  const { ok, changes } = await run(gpuPluginStep("hami", ["a"], ["b"]), { nodes: "a b c" });
  expect(ok).toBe(true);
  expect(changes.filter((change) => / gpu(-|=on)$/.test(change))).toEqual([
    "label node c gpu-",
    "label nodes --overwrite a gpu=on",
  ]);
});

test.each([
  ["a True\nb True", true],
  ["a True\nb <none>", false],
  ["a False\nb True", false],
])("CRDs with the states %j are established: %s", async (states, established) => {
  const host = new FakeHost({ "/states": `${states}\n` }).stub({ kubectl: 'cat "$ROOT/states"' });
  const { status } = await host.step("crds_established crd/a crd/b", {
    ...gpuPluginStep("hami", [], []),
    verb: "create",
  });
  expect(status === 0).toBe(established);
  expect(host.calls(/kubectl/)).toHaveLength(1);
});

test("HAMi's policy and then its webhook are switched off before its plugin goes, and on again with it", async () => {
  const answers = { validatingadmissionpolicybinding: "binding", mutatingwebhookconfiguration: "gpuplane-suspended" };
  const leaving = (await run(gpuPluginStep("whole", ["a"], []), answers)).changes;
  expect(leaving.slice(0, 3)).toEqual(
    [/^patch binding .*"Audit"/, /matchConditions.*"false"/, /^label /].map((each) => expect.stringMatching(each)),
  );
  const back = (await run(gpuPluginStep("hami", ["a"], []), answers)).changes;
  expect(back.slice(0, 2)).toEqual(
    [/matchConditions","value":\[\]/, /^patch binding .*"Deny"/].map((each) => expect.stringMatching(each)),
  );
});

test("a delete hook gets a deadline, unless it has one, and no other Job does", async () => {
  const jobs = "cleanup|pre-delete|\nprune|post-install,post-delete|\nown|pre-delete|60\ncheck|post-install|\ntrain||";
  const watch = (answers) => run(deleteHooksStep(["ns/chart"], 900), answers, "create", "limit_delete_hooks");
  expect(await watch({ secrets: "record", jobs })).toMatchObject({
    ok: true,
    changes: ["cleanup", "prune"].map((job) => `patch job ${job} --patch {"spec":{"activeDeadlineSeconds":900}}`),
  });
  expect(await watch({ jobs })).toMatchObject({ ok: false, changes: [] });
});

test.each([
  ["+1 minute", /Stopped waiting for it, since another resource has failed/],
  ["-1 minute", /Gave up after 0 s/],
])("with a failure elsewhere at %s from its start, a wait ends with %s", async (when, report) => {
  const body = `${IMPATIENT}; touch --date '${when}' "$RUN_FAILED"; step_main`;
  expect((await run(ready({}), {}, "create", body)).stderr).toMatch(report);
});
