import { checkMaintenance } from "../../../hosts/checks/cluster/disruption";
import { requestOf } from "../../../hosts/maintenance/request";
import { Roll } from "../../../hosts/maintenance/roll";
import { built, given, owing } from "../../support/facts";
import { labNodes, labSite, siteWith } from "../../support/sites";

const runAsRoot = jest.fn();
jest.mock("../../../hosts/ssh/session", () => ({ runAsRoot: (...args) => runAsRoot(...args) }));
jest.mock("node:timers/promises", () => ({ setTimeout: async (ms) => jest.advanceTimersByTime(ms) }));
beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const [CP1, CP2, B300, H200] = ["k8s-cp1", "k8s-cp2", "gpu-b300", "gpu-h200"];
const JOB = "  team/train holds GPUs (cluster.drainGpuJobs)";
const OPEN = "owed\tmaintenance.uncordon";
const changed = (changes) => siteWith({ nodes: labNodes(changes) });

/** Hosts that answer the survey with `facts`, and do for each step what `steps` has under "ACTION NODE". */
function cluster({ site = labSite(), facts = {}, steps = {}, holder = "" } = {}) {
  const [did, boots, open] = [[] as string[], {}, new Set<string>()];
  runAsRoot.mockImplementation(async (_, { name }) => {
    if (facts[name] === "down") return { ok: false, finding: { nodes: [name], found: "no route", remedy: "" } };
    const lines = [
      ...[facts[name] ?? "", open.has(name) ? OPEN : "", "membership\tmember", `boot\t${boots[name] ?? 0}`],
      ...[`note\tnodes[].name\t${name}`, `note\tcluster.apiAddress\t${site.cluster.apiAddress}`],
      name.startsWith("k8s") ? "api\tyes" : "",
    ];
    return { ok: true, stdout: lines.join("\n") };
  });
  const run = async (_, { parameters: { ACTION, NODE_NAME } }) => {
    const what = `${ACTION} ${NODE_NAME}`;
    if (!["judge", "tell_holder"].includes(ACTION)) did.push(ACTION === "finish_turn" ? ACTION : what);
    if (steps[what]) return steps[what]({ boots, facts }) ?? "";
    if (ACTION === "open_maintenance") open.add(NODE_NAME);
    if (ACTION === "put_back") open.delete(NODE_NAME);
    if (ACTION === "reboot_host") boots[NODE_NAME] = 1;
    return ACTION === "tell_holder" ? holder : "";
  };
  const maintain = async (names, wishes = {}) =>
    new Roll({ site, run, say() {} } as never, requestOf(site, names, { timeout: 60, ...wishes })).run();
  return { did, maintain };
}

const REBOOT = { reboot: true };
const whole = (node) =>
  ["begin_turn", "open_maintenance", "take_out", "reboot_host", "put_back"].map((action) => `${action} ${node}`);
const fails = () => {
  throw new Error("It failed.");
};

test("nodes go one at a time under one turn, and one that is open goes first", async () => {
  const { did, maintain } = cluster({ facts: { [B300]: OPEN }, holder: B300 });
  await maintain([CP1, B300], REBOOT);
  expect(did).toEqual([...whole(B300), ...whole(CP1), "finish_turn"]);
});

test.each<[string, string[], object, object, RegExp]>([
  ["an unknown node", ["nope"], REBOOT, {}, /There is no node nope/],
  ["a repeated one", [CP1, CP1], REBOOT, {}, /named twice/],
  ["an offline one", [B300], REBOOT, { site: changed({ [B300]: { state: "offline" } }) }, /state: offline/],
  ["a held one", [B300], REBOOT, { site: changed({ [B300]: { hold: true } }) }, /hold: true/],
  ["nothing to do", [B300], {}, {}, /nothing to do on gpu-b300/],
  ["an empty command", [B300], { run: " " }, {}, /is empty/],
  ["--gone for two", [B300, H200], { gone: ["0000:19:00.0"] }, {}, /for one node/],
  ["--abandon with work", [B300], { ...REBOOT, abandon: true }, {}, /goes with none/],
  ["a job on the last node", [CP1, B300], REBOOT, { steps: { [`judge ${B300}`]: () => JOB } }, /team\/train.*--wait/s],
  ["somebody else's host", [B300], REBOOT, { facts: { [B300]: "note\tnodes[].name\tother" } }, /has not joined/],
  ["another node that is down", [B300], REBOOT, { facts: { [H200]: "down" } }, /no route.*offline/s],
  ["another that is busy", [B300], REBOOT, { facts: { [H200]: "busy\tyes" } }, /another run is at work/],
  ["another that up has drained", [B300], REBOOT, { facts: { [H200]: "owed\tkubelet.uncordon" } }, /not put it back/],
  ["another under maintenance", [B300], REBOOT, { facts: { [H200]: OPEN } }, /gpuplane maintain gpu-h200/],
  ["another that has the turn", [B300], REBOOT, { holder: H200 }, /gpuplane maintain gpu-h200/],
  ["one of two control planes", [CP1], REBOOT, { site: changed({ [CP2]: { state: "absent" } }) }, /two control planes/],
])("%s is refused before anything is done", async (_, names, wishes, state, why) => {
  const { did, maintain } = cluster(state);
  await expect(maintain(names, wishes)).rejects.toThrow(why);
  expect(did).toEqual([]);
});

test("a drain of up's that began just before the turn was taken is seen, and the turn goes back", async () => {
  const steps = { [`begin_turn ${B300}`]: ({ facts }) => void (facts[H200] = "owed\truntime.uncordon") };
  const { did, maintain } = cluster({ steps });
  await expect(maintain([B300], REBOOT)).rejects.toThrow(/not put it back.*was not taken out/s);
  expect(did).toEqual([`begin_turn ${B300}`, "finish_turn"]);
});

test.each([
  ["run_command", fails, /It failed/],
  ["reboot_host", fails, /It failed/],
  ["reboot_host", () => "", /Gave up after 60 min of waiting for gpu-b300 to reboot/],
  ["put_back", fails, /It failed/],
])("a failure of %s stops the roll, keeps the turn, and says how to go on", async (action, step, why) => {
  const { did, maintain } = cluster({ steps: { [`${action} ${B300}`]: step } });
  const { message } = await maintain([B300, H200], { ...REBOOT, run: "true" }).catch((error) => error);
  expect(message).toMatch(why);
  expect(message).toMatch(/gpu-b300 stays cordoned.*gpuplane maintain gpu-b300.*\nNot begun: gpu-h200$/);
  expect(did.at(-1)).toBe(`${action} ${B300}`);
});

test("a reboot that cuts its own step off has succeeded", async () => {
  const cutOff = ({ boots }) => {
    boots[B300] = 1;
    fails();
  };
  const { did, maintain } = cluster({ steps: { [`reboot_host ${B300}`]: cutOff } });
  await maintain([B300], REBOOT);
  expect(did).toEqual([...whole(B300), "finish_turn"]);
});

test.each([
  [3, "finish_turn"],
  [Infinity, `open_maintenance ${B300}`],
])("with --wait, a job that is there for %d questions leads to %s", async (questions, last) => {
  let asked = 0;
  const { did, maintain } = cluster({ steps: { [`judge ${B300}`]: () => (asked++ < questions ? JOB : "") } });
  const error = await maintain([B300], { ...REBOOT, wait: 5 }).catch((each) => each);
  expect([did.at(-1), /Gave up after 5 min.*team\/train/.test(error.message)]).toEqual([last, questions > 3]);
});

test.each<[string, object, object, string[]]>([
  ["is put back", {}, { facts: { [B300]: OPEN, [H200]: "down" } }, [`put_back ${B300}`]],
  ["is abandoned", { abandon: true }, { facts: { [B300]: OPEN } }, [`abandon ${B300}`]],
  ["only has the turn", {}, {}, []],
  ["is offline", { abandon: true }, { site: changed({ [B300]: { state: "offline" } }), facts: { [B300]: OPEN } }, []],
])("a maintenance ends for a node that %s", async (_, wishes, state, steps) => {
  const { did, maintain } = cluster({ holder: B300, ...state });
  await maintain([B300], wishes);
  expect(did).toEqual([`begin_turn ${B300}`, ...steps, "finish_turn"]);
});

test("a preview refuses an open maintenance, unless the node is leaving", () => {
  const open = given(built(labSite()), owing(B300, "maintenance", "uncordon"), owing(H200, "kubelet", "uncordon"));
  expect(checkMaintenance(open)).toMatchObject([{ severity: "refuse", nodes: [B300] }]);
  const hosts = open.hosts.map((host) => ({ ...host, node: { ...host.node, state: "absent" as const } }));
  expect(checkMaintenance({ ...open, hosts })).toEqual([]);
});
