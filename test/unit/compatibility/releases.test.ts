import { createReadStream } from "node:fs";
import { openBackup } from "../../../hosts/recovery/archive";
import { fixedSettings } from "../../../hosts/steps/host";
import { withNeeds } from "../../../hosts/steps/step";
import { parseInstallation } from "../../../hosts/survey/installation";
import { parseMemory } from "../../../hosts/survey/state";
import { installationScript } from "../../../hosts/survey/survey";
import { valueAt } from "../../../lib/merge";
import { workspacePod } from "../../../manifests/apps/workspace-pod";
import { parseLock } from "../../../mirror/lock";
import { DUMMY, secretsIn } from "../../compatibility/capture/dummies";
import { BACKUP_PASSPHRASE, FILES, releases, type StateResource } from "../../compatibility/releases";
import { FakeHost } from "../../support/bash";
import type { Graph } from "../../support/pulumi";
import { declare } from "../program/declare";

/** The mocks have their own name for the stack, and of a resource's ancestors name only the parent. */
const asInMocks = (urn: string) => urn.split("::").slice(2).join("::").split("$").slice(-2).join("$");
const madeByEngine = ({ type, urn }: StateResource) => type === "pulumi:pulumi:Stack" || urn.includes("::default_");

/** What Helm or Kubernetes knows it by. The provider fills in `default` where it does not yet know a kind's scope. */
function identityOf(type: string, inputs: unknown) {
  if (!type.startsWith("kubernetes:")) return "";
  const where = type.endsWith(":Release") ? [] : ["metadata"];
  return [valueAt(inputs, [...where, "namespace"]) ?? "default", valueAt(inputs, [...where, "name"])].join("/");
}

/** The resources of a state that the program no longer declares, or declares as another object. */
function lost(resources: StateResource[], graph: Graph) {
  const today = new Map(
    graph.all.flatMap((each) => [each.urn, ...each.aliases].map((urn) => [asInMocks(urn), each] as const)),
  );
  return resources
    .filter((resource) => !madeByEngine(resource))
    .filter(({ urn, type, inputs }) => {
      const now = today.get(asInMocks(urn));
      return !now || identityOf(now.type, now.inputs) !== identityOf(type, inputs);
    })
    .map(({ urn }) => urn);
}

describe.each(releases())("of release $version", (release) => {
  const site = release.site();

  test("every resource is still declared or aliased, as the same release or object", async () => {
    const graph = await declare(site, { facts: { hosts: [], stack: parseMemory(release.text(FILES.state)) } });
    const { resources } = release.state().deployment;
    expect(lost(resources, graph)).toEqual([]);

    const chart = resources.find(({ type }) => type.endsWith(":Release"))!;
    const altered = [
      { ...chart, urn: `${chart.urn}-old` },
      { ...chart, inputs: { ...chart.inputs, namespace: "elsewhere" } },
    ];
    expect(lost(altered, graph)).toEqual(altered.map(({ urn }) => urn));
  });

  test("the state is known for that of a built cluster", () => {
    expect(parseMemory(release.text(FILES.state))).toMatchObject({
      hadCluster: true,
      adminNode: expect.stringMatching(/^cp\d$/),
      releases: expect.arrayContaining(["cilium"]),
      madeRoots: { 1: expect.stringContaining("BEGIN CERTIFICATE") },
    });
  });

  test("its workspaces' pods are read whole, and are as today's", () => {
    const today = site.apps.workspaces.map((each) => [`ws-${each.name}`, workspacePod(each, undefined, false)]);
    expect(parseMemory(release.text(FILES.state)).workspacePods).toStrictEqual(Object.fromEntries(today));
  });

  test.each(site.nodes)("the records of $name are read whole, and fit the stack file", async (node) => {
    const kept = Object.entries(release.records(node.name));
    const host = new FakeHost(
      Object.fromEntries(kept.map(([step, text]) => [`/var/lib/gpuplane/records/${step}`, text])),
    );
    const body = "observe() { echo now; }; survey_records; fact membership member";
    const { records } = parseInstallation(await host.run(body, { sources: withNeeds("survey/cluster") }));
    for (const [step, text] of kept) {
      const { revision, notes, items } = records[step]!;
      const read = [
        ["revision", revision],
        ...Object.entries(notes).map((note) => ["note", ...note]),
        ...items.map(({ kind, key, left, actions }) => ["item", kind, key, left, actions.join(",") || "-"]),
      ];
      // A stamp is for the survey on the host alone.
      const rows = text
        .trimEnd()
        .split("\n")
        .filter((row) => !row.startsWith("stamp\t"));
      expect(read.map((row) => row.join("\t"))).toEqual(rows.slice(1, -1));
      expect(items.filter(({ kind }) => !installationScript(true).includes(`observe_${kind}()`))).toEqual([]);
    }
    expect(records.membership!.notes).toMatchObject(fixedSettings(site, node));
  });

  test("a backup opens, and holds no key", async () => {
    const backup = await openBackup({
      name: FILES.backup,
      open: () => createReadStream(release.path(FILES.backup)),
      passphrase: async () => BACKUP_PASSPHRASE,
    });
    expect(backup).toMatchObject({
      kubernetes: site.versions.kubernetes,
      cluster: { name: site.cluster.name, apiAddress: site.cluster.apiAddress },
      members: expect.arrayContaining([site.nodes[0].address]),
      gatewayCa: { rootCaKey: DUMMY },
    });
    expect(String(backup.pki.get("ca.crt"))).toContain("BEGIN CERTIFICATE");
    expect(secretsIn([...backup.pki.values()].join("\n"))).toEqual([]);
  });

  test("a bundle's lock is read whole", () => {
    const { architectures, files, images } = JSON.parse(release.text(FILES.lock));
    expect(parseLock(release.text(FILES.lock), FILES.lock)).toMatchObject({ architectures, files, images });
  });

  test("no secret is kept", () => {
    expect(secretsIn(release.text(FILES.state) + release.text(FILES.stack))).toEqual([]);
  });
});
