import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { chartValues } from "../../../charts-values";
import { main } from "../../../cli/main";
import { loadStack, PROJECT_ROOT } from "../../../cli/project";
import { hostFiles } from "../../../hosts/files";
import { LAB_FILE, labNodes, labSite, rawWith } from "../../support/sites";

const runCheck = jest.fn();
jest.mock("../../../cli/check", () => ({ runCheck }));

let folder: string;
let out: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "gpuplane-cli-"));
  out = join(folder, "out");
});
afterEach(() => {
  jest.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

async function run(...args: string[]) {
  const [log, error] = (["log", "error"] as const).map((name) =>
    jest.spyOn(console, name).mockClear().mockImplementation(),
  );
  const status = await main(args);
  return { status, stdout: log!.mock.calls.join("\n"), stderr: error!.mock.calls.join("\n") };
}

function stackFile(change: Record<string, unknown>) {
  const file = join(folder, "Pulumi.mine.yaml");
  writeFileSync(file, stringify({ config: rawWith(change) }));
  return file;
}

const render = (change: Record<string, unknown> = {}) => run("render", "--file", stackFile(change), "--out", out);
const text = (path: string) => readFileSync(join(out, path), "utf8");

describe("validate", () => {
  test("sums up a valid stack", async () => {
    const { status, stdout } = await run("validate", "--stack", "lab");
    expect([status, stdout]).toEqual([
      0,
      expect.stringMatching(/3 control planes and 2 workers, 2 with GPUs.*gpu \(hami\)/s),
    ]);
  });

  test("from another folder finds the stack there, and fails with its problems and no stack trace", () => {
    stackFile({ gpu: { mode: "mig" }, cluster: { apiAddress: "10.0.0.1" } });
    const args = [join(PROJECT_ROOT, "cli/gpuplane.js"), "validate", "--stack", "mine"];
    const { status, stderr } = spawnSync(process.execPath, args, { cwd: folder, encoding: "utf8" });
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/^Pulumi.mine.yaml has 2 problems:\n( {2}- line \d+: .*\n){2}$/),
    ]);
  }, 90_000);

  test.each([
    [["--stack", "lab", "--file", LAB_FILE], "either --stack NAME or --file PATH"],
    [["--stack", "nowhere"], "There is no Pulumi.nowhere.yaml"],
    [["--file", __dirname], "Cannot read the stack file"],
  ])("with %j says what is wrong", async (args, message) => {
    expect(await run("validate", ...args)).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining(message) });
  });
});

describe("without --stack", () => {
  function validate(stacks, env = {}) {
    const project = mkdtempSync(join(tmpdir(), "gpuplane-stacks-"));
    writeFileSync(join(project, "Pulumi.yaml"), "name: gpuplane");
    writeFileSync(join(project, "pulumi"), '#!/bin/sh\necho "$SELECTED"', { mode: 0o755 });
    for (const name of stacks)
      writeFileSync(
        join(project, `Pulumi.${name}.yaml`),
        stringify({ config: prefixed(rawWith({ cluster: { name } })) }),
      );
    const args = [join(PROJECT_ROOT, "cli/gpuplane.js"), "validate"];
    const { stdout, stderr } = spawnSync(process.execPath, args, {
      cwd: project,
      env: { PATH: project, ...env },
      encoding: "utf8",
    });
    rmSync(project, { recursive: true });
    return stdout + stderr;
  }
  const prefixed = (raw) => Object.fromEntries(Object.entries(raw).map(([key, value]) => [`gpuplane:${key}`, value]));

  test.each([
    [["north"], {}, "Cluster north:"],
    [["north", "south"], { SELECTED: "south" }, "Cluster south:"],
    [["north", "south"], { SELECTED: "south", PULUMI_STACK: "north" }, "Cluster north:"],
    [["north", "south"], {}, "None of the stacks north, south is selected"],
    [[], {}, "has no stack file"],
  ])("a project with %j and %j says %s", (stacks, env, said) => expect(validate(stacks, env)).toContain(said));
});

test("a stack may be named in full, and a file alone names none", () => {
  expect(loadStack({ stack: "acme/gpuplane/lab" })).toMatchObject({ stackName: "acme/gpuplane/lab", file: LAB_FILE });
  expect(loadStack({ file: LAB_FILE }).stackName).toBeUndefined();
});

test("check gets the stack and --json, and decides the exit status", async () => {
  runCheck.mockResolvedValue(3);
  expect((await run("check", "--stack", "lab", "--json")).status).toBe(3);
  expect(runCheck).toHaveBeenCalledWith({ site: labSite(), stackName: "lab", file: LAB_FILE }, { json: true });
});

describe("render", () => {
  test("writes each host's files, each chart's values and each layer's objects", async () => {
    expect((await render()).status).toBe(0);
    const site = labSite();
    for (const node of site.nodes) {
      for (const { path, content } of hostFiles(site, node)) expect(text(`hosts/${node.name}/${path}`)).toBe(content);
    }
    const charts = ["cert-manager", "cilium", "gpu-operator", "hami", "network-operator"];
    expect(readdirSync(join(out, "values"))).toEqual(charts.map((chart) => `${chart}.yaml`));
    // As Helm reads it, where an unquoted `on` would be a boolean.
    expect(parse(text("values/hami.yaml"), { version: "1.1" })).toEqual(chartValues(site).hami);
    expect(text("manifests/gateway.yaml")).toMatch(/kind: Certificate.*\n---\n.*kind: Gateway/s);
  });

  test("writes nothing for a stack with problems", async () => {
    expect([(await render({ nodes: [] })).status, existsSync(out)]).toEqual([1, false]);
  });

  test("a second time removes what no longer applies, and keeps the user's own files", async () => {
    await render();
    writeFileSync(join(out, "values/notes.txt"), "mine");
    const { status } = await render({ gpu: { mode: "whole" }, nodes: labNodes({ "gpu-b300": { state: "absent" } }) });
    expect([status, text("values/notes.txt")]).toEqual([0, "mine"]);
    expect(
      ["values/hami.yaml", "manifests/rdma-plugin.yaml", "hosts/gpu-b300"].filter((path) =>
        existsSync(join(out, path)),
      ),
    ).toEqual([]);
    expect(parse(text("values/gpu-operator.yaml")).devicePlugin).toEqual({ enabled: true });
  });

  test("changes nothing where it would overwrite a file that is not its own", async () => {
    mkdirSync(join(out, "values"), { recursive: true });
    writeFileSync(join(out, "values/cilium.yaml"), "mine");
    expect(await render()).toMatchObject({ status: 1, stderr: expect.stringContaining("values/cilium.yaml") });
    expect([readdirSync(out), text("values/cilium.yaml")]).toEqual([["values"], "mine"]);
  });

  test("does not delete a file that was edited since", async () => {
    await render();
    writeFileSync(join(out, "values/hami.yaml"), "edited");
    expect([(await render({ gpu: { mode: "whole" } })).status, text("values/hami.yaml")]).toEqual([1, "edited"]);
  });

  test("does not write through a link", async () => {
    for (const each of [out, join(folder, "elsewhere")]) mkdirSync(each);
    symlinkSync(join(folder, "elsewhere"), join(out, "values"));
    expect([(await render()).status, readdirSync(join(folder, "elsewhere"))]).toEqual([1, []]);
  });

  test("does not follow its record out of the folder", async () => {
    await render();
    writeFileSync(join(folder, "outside"), text("values/hami.yaml"));
    writeFileSync(join(out, ".gpuplane-render"), text(".gpuplane-render").replace("values/hami.yaml", "../outside"));
    expect([(await render()).status, existsSync(join(folder, "outside"))]).toEqual([1, true]);
  });
});
