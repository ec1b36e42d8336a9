import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { parse } from "smol-toml";
import type { Mirror } from "../../../config/site";
import { mirrorFiles } from "../../../hosts/files/containerd";
import { kubernetesDownloads, runtimeDownloads } from "../../../hosts/steps/mirror";
import { withNeeds } from "../../../hosts/steps/step";
import { FakeHost, IMPATIENT } from "../../support/bash";
import { labSite } from "../../support/sites";

const LAB = labSite();
const CONTENT = "the real file\n".repeat(100);
const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

const sends =
  (body: string, status = 200, type = "application/octet-stream"): RequestListener =>
  (_, response) =>
    void response.writeHead(status, { "content-type": type }).end(body);
const breaksOff: RequestListener = (_, response) =>
  void response
    .writeHead(200, { "content-length": CONTENT.length })
    .write(CONTENT.slice(0, 700), () => response.destroy());

/** Given in turn; the last one is repeated. */
let answers: RequestListener[];
let requests: { url?: string; range?: string; authorization?: string }[];
const server = createServer((request, response) => {
  requests.push({ url: request.url, range: request.headers.range, authorization: request.headers.authorization });
  (answers[requests.length - 1] ?? answers.at(-1)!)(request, response);
});

beforeAll(() => new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve)));
afterAll(() => new Promise((resolve) => server.close(resolve)));

function mirrorThat(...inTurn: RequestListener[]) {
  [answers, requests] = [inTurn, []];
  const BUNDLE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { sources: ["lib/download"], parameters: { BUNDLE_URL } };
}

describe("a download", () => {
  const DOWNLOAD = `download "$BUNDLE_URL/file" "$ROOT/file" ${sha256(CONTENT)}`;

  test("starts from zero after a broken transfer, whatever lies at its destination", async () => {
    const host = new FakeHost({ "/file": "half an archive" });
    await host.run(DOWNLOAD, mirrorThat(breaksOff, sends(CONTENT)));
    expect(host.read("/file")).toBe(CONTENT);
    expect(requests).toEqual([{ url: "/file" }, { url: "/file" }]);
  });

  test.each([
    ["is always cut short", breaksOff, `SHA-256 ${sha256(CONTENT.slice(0, 700))}, not ${sha256(CONTENT)}`],
    ["has another digest", sends("other"), `SHA-256 is ${sha256("other")}, not ${sha256(CONTENT)}`],
    ["is a login page", sends("Sign in", 200, "text/html"), "a web page (text/html)"],
    ["is a web page under another type", sends("\n<!DOCTYPE HTML><title>Nexus</title>"), "a web page"],
    ["is refused", sends("Accept the EULA first", 403), "answered 403: Accept the EULA first"],
  ])("that %s is tried three times, explained, and not kept", async (_, answer, cause) => {
    const [host, mirror] = [new FakeHost(), mirrorThat(answer)];
    const report = await host.failure(DOWNLOAD, mirror);
    expect(report).toContain(`Could not download ${mirror.parameters.BUNDLE_URL}/file`);
    expect(report).toContain(cause);
    expect([requests.length, host.read("/file")]).toEqual([3, undefined]);
  });
});

describe("a file of the bundle", () => {
  const DOWNLOAD = 'download_from_bundle bin/runc.@ARCH@ "$ROOT/file"';
  const hostOn = (processor: string) => new FakeHost().stub({ uname: `echo ${processor}` });

  test.each([
    ["x86_64", "amd64"],
    ["aarch64", "arm64"],
  ])("is the one for %s, however SHA256SUMS spells it", async (processor, arch) => {
    const sums = `${sha256("other")}  bin/runc.${arch}.asc\r\n${sha256(CONTENT).toUpperCase()} *./bin/runc.${arch}\r\n`;
    const host = hostOn(processor);
    await host.run(DOWNLOAD, mirrorThat(sends(sums), sends(CONTENT)));
    expect([requests.map(({ url }) => url), host.read("/file")]).toEqual([
      ["/SHA256SUMS", `/bin/runc.${arch}`],
      CONTENT,
    ]);
  });

  test("is not fetched without a digest", async () => {
    const report = await hostOn("aarch64").failure(DOWNLOAD, mirrorThat(sends(`${sha256(CONTENT)}  bin/runc.amd64\n`)));
    expect(report).toContain("holds no SHA-256 digest for bin/runc.arm64");
    expect(requests).toHaveLength(1);
  });

  test("stops on an architecture that has no builds", async () => {
    expect(await hostOn("riscv64").failure(DOWNLOAD, mirrorThat(sends("\n")))).toContain("riscv64 is not supported");
  });
});

describe("the parameters of a site", () => {
  const SUMS = (...paths: string[]) => sends(paths.map((path) => `${sha256(CONTENT)}  ${path}\n`).join(""));
  const KUBELET = "bin/kubernetes-v1.36.4-linux-amd64/kubelet";
  const FOLDER = "/repository/content/k8s-offline/v1.36.4";
  const [GET_RUNC, GET_KUBELET] = [
    'download_from_bundle "$RUNC_PATH" "$ROOT/file"',
    'download_kubernetes kubelet "$ROOT/file"',
  ];
  const amd64 = () => new FakeHost().stub({ uname: "echo x86_64" });
  const urls = () => requests.map(({ url }) => url!.replace(FOLDER, ""));
  const lockOf = (path: string, content: string) => ({
    lock: {
      file: "the.lock.json",
      architectures: [],
      files: { [path]: { sha256: sha256(content), size: 1 } },
      images: {},
    },
  });

  function siteThat(mirror: Partial<Mirror>, ...inTurn: RequestListener[]) {
    const { sources, parameters } = mirrorThat(...inTurn);
    const site = { ...LAB, mirror: { ...LAB.mirror, url: parameters.BUNDLE_URL, ...mirror } };
    return {
      sources,
      parameters: { ...runtimeDownloads(site), ...kubernetesDownloads(site), GPUPLANE_MIRROR_PASSWORD: 'a"b c' },
    };
  }

  test.each([
    [["bin/runc.amd64", "bin/runc-v1.5.1.amd64"], "/bin/runc-v1.5.1.amd64"],
    [["bin/runc.amd64"], "/bin/runc.amd64"],
  ])("of %j, runc is %s", async (listed, url) => {
    await amd64().run(GET_RUNC, siteThat({}, SUMS(...listed), sends(CONTENT)));
    expect(urls()).toEqual(["/SHA256SUMS", url]);
  });

  test("kubelet comes from the bundle, or else from the proxy", async () => {
    await amd64().run(GET_KUBELET, siteThat({}, SUMS(KUBELET), sends(CONTENT)));
    expect(urls()).toEqual(["/SHA256SUMS", `/${KUBELET}`]);
    const proxied = "/repository/k8s-release/release/v1.36.4/bin/linux/amd64/kubelet";
    const report = await amd64().failure(
      GET_KUBELET,
      siteThat({}, SUMS("other"), sends(sha256(CONTENT)), sends("wrong")),
    );
    expect([urls().slice(0, 3), report]).toEqual([
      ["/SHA256SUMS", `${proxied}.sha256`, proxied],
      expect.stringContaining(`not ${sha256(CONTENT)}`),
    ]);
  });

  test("the lock outranks a SHA256SUMS that matches the file", async () => {
    const host = amd64();
    const report = await host.failure(
      GET_KUBELET,
      siteThat(lockOf(KUBELET, "as bundled"), SUMS(KUBELET), sends(CONTENT)),
    );
    expect([report, host.read("/file")]).toEqual([expect.stringContaining(`not ${sha256("as bundled")}`), undefined]);
    expect(await host.failure(GET_RUNC, siteThat(lockOf(KUBELET, ""), SUMS()))).toContain(
      "the.lock.json does not list bin/runc-v1.5.1.amd64",
    );
  });

  test("a directory is read and verified", async () => {
    const host = amd64()
      .write("/bundle/SHA256SUMS", `${sha256(CONTENT)}  ${KUBELET}\n`)
      .write(`/bundle/${KUBELET}`, CONTENT);
    const site = siteThat({ url: undefined, bundleUrl: `file://${host.path("/bundle")}` });
    await host.run(GET_KUBELET, site);
    expect(host.read("/file")).toBe(CONTENT);
    expect(await host.write(`/bundle/${KUBELET}`, "edited").failure(GET_KUBELET, site)).toContain(
      `not ${sha256(CONTENT)}`,
    );
  });

  test("without a mirror, the publisher's signed list of checksums is read", async () => {
    const signed = `-----BEGIN PGP SIGNED MESSAGE-----\n\n${sha256("")}  runc.arm64\n${sha256(CONTENT)}  runc.amd64\n`;
    const { BUNDLE_URL: here } = mirrorThat().parameters;
    const { sources, parameters } = siteThat({ url: undefined }, sends(signed), sends(CONTENT));
    const { RUNTIME_FILES } = parameters as unknown as { RUNTIME_FILES: string[] };
    await amd64().run(GET_RUNC, {
      sources,
      parameters: {
        ...parameters,
        RUNTIME_FILES: RUNTIME_FILES.map((entry) => entry.replaceAll("https://github.com", here)),
      },
    });
    expect(urls()).toEqual(
      ["runc.sha256sum", "runc.amd64"].map((name) => `/opencontainers/runc/releases/download/v1.5.1/${name}`),
    );
  });

  test("the password goes to the mirror, on no command line, and not along a redirect to another port", async () => {
    const other = createServer(server.listeners("request")[0] as RequestListener);
    await new Promise<void>((resolve) => other.listen(0, "127.0.0.1", resolve));
    const location = `http://127.0.0.1:${(other.address() as AddressInfo).port}/blob`;
    const site = siteThat(
      { username: "reader" },
      SUMS(KUBELET),
      (_, response) => void response.writeHead(302, { location }).end(),
      sends(CONTENT),
    );
    const host = amd64().stub({ curl: 'PATH=${PATH#*:} exec curl "$@"' });
    await host.run(GET_KUBELET, site).finally(() => other.close());
    const encoded = Buffer.from('reader:a"b c').toString("base64");
    expect(requests.map(({ authorization }) => authorization)).toEqual([
      `Basic ${encoded}`,
      `Basic ${encoded}`,
      undefined,
    ]);
    expect([host.calls(/^curl/).length, host.calls(new RegExp(`${encoded}|b c`))]).toEqual([3, []]);
  });
});

describe("containerd's registries", () => {
  test("only those on the mirror get its password, in a file that root alone reads", async () => {
    const registries = { ...LAB.mirror.registries, "ghcr.io": "https://elsewhere.test/v2" };
    const site = { ...LAB, mirror: { ...LAB.mirror, username: "reader", registries } };
    const host = new FakeHost();
    await host.run("put_registries repository", {
      sources: withNeeds("lib/mirror"),
      parameters: { ...runtimeDownloads(site), GPUPLANE_MIRROR_PASSWORD: "secret" },
      files: mirrorFiles(site).map((file) => ({ ...file, path: host.path(file.path) })),
    });
    const written = (registry: string) => {
      const path = `/etc/containerd/certs.d/${registry}/hosts.toml`;
      return [statSync(host.path(path)).mode & 0o777, parse(host.read(path)!).header];
    };
    expect(written("quay.io")).toEqual([0o600, { authorization: `Basic ${btoa("reader:secret")}` }]);
    expect(written("ghcr.io")).toEqual([0o644, undefined]);
  });
});

test.each([
  ["2.3.5", "containerd github.com/containerd/containerd/v2 v2.3.5 abc", true],
  ["v1.5.1", "runc version 1.5.1\nspec: 1.3.0", true],
  ["v1.36.4", "Kubernetes v1.36.40", false],
  ["v1.5.1", "runc version 11.5.1", false],
])("a program for %s that says %j is accepted: %s", async (version, says, accepted) => {
  const host = new FakeHost().stub({ program: `echo '${says}'` });
  const { status, stderr } = await host.step(`expect_version ${version} program`, { sources: ["lib/download"] });
  expect([status === 0, stderr.includes(`is not version ${version}`)]).toEqual([accepted, !accepted]);
});

describe("a pull", () => {
  const COLD = "net/http: timeout awaiting response headers";
  const failing = (times: number, message: string) =>
    new FakeHost().stub({
      crictl: `[[ $1 == pull ]] || exit 1; (($(grep -c 'crictl pull' "$ROOT/calls") > ${times})) || { echo '${message}'; exit 1; }`,
    });

  test("goes on for as long as a proxy is fetching", async () => {
    const host = failing(9, COLD);
    await host.run("pull_image big", { sources: withNeeds("lib/mirror") });
    expect(host.calls(/pull/)).toHaveLength(10);
  });

  test("ends at its deadline with that cause, and at once for any other", async () => {
    const run = { sources: withNeeds("lib/mirror") };
    expect(await failing(9, COLD).failure(`${IMPATIENT}; pull_image big`, run)).toMatch(
      /still be fetching it: run again/,
    );
    expect(await failing(9, "not found").failure("pull_image big", run)).toMatch(/^Could not pull big/m);
  });
});
