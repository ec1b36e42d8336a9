import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { PassThrough, pipeline } from "node:stream";
import { stringify } from "yaml";
import { main } from "../../../cli/main";
import { withProgress } from "../../../cli/mirror/progress";
import { PROJECT_ROOT } from "../../../cli/project";
import { unroutedRegistries } from "../../../mirror/bundle/push";
import { inventory } from "../../../mirror/inventory";
import { mirrorCertificates } from "../../../sandbox/stand-ins/nexus/certificates";
import { labSite, rawWith, siteWith } from "../../support/sites";
import { ACCOUNT, startHosted } from "./hosted";
import { hash, serve, temporary, wanted } from "./support";

const { files } = inventory(labSite(), ["arm64"]);

/** The lab's publishers behind a proxy with a password. Each file holds its own URL. */
async function publishers(folder: string) {
  const texts = new Map(files.map(({ url }) => [url!, url!]));
  const charts = files.flatMap(({ url, checksum }) =>
    checksum?.format === "helm-index" ? [{ ...checksum, file: url! }] : [],
  );
  const entries = Object.fromEntries(
    charts.map(({ name, version, file }) => [name, [{ version, digest: hash(file) }]]),
  );
  for (const { url, checksum } of files) {
    if (checksum?.format === "digest") texts.set(checksum.url, hash(url!));
    if (checksum?.format === "sha256sum") texts.set(checksum.url, `${hash(url!)}  ${checksum.name}\n`);
    if (checksum?.format === "helm-index") texts.set(checksum.url, stringify({ entries }));
  }
  const names = [...new Set([...texts.keys()].map((url) => new URL(url).hostname))];
  const { caCertificate, certificate: cert, key } = await mirrorCertificates(names);
  const site = await serve(({ headers, url }, response) => response.end(texts.get(`https://${headers.host}${url}`)), {
    cert,
    key,
  });
  const proxy = await serve((_request, response) => response.writeHead(405).end());
  proxy.server.on("connect", ({ headers }, client) => {
    if (headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss")}`) return client.end("HTTP/1.1 407 Who\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(client, connect(site.port, "127.0.0.1"), client, () => undefined);
  });
  writeFileSync(join(folder, "ca.pem"), caCertificate);
  return { HTTPS_PROXY: `http://me:p%40ss@127.0.0.1:${proxy.port}`, NODE_EXTRA_CA_CERTS: join(folder, "ca.pem") };
}

function gpuplane(cwd: string, env: object, ...args: string[]) {
  return new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(
      process.execPath,
      [join(PROJECT_ROOT, "cli/gpuplane.js"), ...args],
      { cwd, env: { ...env } },
      (error, stdout, stderr) => resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

async function refusal(...args: string[]) {
  const spies = [
    jest.spyOn(console, "error").mockImplementation(),
    jest.spyOn(process.stderr, "write").mockImplementation(),
  ];
  const status = await main(args);
  const said = spies.flatMap((spy) => spy.mock.calls.flat() as unknown[]).join("\n");
  jest.restoreAllMocks();
  expect(status).toBe(1);
  return said;
}

test("bundles the lab through a proxy, locks it, and pushes it only with the stack that it was made for", async () => {
  const folder = temporary();
  const { url, caCertificate, stored } = await startHosted();
  const stackFile = join(folder, "Pulumi.mine.yaml");
  const writeStack = (change = {}) =>
    writeFileSync(
      stackFile,
      stringify({ config: rawWith({ mirror: { url, address: "127.0.0.1", caCertificate }, ...change }) }),
    );
  writeStack();
  const env = await publishers(folder);
  const lockFile = join(folder, "gpuplane.mine.lock.json");

  const untrusting = await gpuplane(
    folder,
    { HTTPS_PROXY: env.HTTPS_PROXY },
    "bundle",
    "-s",
    "mine",
    "--arch",
    "arm64",
  );
  expect(untrusting).toMatchObject({ status: 1, stderr: expect.stringContaining("NODE_EXTRA_CA_CERTS") });
  expect(untrusting.stderr).not.toMatch(/p(@|%40)ss/);
  expect(existsSync(lockFile)).toBe(false);

  const made = await gpuplane(folder, env, "bundle", "-s", "mine", "--arch", "arm64");
  expect(made).toMatchObject({ status: 0, stdout: expect.stringMatching(/^No publisher's checksum.*\n {2}crds\//) });
  expect(made.stderr.trim().split("\n").sort()).toEqual(files.map(({ path }) => `downloaded ${path}`).sort());
  const lock = JSON.parse(readFileSync(lockFile, "utf8"));
  expect(lock.architectures).toEqual(["arm64"]);
  expect(lock.files).toEqual(
    Object.fromEntries(files.map(({ path, url }) => [path, { sha256: hash(url!), size: url!.length }])),
  );

  const pushed = await gpuplane(folder, { ...env, ...ACCOUNT }, "bundle", "push", "--stack", "mine");
  expect(pushed).toMatchObject({ status: 0, stdout: expect.stringContaining(`Uploaded ${files.length};`) });
  expect(String(stored.get("/repository/content/k8s-offline/v1.36.4/SHA256SUMS"))).toBe(
    readFileSync(join(folder, "gpuplane-bundle/SHA256SUMS"), "utf8"),
  );

  const push = () => refusal("bundle", "push", "--file", stackFile, "--from", join(folder, "gpuplane-bundle"));
  writeStack({ versions: { kubernetes: "v1.36.5" } });
  expect(await push()).toMatch("It lacks bin/kubernetes-v1.36.5-linux-arm64/kubeadm");
  writeStack({ mirror: { url: "file:///opt/bundle", address: null, style: null } });
  expect(await push()).toMatch("to /opt/bundle on each");
  lock.files[files[0]!.path].sha256 = hash("other");
  writeFileSync(lockFile, JSON.stringify(lock));
  expect(await push()).toMatch(`${hash("other")} in the lock`);
}, 180_000);

test.each([
  [["--arch", "x86"], "Choose from amd64, arm64"],
  [["--operator", "windows-amd64"], "Choose from linux-amd64"],
  [["--jobs", "0"], "from 1 to 99"],
  [["--images", "push"], "--images stands before `push`"],
  [["push", "--password", "x"], "unknown option"],
  [["psuh"], "too many arguments"],
])("refuses bundle %j", async (args, message) => {
  expect(await refusal("bundle", ...args)).toMatch(message);
});

test("never takes a publisher for the place to push to", () => {
  const images = ["quay.io", "gcr.io"].map((registry) => ({ ...wanted("app", { registry }), digest: "" }));
  const contents = { architectures: [], files: [], images };
  expect(unroutedRegistries(labSite(), contents)).toEqual(["gcr.io"]);
  expect(unroutedRegistries(siteWith({ mirror: { imageRepository: "images" } }), contents)).toEqual([]);
});

test.each([
  [true, /\[#{5}-{15}\] 1.0 MiB of 4.0 MiB +big/],
  [false, /^done\n$/],
])("with isTTY %s, progress looks like %s", async (isTTY, shown) => {
  jest.replaceProperty(process, "env", { TERM: "xterm" });
  const stream = Object.assign(new PassThrough(), { isTTY, columns: 100 });
  await withProgress(stream as unknown as NodeJS.WriteStream, async (progress) => {
    const transfer = progress.begin("big");
    transfer.meter(2 ** 20, 2 ** 22);
    progress.say("done");
    transfer.end();
  });
  jest.restoreAllMocks();
  expect(String(stream.read())).toMatch(shown);
});
