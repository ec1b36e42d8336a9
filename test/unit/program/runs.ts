import { generateKeyPairSync } from "node:crypto";
import type { Facts } from "../../../hosts/survey/facts";
import {
  built,
  drifted,
  given,
  inCluster,
  inStack,
  NOW,
  OFFLINE,
  stateLost,
  unreachable,
  wiped,
  type Event,
} from "../../support/facts";
import { expectGolden } from "../../support/golden";
import type { Graph } from "../../support/pulumi";
import { labNodes, siteWith } from "../../support/sites";
import { changes, memoryOf, urnsOf } from "./compare";
import { declare, firstUp, LAB } from "./declare";

/** The lab as the next run finds it, with the stack's memory read from what the first run declared. */
async function surveyAgain(...events: Event[]): Promise<Facts> {
  return given({ ...built(LAB), stack: memoryOf(await firstUp()) }, ...events);
}

const nextUp = async (facts: Facts, site = LAB) => changes(await firstUp(), await declare(site, { facts, nonce: NOW }));

describe("a later run", () => {
  test("changes nothing, also after the nodes were reordered", async () => {
    expect(await nextUp(await surveyAgain(), siteWith({ nodes: labNodes().reverse() }))).toEqual([]);
  });

  test("invents no change for a host that did not answer, even the admin node", async () => {
    expect(await nextUp(await surveyAgain(unreachable("k8s-cp1")))).toEqual([]);
  });

  test("offline, shows an edit to the stack file and nothing else", async () => {
    const site = siteWith({ containerd: { config: { debug: { level: "debug" } } } });
    expect(await nextUp(OFFLINE, site)).toEqual([
      "Secret/gpuplane-settings",
      ...LAB.nodes.map(({ name }) => `${name}-runtime`),
    ]);
  });

  test("repairs just what drifted", async () => {
    expect(await nextUp(await surveyAgain(drifted("gpu-h200", "os"), inCluster({ corefile: "reset" })))).toEqual([
      "ConfigMapPatch/coredns",
      "DeploymentPatch/coredns-restart",
      "dns-ready",
      "gpu-h200-os",
    ]);
  });

  test.each([
    ["gpuplane-hostname-owners", "gateway-ready"],
    ["gpuplane-site-names", "ca-issuer-ready"],
  ])("waits for the policy %s to be in force again, once a restore has taken it back", async (name, wait) => {
    const id = `ValidatingAdmissionPolicy /${name}`;
    const remembered = (applied) => inStack({ objects: { [id]: { kind: "ValidatingAdmissionPolicy", applied } } });
    const live = (applied) => inCluster({ objects: new Map([[id, { "gpuplane.io/applied": applied }]]) });
    const repair = await declare(LAB, { facts: await surveyAgain(remembered("new.0"), live("old.0")), nonce: NOW });
    expect(changes(await firstUp(), repair)).toEqual([`ValidatingAdmissionPolicy/${name}`, wait]);
    const facts = await surveyAgain(remembered(`new.${NOW}`), live(`new.${NOW}`));
    expect(changes(repair, await declare(LAB, { facts }))).toEqual([]);
  });

  test("installs, joins and awaits a reinstalled worker, and touches no other host", async () => {
    const own = ["kubelet", "membership", "names", "os", "runtime", "ticket"].map((step) => `gpu-h200-${step}`);
    const waits = ["gpu-operator", "hami", "nic-cluster-policy", "rdma-plugin"].map((layer) => `${layer}-ready`);
    const expected = [...own, ...waits, "gpu-plugin", "node-marks", "pod-network"];
    expect(await nextUp(await surveyAgain(wiped("gpu-h200")))).toEqual(expected.sort());
  });

  test("with a new SSH key, replays no spent step", async () => {
    const graph = await declare(LAB, { facts: await surveyAgain(), nonce: NOW, secrets: { sshPrivateKey: "new" } });
    const rerun = changes(await firstUp(), graph);
    expect(rerun).toContain("k8s-cp2-membership");
    expect(rerun.filter((id) => /ticket|helm-records|issuer-key/.test(id))).toEqual([]);
    expect(graph.get("k8s-cp2-ticket").ignoreChanges).toContain("stdin");
  });

  test("from an empty stack imports the releases and mints no ticket", async () => {
    const graph = await declare(LAB, { facts: given(built(LAB), stateLost), nonce: NOW });
    expect(graph.get("Release/cilium").importId).toBe("kube-system/cilium");
    expect(graph.all.filter(({ importId }) => importId)).toHaveLength(5);
    expect(graph.steps.filter(({ inputs }) => String(inputs.create).includes(NOW)).map(({ id }) => id)).toEqual([
      "issuer-key",
    ]);
    expect((await firstUp()).all.filter(({ importId }) => importId)).toEqual([]);
  });
});

describe("names", () => {
  // A changed URN deletes a resource from every existing stack, unless it gets an alias.
  // The mocks put only the nearest parent's type into a URN; the parents' own lines give the rest.
  test("the lab's URNs stay as they are", async () => {
    expectGolden("test/unit/program/lab-urns.txt", urnsOf(await firstUp()));
  });

  test("depend on neither the nodes' addresses nor the cluster's name, and a rename keeps the root", async () => {
    const nodes = labNodes().map((node, index) => ({ ...node, address: `192.168.222.${40 - index}` }));
    const [lab, graph] = [await firstUp(), await declare(siteWith({ nodes, cluster: { name: "renamed" } }))];
    expect(urnsOf(graph)).toBe(urnsOf(lab));
    expect(changes(lab, graph).filter((id) => /root-ca|intermediate|^kubernetes\//.test(id))).toEqual([]);
  });
});

describe("destroying", () => {
  const withDelete = (graph: Graph) =>
    graph.steps.filter(({ inputs }) => inputs.delete && !inputs.stdin?.toString().includes("SWEEPER_MANIFEST"));

  test("is stopped by one protected guard that depends on everything", async () => {
    const graph = await firstUp();
    expect(graph.all.filter(({ protect }) => protect).map(({ id }) => id)).toEqual(["Guard/guard"]);
    expect(graph.before("Guard/guard")).toEqual(graph.custom.map(({ id }) => id));
  });

  test("keeps the key of older backups, where the site has supplied another", async () => {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const secrets = { backupKey: privateKey.export({ format: "pem", type: "pkcs8" }).toString() };
    expect((await declare(LAB, { secrets })).before("Guard/guard")).toContain("PrivateKey/backup-key");
  });

  test("cannot reset a host by deleting or replacing a resource", async () => {
    const graph = await firstUp();
    expect(withDelete(graph)).toEqual([]);
    expect(graph.all.filter(({ inputs, deletedWith }) => inputs.triggers || deletedWith)).toEqual([]);
  });

  test("with allowDestroy opens the guard, resets the members, and lets the layers go with the cluster", async () => {
    const graph = await declare(siteWith({ cluster: { allowDestroy: true } }));
    expect(graph.all.filter(({ protect }) => protect)).toEqual([]);
    expect(
      withDelete(graph)
        .map(({ id }) => id)
        .sort(),
    ).toEqual(LAB.nodes.map(({ name }) => `${name}-membership`));
    const layers = graph.custom
      .filter(({ provider }) => provider)
      .map((resource) =>
        resource.name === "gpuplane-settings" ? resource : graph.all.find(({ urn }) => urn === resource.parent)!,
      );
    expect(new Set(layers.map(({ deletedWith }) => deletedWith))).toEqual(new Set([graph.get("kubeconfig").urn]));
  });
});
