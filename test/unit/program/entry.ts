import { X509Certificate } from "node:crypto";
import { Socket } from "node:net";
import * as pulumi from "@pulumi/pulumi";
import { inspect, recall } from "../../../hosts/inspect";
import { workingKubeconfig } from "../../../hosts/kubeconfig";
import { scriptUploader } from "../../../hosts/upload-scripts";
import main from "../../../index";
import type { Finding } from "../../../lib/finding";
import { cacheCharts } from "../../../mirror/charts";
import { authority } from "../../support/authorities";
import { bare, built, given, unreachable } from "../../support/facts";
import { madeRoot, runProgram, valueOf } from "../../support/pulumi";
import { rawWith } from "../../support/sites";
import { firstUp, LAB } from "./declare";

describe("the program", () => {
  let warnings: string[];

  function run(preview: boolean, overrides: Record<string, unknown> = {}, stdout = {}) {
    const settings = rawWith({ ssh: { knownHostsFile: "/dev/null" }, ...overrides });
    const text = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
    pulumi.runtime.setAllConfig(
      Object.fromEntries(Object.entries(settings).map(([key, value]) => [`gpuplane:${key}`, text(value)])),
    );
    return runProgram(main, { preview, stdout });
  }

  const finding = (id: string, node: string): Finding => ({
    id,
    severity: "refuse",
    nodes: [node],
    found: `trouble on ${node}`,
    why: "It matters.",
    remedy: "Fix it.",
  });

  beforeEach(() => {
    warnings = [];
    jest.mocked(inspect).mockReset();
    jest.mocked(recall).mockResolvedValue({ findings: [] });
    jest.mocked(cacheCharts).mockReset();
    jest.mocked(workingKubeconfig).mockResolvedValue("the host's");
    jest.mocked(scriptUploader).mockReturnValue(async () => {});
    jest.replaceProperty(process, "env", { ...process.env, GPUPLANE_OFFLINE: undefined });
    jest.spyOn(pulumi.log, "warn").mockImplementation(async (message) => void warnings.push(message));
    jest.spyOn(Socket.prototype, "connect").mockImplementation(() => {
      throw new Error("The program opened a connection.");
    });
  });

  afterEach(() => jest.restoreAllMocks());

  test("previews the whole lab offline, asks nobody, and says so", async () => {
    const lab = await firstUp();
    process.env.GPUPLANE_OFFLINE = "1";
    const { graph } = await run(true);
    expect(
      graph.all
        .filter(({ name }) => name !== "chart-renderer")
        .map(({ urn }) => urn)
        .sort(),
    ).toEqual(lab.all.map(({ urn }) => urn).sort());
    expect(graph.unguarded()).toEqual([]);
    expect(graph.steps.filter(({ ignoreChanges }) => !ignoreChanges.includes("create"))).toEqual([]);
    expect(inspect).not.toHaveBeenCalled();
    expect(cacheCharts).not.toHaveBeenCalled();
    expect(warnings).toEqual([expect.stringContaining("GPUPLANE_OFFLINE=1")]);
  });

  test("offline, shows no step of an earlier upgrade as a deletion", async () => {
    const stack = { ...built(LAB).stack!, revisions: { "etcd-snapshot": "snapshot-1", "gpu-h200-stage": "stage-1" } };
    jest.mocked(recall).mockResolvedValue({ stack, findings: [] });
    process.env.GPUPLANE_OFFLINE = "1";
    const { graph } = await run(true);
    expect(["etcd-snapshot", "gpu-h200-stage"].filter((id) => !graph.has(id))).toEqual([]);
  });

  test("says openly when its credentials expire", async () => {
    const { certificate } = await authority("admin", { ca: false, days: 100 });
    const kubeconfig = `users:\n- user:\n    client-certificate-data: ${Buffer.from(certificate).toString("base64")}\n`;
    jest.mocked(inspect).mockResolvedValue({ facts: bare(LAB), findings: [] });
    const expires = (await run(false, {}, { kubeconfig })).result.kubeconfigExpires as pulumi.Output<string>;
    expect(await pulumi.isSecret(expires)).toBe(false);
    expect(Date.parse(await valueOf(expires))).toBe(Date.parse(new X509Certificate(certificate).validTo));
  });

  test("copies the steps' code to the hosts in `up`, and to none in a preview", async () => {
    const facts = bare(LAB);
    jest.mocked(inspect).mockResolvedValue({ facts, findings: [] });
    for (const preview of [true, false]) {
      await run(preview);
      expect(jest.mocked(scriptUploader).mock.lastCall![2]).toEqual(preview ? [] : facts.hosts);
    }
  });

  test("lets the provider judge a running cluster's preview, whatever the kubeconfig's step will return", async () => {
    jest.mocked(inspect).mockResolvedValue({ facts: built(LAB), findings: [] });
    const provider = async (preview) => (await run(preview)).graph.get("kubernetes/cluster");
    const previewed = await provider(true);
    expect([previewed.inputs.kubeconfig, previewed.shown.kubeconfig]).toEqual(["the host's", "[secret]"]);
    expect((await provider(false)).inputs.kubeconfig).toBe("result-of-kubeconfig");
    expect(warnings.splice(0).join()).not.toContain("replacement");

    jest.mocked(workingKubeconfig).mockResolvedValue(undefined);
    await provider(true);
    expect(warnings.at(-1)).toContain("may show a replacement as an update");
  });

  test("refuses GPUPLANE_OFFLINE in `up`", async () => {
    process.env.GPUPLANE_OFFLINE = "1";
    await expect(run(false)).rejects.toThrow(/for `pulumi preview` only/);
  });

  test("exports the cluster's addresses and root openly, and its credentials as secrets", async () => {
    jest.mocked(inspect).mockResolvedValue({ facts: bare(LAB), findings: [] });
    const { graph, result } = await run(false, { sshPrivateKey: "123" });
    const { kubeconfig, rootCaKey, rootCaCertificate, trustBundle, backupKey, ...plain } = result as Record<
      string,
      pulumi.Output<string>
    >;
    expect(plain).toEqual({
      apiEndpoint: "https://192.168.222.100:6443",
      clusterProfile: `data:application/json;base64,${btoa(JSON.stringify(LAB.apps.cluster))}`,
      kubeconfigExpires: expect.anything(),
      gatewayAddress: "192.168.222.200",
      hostsFileLines: ["192.168.222.100 k8s-api", "192.168.222.200 k8s.internal"],
    });
    expect([await pulumi.isSecret(backupKey!), await valueOf(backupKey!)]).toEqual([true, "result-of-backup-key"]);
    const outputs = [kubeconfig!, rootCaKey!, rootCaCertificate!, trustBundle!];
    expect(await Promise.all(outputs.map(pulumi.isSecret))).toEqual([true, true, false, false]);
    expect(await Promise.all(outputs.map(valueOf))).toEqual([
      "result-of-kubeconfig",
      "result-of-root-ca-key",
      (await madeRoot).certificate,
      (await madeRoot).certificate,
    ]);
    expect(graph.get("k8s-cp1-os").input("connection", "privateKey")).toBe("123");
    expect(inspect).toHaveBeenCalledWith(
      expect.anything(),
      { sshPrivateKey: "123" },
      "organization/gpuplane/lab",
      expect.any(Function),
    );
    expect(cacheCharts).toHaveBeenCalledTimes(1);
  });

  test("reports every refusal at once, without a stack trace, and fetches nothing", async () => {
    const findings = [finding("cluster-busy", "k8s-cp1"), finding("cluster-foreign", "gpu-h200")];
    jest.mocked(inspect).mockResolvedValue({ facts: bare(LAB), findings });
    const error = await run(true).catch((thrown) => thrown);
    expect(pulumi.RunError.isInstance(error)).toBe(true);
    expect(error.message).toMatch(/^Nothing was changed/);
    for (const { found } of findings) expect(error.message).toContain(found);
    expect(cacheCharts).not.toHaveBeenCalled();
  });

  test("previews without an unreachable host only until there is a cluster, and refuses `up`", async () => {
    const findings = [finding("ssh-unreachable", "gpu-h200")];
    jest.mocked(inspect).mockResolvedValue({ facts: given(bare(LAB), unreachable("gpu-h200")), findings });
    await run(true);
    expect(warnings).toEqual([expect.stringContaining("trouble on gpu-h200")]);
    await expect(run(false)).rejects.toThrow(/trouble on gpu-h200/);
    jest.mocked(inspect).mockResolvedValue({ facts: given(built(LAB), unreachable("gpu-h200")), findings });
    await expect(run(true)).rejects.toThrow(/trouble on gpu-h200/);
  });

  test("refuses a misspelt key before it asks any host", async () => {
    await expect(run(true, { cluster: { podCIDR: "10.0.0.0/16" } })).rejects.toThrow(/podCIDR[^]*podCidr/);
    expect(inspect).not.toHaveBeenCalled();
  });
});
