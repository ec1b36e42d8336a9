import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { create, extract } from "tar";
import { PACKAGE_ROOT } from "../../../cli/project";
import { operatorParts, operatorVersions } from "../../../mirror/bundle/operator/downloads";
import { hash, make, serve, stubTool, temporary } from "./support";

const VERSIONS = { node: "22.22.0", pulumi: "3.248.0", kubernetes: "v1.35.2", plugins: { tls: "5.6.1" } };
const NPM = execFileSync("sh", ["-c", "command -v npm"], { encoding: "utf8" }).trim();
const MAC = { os: "darwin", architecture: "amd64" };

function write(file: string, content: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, { mode: 0o755 });
}

test("names each download as its publisher does", () => {
  const github = "https://github.com/pulumi";
  expect(operatorParts(VERSIONS, MAC).flatMap(({ url, checksum }) => [url, checksum?.url])).toEqual([
    "https://nodejs.org/dist/v22.22.0/node-v22.22.0-darwin-x64.tar.gz",
    "https://nodejs.org/dist/v22.22.0/SHASUMS256.txt",
    `${github}/pulumi/releases/download/v3.248.0/pulumi-v3.248.0-darwin-x64.tar.gz`,
    `${github}/pulumi/releases/download/v3.248.0/pulumi-3.248.0-checksums.txt`,
    `${github}/pulumi-tls/releases/download/v5.6.1/pulumi-resource-tls-v5.6.1-darwin-amd64.tar.gz`,
    `${github}/pulumi-tls/releases/download/v5.6.1/pulumi-tls_5.6.1_checksums.txt`,
    "https://dl.k8s.io/release/v1.35.2/bin/darwin/amd64/kubectl",
    "https://dl.k8s.io/release/v1.35.2/bin/darwin/amd64/kubectl.sha256",
    "https://get.helm.sh/helm-v3.21.4-darwin-amd64.tar.gz",
    "https://get.helm.sh/helm-v3.21.4-darwin-amd64.tar.gz.sha256sum",
    "https://github.com/cilium/cilium-cli/releases/download/v0.20.0/cilium-darwin-amd64.tar.gz",
    "https://github.com/cilium/cilium-cli/releases/download/v0.20.0/cilium-darwin-amd64.tar.gz.sha256sum",
  ]);
});

test("has a plugin for each installed provider, at the version that its SDK asks for", () => {
  const scope = join(PACKAGE_ROOT, "node_modules/@pulumi");
  const asked = readdirSync(scope)
    .map((name) => JSON.parse(readFileSync(join(scope, name, "package.json"), "utf8")).pulumi)
    .filter((plugin) => plugin?.resource);
  expect(operatorVersions(PACKAGE_ROOT).plugins).toEqual(
    Object.fromEntries(asked.map((each) => [each.name, each.version])),
  );
});

async function pack(lockFiles: string[]) {
  const [packageRoot, root, sources] = [temporary(), temporary(), temporary()];
  for (const path of ["package.json", "cli/gpuplane.js", "packaging/site", ...lockFiles])
    cpSync(join(PACKAGE_ROOT, path), join(packageRoot, path), { recursive: true });
  const secrets = ["Pulumi.a.yaml", ".git/config", ".npmrc", ".pulumi/stacks/a.json", "kubeconfig", "hosts/id_ed25519"];
  for (const path of [...secrets, "config/ca.key", "config/.env.sh"]) write(join(packageRoot, path), "# SECRET");

  const { url } = await serve((request, response) => response.end(readFileSync(join(sources, request.url!))));
  const parts = operatorParts(VERSIONS, MAC).map((part, index) => {
    const cwd = temporary();
    write(join(cwd, part.strip ? "top" : "", part.program), `#!/bin/sh\ntouch ${root}/ran\n`);
    create({ file: join(sources, `${index}`), cwd, gzip: true, sync: true }, readdirSync(cwd));
    return { ...part, url: `${url}/${index}`, checksum: undefined };
  });
  stubTool("npm", `if [ "$1" = pack ]; then exec ${NPM} "$@"; fi; echo "$*" >>asked`);
  const made = await make(root, { operatorKits: [{ packageRoot, platform: MAC, parts }] });
  const archive = join(root, "operator/gpuplane-operator-darwin-amd64.tar.gz");
  const cwd = join(temporary(), "with space");
  mkdirSync(cwd);
  await extract({ file: archive, cwd });
  return { root, made, archive, cwd, top: join(cwd, "gpuplane-operator") };
}

test("packs for another platform without running anything, and without the checkout's secrets", async () => {
  const { root, made, archive, cwd, top } = await pack(["package-lock.json"]);
  expect(readFileSync(`${archive}.sha256`, "utf8")).toBe(`${hash(readFileSync(archive))}  ${basename(archive)}\n`);
  expect(made.operatorFiles).toHaveLength(6);
  expect(made.contents.files).toEqual([]);
  expect(existsSync(join(root, "ran"))).toBe(false);

  expect(readFileSync(join(top, "gpuplane/asked"), "utf8")).toMatch(
    /^ci .*--omit=dev --omit=optional --ignore-scripts .*\nrun compile\n$/,
  );
  expect(readdirSync(join(top, "gpuplane")).sort().join(" ")).toBe("asked cli package.json packaging");
  const script = `. gpuplane-operator/activate; command -v node pulumi gpuplane kubectl helm cilium; ls "$PULUMI_HOME"/plugins/*/*; ! grep -rl SECRET .`;
  expect(execFileSync("bash", ["-c", script], { cwd, encoding: "utf8", stdio: "pipe" }).trim().split("\n")).toEqual(
    [
      "node/bin/node",
      "pulumi/pulumi",
      "bin/gpuplane",
      ...["tools/kubectl", "tools/helm", "tools/cilium"],
      "pulumi-home/plugins/resource-tls-v5.6.1/pulumi-resource-tls",
    ].map((path) => join(top, path)),
  );
});

test("an installed package, which has no lock file, gets the Pulumi SDK that runs now", async () => {
  const { top } = await pack([]);
  expect(readFileSync(join(top, "gpuplane/asked"), "utf8")).toMatch(
    /^pkg delete devDependencies\ninstall .*@pulumi\/pulumi@3\.248\.0 /,
  );
});
