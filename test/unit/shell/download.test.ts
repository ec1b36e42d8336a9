import { createHash } from "node:crypto";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { FakeHost } from "../../support/bash";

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
let requests: { url?: string; range?: string }[];
const server = createServer((request, response) => {
  requests.push({ url: request.url, range: request.headers.range });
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
