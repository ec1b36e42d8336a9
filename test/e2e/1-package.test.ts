// The package as its users get it. This needs the real engine, and no host.
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { utils } from "ssh2";
import { paths } from "../../sandbox/paths";
import { stackEnvironment } from "../../sandbox/stack/environment";
import { blocksOf } from "../unit/docs/pages";
import { COMMAND, installFrom, npmInstall, outputOf, runIn } from "./support/site";

const top = mkdtempSync(join(tmpdir(), "gpuplane-package-"));
afterAll(() => rmSync(top, { recursive: true }));

const FLAGS = `--name demo --subnet 10.0.0.0/24 --api-address 10.0.0.100 --control-plane cp1=10.0.0.11
  --worker gpu1=10.0.0.21,gpu=h200,rdma=14e4 --mirror-url https://mirror.test --mirror-address 10.0.0.5
  --pool 10.0.0.201-10.0.0.210 --gateway 10.0.0.200 --gpu-mode hami`.split(/\s+/);

/** The addresses may be somebody's, so whatever reads them gets no network. */
function isolated(cwd, script, ...args) {
  const backend = `file://${mkdtempSync(join(top, "backend-"))}`;
  const env = { ...stackEnvironment(), GPUPLANE_OFFLINE: "1", PULUMI_BACKEND_URL: backend, PULUMI_STACK: "demo" };
  const command = ["--net", "bash", "-ec", `ip link set lo up; ${script}`, "-", ...args];
  return outputOf(["unshare", ...command], { cwd, env });
}

function previewedUrns(project) {
  const script = "pulumi stack init demo >&2; pulumi preview --json";
  return JSON.parse(isolated(project, script))
    .steps.map(({ urn }) => urn)
    .sort();
}

let ofCheckout;
function expectCheckoutsResources(site) {
  if (!ofCheckout) {
    const copy = join(top, "checkout");
    for (const file of ["Pulumi.yaml", "package.json", "program.js"])
      cpSync(join(paths.project, file), join(copy, file));
    cpSync(join(site, "Pulumi.demo.yaml"), join(copy, "Pulumi.demo.yaml"));
    isolated(copy, 'ln -s "$1"/{node_modules,packaging} .', paths.project);
    ofCheckout = previewedUrns(copy);
  }
  expect(ofCheckout).toContainEqual(expect.stringMatching(/Hami\$.*Release::hami$/));
  expect(previewedUrns(site)).toEqual(ofCheckout);
}

/** Makes a site beside the installation, as after `npx`, and gives its dependency on gpuplane. */
function newSite(installed) {
  const site = join(installed, "..", "site");
  runIn(installed, COMMAND, "init", site, ...FLAGS);
  npmInstall(site);
  return { site, spec: JSON.parse(readFileSync(join(site, "package.json"), "utf8")).dependencies.gpuplane };
}

const filesUnder = (folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();

describe("from the compiled tarball", () => {
  let installed;
  beforeAll(() => void (installed = installFrom("npm run package", top)));

  test("it holds JavaScript, declarations and every script, and no test or tool", () => {
    const files = filesUnder(join(installed, "node_modules/gpuplane"));
    expect(files).toEqual(
      expect.arrayContaining(["dist/library.js", "dist/library.d.ts", "examples/Pulumi.single.yaml"]),
    );
    expect(files.filter((file) => /^(dist\/)?(test|sandbox|bench)\b|^Pulumi\./.test(file))).toEqual([]);
    const assets = ["charts-values", "cli", "components", "config", "hosts", "lib", "manifests", "mirror"]
      .flatMap((folder) => filesUnder(join(paths.project, folder)).map((file) => `dist/${folder}/${file}`))
      .filter((file) => /\.\w+$/.test(file) && !/\.[jt]s$/.test(file));
    expect(assets).toContain("dist/cli/verify/checks/cuda.py");
    expect(assets.filter((file) => !files.includes(file))).toEqual([]);
  });

  test("the manual's programs and a team's type-check, and the team's declares its layers alone", () => {
    cpSync(join(__dirname, "support/consumer"), installed, { recursive: true });
    const manual = ["install", "workspaces"].map((page) => {
      writeFileSync(join(installed, `${page}.ts`), blocksOf(`docs/${page}.md`, "ts")[0]);
      return `${page}.ts`;
    });
    const tsc = [
      "--strict",
      "--skipLibCheck",
      "--target",
      "es2020",
      "--module",
      "node16",
      "--outDir",
      "out",
      "team.ts",
      ...manual,
    ];
    expect(runIn(installed, "node_modules/.bin/tsc", ...tsc, "--listFiles")).toContain("gpuplane/dist/library.d.ts");
    const key = utils.generateKeyPairSync("ecdsa", { bits: 256 }).public;
    const result = JSON.parse(isolated(installed, 'node under-mocks.js "$1"', key).trim().split("\n").at(-1)!);
    expect(result).toMatchObject({
      names: expect.arrayContaining(["GpuCluster", "Cilium", "Hami", "SharedGateway", "ClusterShell", "loadStack"]),
      refusal: expect.stringContaining("No SSH host key is known for 10.0.0.11"),
      before: [],
      url: "https://app.team.test",
      declared: expect.arrayContaining([
        "Release/cert-manager",
        "Command/cert-manager-ready",
        "CaIssuer/ca-issuer",
        "LbPools/lb-pools",
        "StatefulSet/workspace-dev",
        "HTTPRoute/app",
      ]),
      sdks: [join(installed, "node_modules/@pulumi/pulumi/index.js")],
      sources: [],
    });
    expect(result.declared.join()).not.toMatch(/GpuCluster|Cilium\/|cp1-/);
  });

  test("its site previews the checkout's resources, with no compiler installed", () => {
    const { site, spec } = newSite(installed);
    expect(spec).toMatch(/^file:gpuplane-[^/]+\.tgz$/);
    rmSync(join(site, "node_modules/typescript/lib"), { recursive: true });
    for (const name of ["ts-node", "@swc"]) expect(existsSync(join(site, "node_modules", name))).toBe(false);
    expect(runIn(site, COMMAND, "validate", "--stack", "demo")).toContain("1 control plane and 1 worker, 1 with GPUs");
    expectCheckoutsResources(site);
  });
});

test("from a git URL, the site depends on that commit, and its first preview compiles the package", () => {
  const { site, spec } = newSite(installFrom("git", top));
  expect(spec).toMatch(/^git\+file:\/\/.*#[0-9a-f]{40}$/);
  const declarations = join(site, "node_modules/gpuplane/dist/library.d.ts");
  expect(existsSync(declarations)).toBe(false);
  expectCheckoutsResources(site);
  expect(existsSync(declarations)).toBe(true);
});

test("from a plain `npm pack`, the folder that it was installed in becomes the site", () => {
  const site = installFrom("npm pack", top);
  const [, copy] = /npm install '(.+\.tgz)'/.exec(runIn(site, COMMAND, "init", ...FLAGS));
  npmInstall(site, copy);
  const { dependencies } = JSON.parse(readFileSync(join(site, "package.json"), "utf8"));
  expect(dependencies.gpuplane).toMatch(/^file:gpuplane-[^/]+\.tgz$/);
  expectCheckoutsResources(site);
});
