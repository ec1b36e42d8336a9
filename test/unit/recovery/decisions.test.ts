import { readFileSync } from "node:fs";
import { join } from "node:path";
import { openBackup } from "../../../hosts/recovery/archive";
import { chooseSource } from "../../../hosts/recovery/backup";
import { RECOVERY_CHECKS } from "../../../hosts/recovery/refusal";
import { planRenewal } from "../../../hosts/recovery/renew";
import { planReset } from "../../../hosts/recovery/reset";
import { planRestore, revisionBump } from "../../../hosts/recovery/restore-plan";
import { backupStep } from "../../../hosts/steps/backup";
import { labNodes, siteWith } from "../../support/sites";
import { BLANK, hostArchive, hostsOf, inDays, LAB, NOW, OURS, refusalsOf, streamOf } from "./fixtures";

const [CP1, CP2, CP3, B300, H200] = ["k8s-cp1", "k8s-cp2", "k8s-cp3", "gpu-b300", "gpu-h200"];
const ALL_BLANK = Object.fromEntries(LAB.nodes.map(({ name }) => [name, BLANK]));
const STRANGER = { clusterId: "theirs", joinedWith: {} };
const names = (nodes) => nodes.map(({ name }) => name);
const withState = (name, state) => siteWith({ nodes: labNodes({ [name]: { state } }) });

describe("a restore", () => {
  let backup;
  beforeAll(async () => {
    const data = hostArchive();
    backup = await openBackup({ name: "", open: () => streamOf(data), passphrase: jest.fn() });
  });
  const refusals = (changes, site = LAB, other = {}) =>
    refusalsOf(() => planRestore(site, { ...backup, ...other }, hostsOf(site, changes)));

  test("takes a survivor, a host whose files were wiped, and a reinstalled one", () => {
    const wiped = { membership: "leftovers", clusterId: undefined, whole: false } as const;
    const hosts = hostsOf(LAB, {
      [CP2]: wiped,
      [CP3]: BLANK,
      [B300]: BLANK,
      [H200]: { certificates: [{ name: "kubelet-client", daysLeft: -1 }] },
    });
    const { controlPlanes, ...lists } = planRestore(LAB, backup, hosts);
    expect(controlPlanes).toHaveLength(3);
    expect(Object.fromEntries(Object.entries(lists).map(([key, nodes]) => [key, names(nodes)]))).toEqual({
      bare: [CP3],
      rebuilt: [CP2, CP3],
      workers: [H200],
      workersToRenew: [H200],
      workersToJoin: [B300],
    });
  });

  test("goes on from a reinstalled host that an earlier try left half-way", () => {
    expect(refusals({ [CP1]: { ...BLANK, membership: "leftovers", restoring: OURS } })).toEqual([]);
  });

  test("leaves a lost control plane out", () => {
    const site = withState(CP1, "lost");
    expect(planRestore(site, backup, hostsOf(site)).controlPlanes.map(({ node }) => node.name)).toEqual([CP2, CP3]);
  });

  test("refuses another cluster's backup, also when only the workers remember", () => {
    expect(refusals({}, LAB, { clusterId: "theirs" })).toEqual(["restore-other-cluster"]);
    expect(refusals({ [CP1]: BLANK, [CP2]: BLANK, [CP3]: BLANK }, LAB, { clusterId: "theirs" })).toEqual([
      "restore-other-cluster",
    ]);
    expect(refusals({}, siteWith({ cluster: { serviceCidr: "10.112.0.0/12" } }))).toEqual(["restore-other-cluster"]);
  });

  test("judges by the cluster's name only when no host knows its CA", () => {
    const renamed = siteWith({ cluster: { name: "renamed" } });
    expect(refusals({}, renamed)).toEqual([]);
    expect(refusals(ALL_BLANK, renamed)).toEqual(["restore-other-cluster"]);
    expect(refusals(ALL_BLANK)).toEqual([]);
  });

  test.each([
    [{ [CP2]: STRANGER }, [`recovery-foreign-host ${CP2}`]],
    [{ [H200]: STRANGER }, [`recovery-foreign-host ${H200}`]],
    [{ [CP2]: { ...BLANK, membership: "leftovers" } }, [`recovery-foreign-host ${CP2}`]],
    [{ [CP2]: { busy: true } }, [`recovery-busy ${CP2}`]],
    [{ [CP2]: { kubernetes: "v1.20.0" } }, [`restore-version ${CP2}`]],
    [{ [CP2]: { kubernetes: "v1.99.0" } }, [`restore-version ${CP2}`]],
    [{ [CP2]: "off" }, [`ssh-unreachable ${CP2}`, `restore-member-at-large ${CP2}`]],
    [{ [H200]: "off" }, [`ssh-unreachable ${H200}`]],
  ])("refuses %j", (changes, expected) => expect(refusals(changes)).toEqual(expected));

  test("refuses an old member that may still run", () => {
    const atLarge = [`restore-member-at-large ${CP3}`];
    expect(refusals({}, withState(CP3, "offline"))).toEqual(atLarge);
    expect(refusals({}, withState(CP3, "absent"))).toEqual(atLarge);
    expect(refusals({ [CP3]: "off" }, withState(CP3, "absent"))).toEqual(atLarge);
    expect(refusals({}, LAB, { members: ["10.0.0.9"] })).toEqual(["restore-member-at-large"]);
    expect(refusals({ [CP3]: BLANK }, withState(CP3, "absent"))).toEqual([]);
    expect(refusals({}, withState(H200, "offline"))).toEqual([]);
  });

  test("moves the revision past that of an earlier restore of the same backup", () => {
    const first = 4711 + revisionBump(4711, NOW);
    const anHourOfWrites = 3600 * 5000;
    expect(4711 + revisionBump(4711, new Date(NOW.getTime() + 3_600_000))).toBeGreaterThan(first + anHourOfWrites);
    expect(revisionBump(first, inDays(-1))).toBe(1e9);
    expect(Number.isSafeInteger(first)).toBe(true);
  });
});

describe("a backup", () => {
  const source = (changes, options = {}) => chooseSource(LAB, hostsOf(LAB, changes), options).name;
  const NO_QUORUM = { [CP1]: "off", [CP2]: { hasQuorum: false }, [CP3]: BLANK } as const;

  test("comes from any healthy control plane of ours", () => {
    expect(source({ [CP1]: "off", [CP2]: STRANGER })).toBe(CP3);
    expect(source({}, { node: CP2 })).toBe(CP2);
  });

  test("comes from a member without a quorum only when asked", () => {
    expect(refusalsOf(() => source(NO_QUORUM))).toContain("backup-no-source");
    const hosts = hostsOf(LAB, { ...NO_QUORUM, [B300]: BLANK, [H200]: BLANK });
    expect(chooseSource(LAB, hosts, { withoutQuorum: true }).name).toBe(CP2);
  });

  test("is timed by default; a new retention reloads no unit, and off leaves only the renewal", () => {
    const [usual, fewer, off] = [{}, { keep: 2 }, { enabled: false }].map((backup) => backupStep(siteWith({ backup })));
    const files = [...usual.bulk!.files!, ...usual.files!];
    expect(files.map(({ content }) => content).join()).toMatch(/KEEP='12'[^]*OnUnitActiveSec=360min/);
    expect(fewer.notes).toEqual(usual.notes);
    expect([...off.files!, ...off.bulk!.files!].map(({ path }) => path.split("/").at(-1))).toEqual([
      "gpuplane-renew.service",
      "gpuplane-renew.timer",
      "renew.sh",
    ]);
  });
});

describe("a renewal", () => {
  const plan = (changes) => planRenewal(LAB, hostsOf(LAB, changes));

  test("tells expired control planes from valid ones, and takes only the workers that are due", () => {
    const { expired, valid, workers } = plan({
      [CP3]: { certificates: [{ name: "served-apiserver", daysLeft: -1 }] },
      [B300]: { certificates: [{ name: "kubelet-client", daysLeft: 29 }] },
    });
    expect([expired, valid, workers].map(names)).toEqual([[CP3], [CP1, CP2], [B300]]);
  });

  test.each([
    [{ [CP1]: { certificates: [{ name: "etcd-ca", daysLeft: -1 }] } }, `renew-ca-expired ${CP1}`],
    [{ [CP1]: STRANGER }, `recovery-foreign-host ${CP1}`],
    [{ [CP1]: "off" }, `ssh-unreachable ${CP1}`],
    [{ [CP1]: { restoring: OURS } }, "renew-no-member"],
    [ALL_BLANK, "renew-no-member"],
  ])("is refused, case %#", (changes, expected) => expect(refusalsOf(() => plan(changes))).toEqual([expected]));
});

describe("a reset", () => {
  const plan = (changes, site = LAB) => names(planReset(site, hostsOf(site, changes)));

  test("takes members, unfinished joins and half-cleaned hosts, and passes over blank ones", () => {
    const changes = {
      [CP2]: { ...BLANK, cleaning: true },
      [CP3]: BLANK,
      [B300]: { ...BLANK, membership: "unfinished" },
    };
    expect(plan(changes)).toEqual([B300, H200, CP1, CP2]);
    expect(plan({ ...ALL_BLANK, [CP3]: { ...BLANK, prepared: true } })).toEqual([CP3]);
    expect(plan(ALL_BLANK)).toEqual([]);
  });

  test("refuses a cluster that gpuplane did not make, or made for another stack", () => {
    for (const joinedWith of [{}, { "nodes[].name": CP1, "cluster.apiAddress": "10.0.0.1" }]) {
      expect(refusalsOf(() => plan({ ...ALL_BLANK, [CP1]: { joinedWith } }))).toEqual([`recovery-foreign-host ${CP1}`]);
    }
  });

  test("refuses a host that has our record but has joined another cluster since", () => {
    expect(refusalsOf(() => plan({ [H200]: { clusterId: "theirs" } }))).toEqual([`recovery-foreign-host ${H200}`]);
  });

  test("waits for a host that is off, unless it is marked, and spares one that has left", () => {
    expect(refusalsOf(() => plan({ [H200]: "off" }))).toEqual([`ssh-unreachable ${H200}`]);
    for (const state of ["offline", "lost"]) expect(plan({}, withState(H200, state))).not.toContain(H200);
    expect(plan({ [H200]: STRANGER }, withState(H200, "absent"))).toEqual([B300, CP1, CP2, CP3]);
  });
});

test("the manual explains every refusal", () => {
  const manual = readFileSync(join(__dirname, "../../../docs/recovery.md"), "utf8");
  expect(RECOVERY_CHECKS.filter((id) => !manual.includes(`- \`${id}\`: `))).toEqual([]);
});
