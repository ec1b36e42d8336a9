import { given, inStack, NOW, planOf } from "../../support/facts";
import { adopting, ROOT } from "../adoption/runbook";
import { declare, once } from "./declare";

const PLANES = ["cp1", "cp2", "cp3"];

describe("an adoption", () => {
  const adoption = once(async () => {
    const { site, facts } = await adopting();
    return declare(site, { facts, nonce: NOW, stdout: { "adopted-root-key": btoa((await ROOT).key) } });
  });

  test("only reads the root's key before the backup", async () => {
    const graph = await adoption();
    const early = graph.steps.filter(({ id }) => !graph.before(id).includes("adoption-backup")).map(({ id }) => id);
    expect(early.sort()).toEqual(["adopted-root-key", "adoption-backup"]);
  });

  test("encrypts on one control plane at a time, once all have the key, and then writes every Secret again", async () => {
    const graph = await adoption();
    for (const [turn, name] of PLANES.entries()) {
      const earlier = [
        ...PLANES.map((each) => `${each}-control-plane`),
        ...PLANES.slice(0, turn).map((each) => `${each}-encrypt`),
      ];
      expect(graph.before(`${name}-encrypt`)).toEqual(expect.arrayContaining(earlier));
    }
    expect(graph.before("cp1-runtime")).toEqual(expect.arrayContaining(["cp3-encrypt", "rewrite-secrets"]));
  });

  test("signs with the cluster's own root, whose key no state shows", async () => {
    const graph = await adoption();
    const { certificate, key } = await ROOT;
    expect(graph.has("SelfSignedCert/root-ca")).toBe(false);
    expect(graph.get("LocallySignedCert/intermediate-ca").inputs).toMatchObject({
      caCertPem: `${certificate.trim()}\n`,
      caPrivateKeyPem: key,
    });
    expect(JSON.stringify(graph.all.map(({ shown }) => shown))).not.toContain("PRIVATE KEY-----");
  });

  test("imports the releases, and keeps the names of the pools and the policy", async () => {
    const graph = await adoption();
    expect(graph.get("Release/cilium").importId).toBe("kube-system/cilium");
    const ids = ["CiliumLoadBalancerIPPool/gateway-pool", "CiliumL2AnnouncementPolicy/lan-announcements"];
    expect(ids.map((id) => graph.get(id).input("metadata", "name"))).toEqual(["shared-gateway-address", "lan-l2"]);
  });

  test("keeps the root and those names in a later run, which surveys no setup", async () => {
    const { site, facts } = await adopting();
    const memory = {
      adoptedRoot: "PEM",
      revisions: { "adopted-root-key": "adopt-1" },
      objectNames: { "gateway-pool": "theirs" },
    };
    expect(planOf(site, given({ ...facts, setup: undefined }, inStack(memory))).adoption).toMatchObject({
      root: { certificate: "PEM", run: { hold: "spent" } },
      names: { "gateway-pool": "theirs" },
    });
  });
});
