import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { parse } from "yaml";
import { interview, judge } from "../../../cli/init/answers";
import { dependencyOn } from "../../../cli/init/origin";
import { main } from "../../../cli/main";
import { loadStack, PACKAGE_ROOT, projectOf } from "../../../cli/project";
import { DEFAULT_VERSIONS } from "../../../config/versions";
import { formatLock } from "../../../mirror/lock";
import { authority } from "../../support/authorities";
import { LAB_TEXT } from "../../support/sites";

import fs, {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";

const URL = "git+https://git.test/gpuplane.git#v1";
const LEAST = [
  "--subnet",
  "10.0.0.0/24",
  "--api-address",
  "10.0.0.100",
  "--control-plane",
  "cp1=10.0.0.11",
  "--dns",
  "10.0.0.2",
];

let top: string;
let site: string;
beforeEach(() => {
  top = mkdtempSync(join(tmpdir(), "gpuplane-init-"));
  site = join(top, "new", "site");
  process.stdin.isTTY = false;
});
afterEach(() => {
  jest.restoreAllMocks();
  rmSync(top, { recursive: true });
});

async function run(...args: string[]) {
  const [log, error] = (["log", "error"] as const).map((name) =>
    jest.spyOn(console, name).mockClear().mockImplementation(),
  );
  const status = await main(["init", site, ...args]);
  return { status, stdout: log!.mock.calls.join("\n"), stderr: error!.mock.calls.join("\n") };
}

const init = (...args: string[]) => run("--package", URL, ...args);
const text = (name: string) => readFileSync(join(site, name), "utf8");

function write(file: string, content: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  return file;
}

test("flags suffice for a real site", async () => {
  const { certificate } = await authority("mirror");
  const flags = `--name north --worker no=10.0.0.21,gpu=100,split=4,rdma=14e4 --worker g2=10.0.0.22,rdma=8086 --ssh-user ops
    --bastion jump@10.9.0.1:2222 --mirror-url https://mirror.test --mirror-address 10.0.0.5 --pool 10.0.0.201-10.0.0.210
    --gateway 10.0.0.200 --domain ai.test --ntp 10.0.0.2,10.0.0.3 --accept-new-host-keys --set os.firewall=keep --set nodes.0.hold=true`;
  const { stdout, stderr } = await init(
    ...LEAST,
    ...flags.split(/\s+/),
    "--mirror-ca",
    write(join(top, "ca"), certificate),
  );
  expect(stderr).toBe("");
  expect(readdirSync(site).sort().join(" ")).toBe(
    ".gitignore .npmrc Pulumi.north.yaml Pulumi.yaml index.js package.json",
  );
  expect(loadStack({ file: join(site, "Pulumi.north.yaml") }).site).toMatchObject({
    cluster: { name: "north", apiAddress: "10.0.0.100" },
    network: { ntpServers: ["10.0.0.2", "10.0.0.3"] },
    ssh: { acceptNewHostKeys: true, bastion: { user: "jump", address: "10.9.0.1", port: 2222 } },
    nodes: [
      { name: "cp1", role: "control-plane", hold: true, ssh: { user: "ops" } },
      { name: "g2", rdma: { vendor: "8086" } },
      { name: "no", role: "worker", gpu: { model: "100", splitCount: 4 }, rdma: { vendor: "14e4" } },
    ],
    mirror: { address: "10.0.0.5", caCertificate: expect.stringContaining("BEGIN CERTIFICATE") },
    loadBalancer: { start: "10.0.0.201", stop: "10.0.0.210" },
    gateway: { address: "10.0.0.200", domain: "ai.test" },
    os: { firewall: "keep" },
  });
  expect(text("Pulumi.north.yaml")).toMatch(/^# yaml-language-server: \$schema=\.\/node_modules\/gpuplane\/stack/);
  expect(JSON.parse(text("package.json")).dependencies).toEqual({ "@pulumi/pulumi": "3.248.0", gpuplane: URL });
  expect(stdout).toMatch(
    /npm install\n[^]*pulumi stack init north\n[^]*gpuplane bundle [^]*bundle push[^]*check\n +pulumi up$/,
  );
  expect(parse(text("Pulumi.north.yaml")).config["gpuplane:versions"]).toEqual({
    ...DEFAULT_VERSIONS,
    crictl: undefined,
  });
  expect(projectOf(join(site, "Pulumi.north.yaml"))).toBe(site);
});

test("a site has the checkout's project name and config, so the same URNs", async () => {
  await init(...LEAST);
  const { name, config } = parse(readFileSync(join(PACKAGE_ROOT, "Pulumi.yaml"), "utf8"));
  expect(parse(text("Pulumi.yaml"))).toMatchObject({ name, config });
});

test.each([
  [
    [],
    /--subnet: it is missing.*\n.*--api-address: it is missing.*\n.*--control-plane: it is missing.*\n.*--mirror-url or --dns/,
  ],
  [
    [...LEAST, "--worker", "w=10.0.0.11", "--gateway", "10.1.0.1"],
    /(?=[^]*--worker: nodes\[1\])[^]*--gateway: gateway/,
  ],
  [[...LEAST, "--worker", "w", "--pool", "x"], /NAME=ADDRESS[^]*FIRST-LAST/],
  [[...LEAST, "--worker", "w=10.0.0.12,gpus=h200"], /write one of gpu=/],
  [[...LEAST, "--mirror-ca", "/no/such/file"], /--mirror-ca.*ENOENT/],
  [[...LEAST, "--set", "sudoPassword=hunter2"], /^(?![^]*hunter2)[^]*pulumi config set --secret sudoPassword/],
  [[...LEAST, "--set", "os.firewal=keep"], /--set: os.firewal/],
  [[...LEAST, "--set", "network.subnet.a=1"], /subnet holds no keys/],
  [[...LEAST, "--stack", "../up"], /cannot name a stack/],
  [[...LEAST, "--package", "missing.tgz"], /neither a file nor a URL/],
  [["--example", "huge"], /Choose from arm64, monitoring, single/],
  [["--from", "/no/such/file"], /Cannot read the stack file/],
])("%j is refused, and leaves nothing", async (flags, message) => {
  expect(await init(...flags)).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
  expect(readdirSync(top)).toEqual([]);
});

test.each(["Pulumi.yaml", "index.js", "package.json", "Pulumi.main.yaml"])("never replaces %s", async (name) => {
  write(join(site, name), "{}");
  expect((await init(...LEAST)).stderr).toContain(`already has ${name}`);
  expect([readdirSync(site), text(name)]).toEqual([[name], "{}"]);
});

test("writes nothing through a dangling link", async () => {
  mkdirSync(site, { recursive: true });
  symlinkSync(join(top, "elsewhere"), join(site, "index.js"));
  expect((await init(...LEAST)).status).toBe(1);
  expect(existsSync(join(top, "elsewhere"))).toBe(false);
});

test("takes back what it wrote when a write fails", async () => {
  const real = fs.writeFileSync;
  jest.spyOn(fs, "writeFileSync").mockImplementation((path, ...rest) => {
    real(path, ...rest);
    if (String(path).endsWith(".gitignore")) throw new Error("no space left");
  });
  expect((await init(...LEAST)).stderr).toBe("Nothing was written: no space left");
  expect(readdirSync(top)).toEqual([]);
});

test("keeps the files of a folder that gpuplane was installed in", async () => {
  const manifest = JSON.stringify({ dependencies: { gpuplane: URL } });
  write(join(site, "package.json"), manifest);
  write(join(site, ".gitignore"), "node_modules/\n");
  expect((await run(...LEAST)).stdout).toContain("Your .gitignore was kept. Add to it: .gpuplane/");
  expect([text("package.json"), text(".gitignore")]).toEqual([manifest, "node_modules/\n"]);
});

test("copies a stack file with its salt, its secrets and its lock", async () => {
  const body = `${LAB_TEXT.replace(/.*\n/, "")}  gpuplane:sshPrivateKey:\n    secure: v1:abc\nencryptionsalt: v1:xyz\n`;
  const lock = formatLock({ architectures: ["amd64"], files: {}, images: {} });
  write(join(top, "gpuplane.old.lock.json"), lock);
  const { stdout } = await init(
    "--from",
    write(join(top, "Pulumi.old.yaml"), `# yaml-language-server: $schema=x\n${body}`),
  );
  expect([text("Pulumi.old.yaml").replace(/.*\n/, ""), text("gpuplane.old.lock.json")]).toEqual([body, lock]);
  expect(stdout).toMatch(/stack select old\n *npx gpuplane check/);
});

test.each(["single", "arm64"])("starts from the example %s", async (example) => {
  expect((await init("--example", example, "--stack", "mine")).status).toBe(0);
  const { nodes } = loadStack({ file: join(site, "Pulumi.mine.yaml") }).site;
  expect(nodes).toHaveLength({ single: 1, arm64: 64 }[example]!);
  expect(text("Pulumi.mine.yaml")).toMatch(/gpuplane:versions:\n +kubernetes: v1\.[^]*hami: /);
  expect(text("Pulumi.mine.yaml").match(/yaml-language-server/g)).toHaveLength(1);
});

describe("the dependency", () => {
  function installedFrom(resolved: string) {
    const record = { packages: { "node_modules/gpuplane": { resolved } } };
    write(join(top, "tools/node_modules/.package-lock.json"), JSON.stringify(record));
    return dependencyOn(join(top, "tools/node_modules/gpuplane"), undefined);
  }

  test("on a git URL keeps the commit, and drops a token", async () => {
    expect(await installedFrom("git+https://me:token@git.test/g.git#abc")).toEqual({
      spec: "git+https://git.test/g.git#abc",
    });
    expect(await installedFrom("git+ssh://git@git.test/g.git#abc")).toEqual({
      spec: "git+ssh://git@git.test/g.git#abc",
    });
  });

  test("on a tarball is on a copy", async () => {
    write(join(top, "g.tgz"), "bytes");
    const { spec, tarball } = await installedFrom("file:../g.tgz");
    expect([spec, String(tarball?.content)]).toEqual(["file:g.tgz", "bytes"]);
  });
});

describe("the questions", () => {
  async function typing(...lines: string[]) {
    const [input, output] = [new PassThrough(), new PassThrough()];
    input.end(lines.map((line) => `${line}\n`).join(""));
    const answers = await interview(new Map([["--name", ["given"]]]), { input, output });
    return { ...judge(answers), shown: String(output.read()) };
  }

  test("skip what a flag gave, insist on what is needed, and return to what is wrong", async () => {
    const first = [
      "",
      "10.0.0.0/24",
      "10.0.0.100",
      "cp1=10.0.0.11",
      "",
      "g=10.0.0.21,gpu=h200",
      "",
      "0 0",
      "10.0.0.2",
      "",
      "",
      "",
    ];
    const { config, faults, shown } = await typing(...first, "ops");
    expect(faults).toEqual([]);
    expect(config).toMatchObject({
      cluster: { name: "given" },
      ssh: { user: "ops" },
      nodes: [{}, { gpu: { model: "h200" } }],
    });
    expect(shown).toContain('ssh.user is "0 0"');
    expect(shown).not.toMatch(/cluster's name|mirror's address/);
  });

  test("fail when the input ends early", () => expect(typing("10.0.0.0/24")).rejects.toThrow("not finished"));
});

test("a tarball that was installed from outside the site is copied in", async () => {
  write(join(top, "new", "dist", "gpuplane-0.1.0.tgz"), "packed");
  write(join(site, "package.json"), JSON.stringify({ dependencies: { gpuplane: "file:../dist/gpuplane-0.1.0.tgz" } }));
  expect((await run(...LEAST)).stdout).toContain("npm install './gpuplane-0.1.0.tgz'");
  expect(text("gpuplane-0.1.0.tgz")).toBe("packed");
});

test("npm 12 may install a site's git dependency, and a split count makes the cards shared", async () => {
  await init(...LEAST, "--worker", "g1=10.0.0.21,gpu=b300,split=4");
  expect(text(".npmrc")).toContain("\nallow-git=root\n");
  expect(loadStack({ file: join(site, "Pulumi.main.yaml") }).site.gpu.mode).toBe("hami");
});

test("a stack of Pulumi Cloud's is selected, not made anew", async () => {
  const from = write(join(top, "Pulumi.north.yaml"), `${LAB_TEXT}  gpuplane:sshPrivateKey: { secure: AAAB }\n`);
  expect((await init("--from", from)).stdout).toContain("pulumi stack select north");
});
