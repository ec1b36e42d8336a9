import { backupStep } from "../../../hosts/steps/backup";
import { withNeeds } from "../../../hosts/steps/step";
import { FakeHost, HOST_LOCK, IMPATIENT, noted } from "../../support/bash";
import { labSite } from "../../support/sites";

const DAY = 86_400;
const hostWith = (files = {}) => new FakeHost(files).stub({ date: "echo 1000", uname: "echo cp1", systemctl: "" });
const acts = (host) => host.calls(/^(?!date|uname|systemctl reset)./);

describe("the renewal's timer", () => {
  const WORK = ["hand_over_the_address", "renew_certificate_files", "stop_static_pods"];
  const RESTART = [...WORK.slice(1), "systemctl start kubelet"];
  const IN_TURN = ["take_turn", "take_turn", WORK[0], ...RESTART, "await_renewed_certificates", "end_turn"];

  async function run(days, { files = {}, fault = "", body = "step_main" } = {}) {
    const host = hostWith(files);
    const script = `${IMPATIENT}
      ${noted(...WORK, "take_turn", "end_turn", "release_turn", "await_renewed_certificates")}
      UNDER_WAY=$RESTORE_DIR/under-way
      read_turn() { :; }; membership() { echo member; }; own_api_address() { :; }; all_members_healthy() { :; }; explain_static_pods() { :; }
      certificate_expiries() { printf '%s\\n' 'etcd-ca 1' 'kubelet-client 1' 'served-etcd ${1000 + days * DAY}' 'apiserver 99999999'; }
      ${fault}\n${body}`;
    const sources = withNeeds("recovery/scheduled-renewal");
    const { status } = await host.step(script, { sources, changesHost: false, parameters: { RENEW_BEFORE_DAYS: 60 } });
    return [status, acts(host)];
  }

  const fault = "all_members_healthy() { false; }";
  const maintenance = "read_turn() { echo 7 9999999999 maintain:w1:a; }";
  test.each([
    ["leaves what is not due, authorities and kubelet's own", 61, {}, []],
    ["renews in its turn", 59, {}, IN_TURN],
    ["finishes a renewal that was cut short", 300, { files: { "/run/gpuplane/restart-owed": "" } }, IN_TURN],
    ["waits for an unhealthy member", 3, { fault }, ["take_turn", "end_turn"]],
    ["but not in the last two days", 1, { fault }, IN_TURN],
    ["waits for a maintenance", 3, { fault: maintenance }, []],
    ["but for none in the last two days", 1, { fault: maintenance }, IN_TURN],
    ["needs no API after expiry", -1, { fault }, RESTART],
    ["leaves a restore alone", -1, { files: { "/var/lib/gpuplane/restore/under-way": "" } }, []],
    ["leaves an unfinished join alone", -1, { files: { "/var/lib/gpuplane/attempt": "" } }, []],
  ])("%s", async (_, days, options, expected) => expect(await run(days, options)).toEqual([0, expected]));

  test("holds the host's lock for a renewal, and not for a look", async () => {
    const fault = `
      note_lock() { echo "$1 $(${HOST_LOCK})" >>"$ROOT/calls"; }
      membership() { note_lock look; echo member; }
      renew_expired() { note_lock renewal; }`;
    expect(await run(61, { fault })).toEqual([0, ["look free"]]);
    expect(await run(-1, { fault })).toEqual([0, ["look free", "look held", "renewal held"]]);
    const installed = backupStep(labSite()).bulk!.files!.find(({ path }) => path.endsWith("/renew.sh"));
    expect(installed!.content).toContain("\nLOCK='scheduled-renewal'\n");
  });

  test("leaves what was renewed while it waited for the lock", async () => {
    const fault = "take_lock() { certificate_expiries() { echo apiserver 99999999; }; }";
    expect(await run(10, { body: `${fault}; step_main` })).toEqual([0, []]);
  });

  test("renews nothing where it can read no certificate", async () => {
    expect(await run(10, { fault: "certificate_expiries() { :; }" })).toEqual([1, []]);
  });

  test("starts kubelet after a failure, and keeps the turn", async () => {
    const [status, calls] = await run(10, { fault: "stop_static_pods() { false; }" });
    expect([status, (calls as string[]).at(-1)]).toEqual([1, "systemctl start kubelet"]);
  });

  test("a renewal that an unhealthy member stops gives its turn back", async () => {
    expect(await run(10, { fault, body: "renew_certificates" })).toEqual([1, ["take_turn", "release_turn"]]);
  });
});

describe("a turn", () => {
  async function run(body, found, written = "true") {
    const host = hostWith();
    const kube = `kube() { if [[ $3 == get ]]; then echo '${found}'; else echo "$3 $(cat)" >>"$ROOT/calls"; ${written}; fi; }`;
    const { status, stderr } = await host.step(`${IMPATIENT}\n${kube}\n${body}`, { sources: withNeeds("lib/turn") });
    return { status, stderr, writes: acts(host).join() };
  }

  test.each([
    ["the first", "", /^create .*"holder":"cp1"/],
    ["a free one", "7 0 ", /^replace .*"resourceVersion":"7".*"end":"2800","holder":"cp1"/],
    ["one that has run out", "7 999 cp2", /^replace/],
    ["its own", "7 2000 cp1", /^replace/],
  ])("a node takes %s", async (_, found, write) => {
    expect(await run("take_turn", found)).toMatchObject({ status: 0, writes: expect.stringMatching(write) });
  });

  test("another's is waited for, and so is one that another wrote first", async () => {
    const stderr = expect.stringContaining("cp2 has the turn");
    expect(await run("take_turn", "7 2000 cp2")).toEqual({ status: 1, stderr, writes: "" });
    expect((await run("take_turn", "7 0 ", "false")).status).toBe(1);
  });

  test("a maintenance's is not waited for", async () => {
    const stderr = expect.stringMatching(/^cp1 is under maintenance/);
    expect(await run("take_turn", "7 9999999999 maintain:cp1:a")).toEqual({ status: 1, stderr, writes: "" });
  });

  test("only its holder ends it", async () => {
    expect((await run("end_turn", "7 2000 cp1")).writes).toContain('"holder":""');
    expect(await run("end_turn", "7 2000 cp2")).toMatchObject({ status: 0, writes: "" });
  });
});
