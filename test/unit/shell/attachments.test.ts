import { readdirSync, statSync } from "node:fs";
import { runAsRoot } from "../../../hosts/ssh/session";
import { attachment, ATTACHMENTS, readingIn, withNeeds } from "../../../hosts/steps/step";
import { parseInstallation } from "../../../hosts/survey/installation";
import { deliveryScript, scriptUploader } from "../../../hosts/upload-scripts";
import { FakeHost } from "../../support/bash";
import { bare, given, onHost } from "../../support/facts";
import { labSite } from "../../support/sites";

// The lab's addresses are a real site's, and no test may reach them.
jest.mock("../../../hosts/ssh/session", () => ({ runAsRoot: jest.fn() }));

const [CODE, BULK] = [attachment(`greet() { echo "it's $WHO"; }\n`), attachment("WHO='$(é) \\'\n\n")];

describe("on a host", () => {
  const run = (host: FakeHost, script: string) => host.bash(script.replaceAll(ATTACHMENTS, host.path(ATTACHMENTS)));
  const step = `${readingIn([CODE, BULK])}greet\n`;
  const surveyed = async (host: FakeHost) =>
    parseInstallation(
      await host.run("survey_attachments; fact membership blank", { sources: withNeeds("survey/cluster") }),
    ).attachments;

  async function supplied() {
    const host = new FakeHost({ [`${ATTACHMENTS}/older`]: "x" });
    expect(await run(host, deliveryScript([CODE, BULK], [CODE, BULK]))).toMatchObject({ status: 0 });
    return host;
  }

  test("a step runs the attachments that were delivered, and those that no step names go", async () => {
    const host = await supplied();
    const digests = [CODE.digest, BULK.digest].sort();
    expect(await run(host, step)).toMatchObject({ status: 0, stdout: "it's $(é) \\\n" });
    expect(readdirSync(host.path(ATTACHMENTS)).sort()).toEqual(digests);
    expect(statSync(host.path(`${ATTACHMENTS}/${CODE.digest}`)).mode & 0o777).toBe(0o600);
    expect(await surveyed(host)).toEqual(digests);
  });

  test("an edited one is never run, and the survey does not count it", async () => {
    const host = (await supplied()).write(`${ATTACHMENTS}/${BULK.digest}`, "echo edited\n");
    expect(await run(host, step)).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining("damaged") });
    expect(await surveyed(host)).toEqual([CODE.digest]);
  });

  test("a step that lacks one does nothing", async () => {
    expect(await run(new FakeHost(), step)).toMatchObject({ status: 1, stdout: "" });
  });

  test("text that is not what its digest says is not stored", async () => {
    const host = new FakeHost();
    expect((await run(host, deliveryScript([CODE], [{ ...CODE, text: "other" }]))).status).toBe(1);
    expect(await surveyed(host)).toEqual([]);
  });
});

describe("the uploadScripts", () => {
  const site = labSite();
  const { hosts } = given(bare(site), onHost("k8s-cp2", { attachments: [CODE.digest] }));
  const visits = () => jest.mocked(runAsRoot).mock.calls.map(([, node, , script]) => [node.name, script]);

  beforeEach(() => jest.mocked(runAsRoot).mockReset());

  test("visits each surveyed host once, with only what it lacks", async () => {
    jest.mocked(runAsRoot).mockResolvedValue({ ok: true, access: hosts[0]!.access, stdout: "", sentAt: 0 });
    const uploadScripts = scriptUploader(site, {}, hosts);
    await Promise.all([
      uploadScripts("k8s-cp1", [CODE]),
      uploadScripts("k8s-cp1", [CODE, BULK]),
      uploadScripts("k8s-cp2", [CODE]),
      uploadScripts("unsurveyed", [CODE]),
    ]);
    await uploadScripts("k8s-cp2", [BULK]);
    expect(visits()).toEqual([
      ["k8s-cp1", deliveryScript([CODE, BULK], [CODE, BULK])],
      ["k8s-cp2", deliveryScript([CODE, BULK], [BULK])],
    ]);
  });

  test("holds every step back when one host cannot be supplied", async () => {
    const finding = { id: "ssh-script", nodes: ["k8s-cp1"], found: "The disk is full.", why: "", remedy: "" };
    jest.mocked(runAsRoot).mockResolvedValue({ ok: false, finding: { ...finding, severity: "refuse" } });
    const uploadScripts = scriptUploader(site, {}, hosts);
    const [, needingNothing] = [uploadScripts("k8s-cp1", [CODE]), uploadScripts("k8s-cp2", [CODE])];
    await expect(needingNothing).rejects.toThrow(/No step has run[^]*disk is full/);
  });
});
