import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runCheck } from "../../../cli/check";
import { stackSecrets } from "../../../cli/stack-secrets";
import type { Finding } from "../../../lib/finding";
import { LAB_FILE, LAB_TEXT } from "../../support/sites";
import { LAB } from "./surveys";

const mockInspect = jest.fn();
jest.mock("../../../hosts/inspect", () => ({ inspect: (...given: unknown[]) => mockInspect(...given) }));

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "check-"));
  jest.replaceProperty(process, "env", { PATH: folder });
});
afterEach(() => {
  jest.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

describe("gpuplane check", () => {
  const finding = (severity: Finding["severity"], node: string): Finding => {
    return { id: "tools", severity, nodes: [node], found: "No tar.", why: "Needed.", remedy: "Install it." };
  };

  async function run(json: boolean, ...findings: Finding[]) {
    mockInspect.mockResolvedValue({ findings });
    const log = jest.spyOn(console, "log").mockImplementation();
    const status = await runCheck({ site: LAB, stackName: "lab", file: LAB_FILE }, { json });
    return { status, printed: log.mock.calls.join("\n") };
  }

  test("prints a table and fails on a refusal", async () => {
    expect(await run(false, finding("refuse", "cp1"), finding("refuse", "cp2"))).toEqual({
      status: 1,
      printed: [
        "RESULT   CHECK  NODES  FOUND",
        "refused  tools  cp1    No tar.",
        "                cp2    Why: Needed.",
        "                       Fix: Install it.",
        "",
        "1 refused, 0 warned of, 0 waived.",
      ].join("\n"),
    });
  });

  test("prints JSON and succeeds on a warning", async () => {
    const { status, printed } = await run(true, finding("warn", "cp1"));
    expect([status, JSON.parse(printed)]).toEqual([0, { ok: true, findings: [finding("warn", "cp1")] }]);
  });
});

describe("the stack's secrets", () => {
  function stackFile(pulumi?: string) {
    const file = join(folder, "Pulumi.site.yaml");
    writeFileSync(file, `${LAB_TEXT}\n  gpuplane:sudoPassword:\n    secure: v1:abc\n`);
    if (pulumi) writeFileSync(join(folder, "pulumi"), `#!/bin/bash\n${pulumi}\n`, { mode: 0o755 });
    return file;
  }

  test("are decrypted by Pulumi, for the stack that the file is named after", async () => {
    const file = stackFile(`[[ $* == *"--stack site" ]] && echo '{"gpuplane:sudoPassword": {"value": "hunter2"}}'`);
    process.env.GPUPLANE_SSH_PRIVATE_KEY = "key";
    expect(await stackSecrets(file, undefined)).toEqual({ sudoPassword: "hunter2", sshPrivateKey: "key" });
  });

  test("need no Pulumi when the environment has them", async () => {
    process.env.GPUPLANE_SUDO_PASSWORD = "hunter2";
    expect(await stackSecrets(stackFile(), "site")).toEqual({ sudoPassword: "hunter2" });
  });

  test.each([
    [undefined, "pulumi is not on PATH"],
    ["echo hunter2; echo 'error: incorrect passphrase' >&2; exit 1", "incorrect passphrase"],
    ["echo '{hunter2'", "something other"],
  ])("a failure names its cause and the way round, and no secret: %s", async (pulumi, cause) => {
    const message = await stackSecrets(stackFile(pulumi), "site").catch((error) => error.message);
    expect(message).toMatch(new RegExp(`${cause}[^]*GPUPLANE_SUDO_PASSWORD`));
    expect(message).not.toContain("hunter2");
  });
});
