import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { addImage, emptyCatalog } from "../../../sandbox/stand-ins/nexus/catalog";
import { mirrorCertificates } from "../../../sandbox/stand-ins/nexus/certificates";
import { startNexus } from "../../../sandbox/stand-ins/nexus/server";
import { startPublishers } from "../../../sandbox/stand-ins/publishers/server";

const folder = mkdtempSync(join(tmpdir(), "site-mirror-"));
const certificates = mirrorCertificates(["mirror.test", "github.com", "release-assets.githubusercontent.com"]);
const accounts = [
  { username: "reader", password: "r" },
  { username: "uploader", password: "u", mayUpload: true },
];
const FILE = "https://mirror.test/repository/content/a/b";
let server;

afterEach(() => server.close());
afterAll(() => rmSync(folder, { recursive: true }));

async function call(url, { body = undefined as string | undefined, ...options } = {}) {
  const { host, pathname } = new URL(url);
  const target = { host: "127.0.0.1", port: server.port, path: pathname, ca: (await certificates).caCertificate };
  const sent = request({ ...target, agent: false, ...options, headers: { host, ...options["headers"] } });
  const [response] = await once(sent.end(body), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

test("only an uploader uploads, and what it sent is served", async () => {
  server = await startNexus({ ...(await certificates), catalog: emptyCatalog(), accounts, hostedFolder: folder });
  const put = async (auth) => (await call(FILE, { method: "PUT", auth, body: "bytes" })).status;
  expect([await put(undefined), await put("uploader:wrong"), await put("reader:r")]).toEqual([401, 401, 403]);
  expect(readdirSync(folder)).toEqual([]);
  expect(await put("uploader:u")).toBe(201);
  expect(await call(FILE)).toMatchObject({ status: 200, body: "bytes" });
});

test("without anonymous access, files and images each need the password", async () => {
  const catalog = emptyCatalog();
  catalog.files["content/a/b"] = { text: "bytes" };
  addImage(catalog, { references: ["registry.k8s.io/pause:3.10"], architectures: ["amd64"] });
  server = await startNexus({ ...(await certificates), catalog, accounts, anonymous: false });
  const headers = { accept: "application/vnd.oci.image.index.v1+json" };
  for (const url of [FILE, "https://mirror.test/v2/k8s/pause/manifests/3.10"]) {
    const refused = await call(url, { headers, auth: "reader:wrong" });
    expect([refused.status, refused.headers["www-authenticate"]]).toEqual([401, expect.stringMatching(/^BASIC/)]);
    expect((await call(url, { headers, auth: "reader:r" })).status).toBe(200);
  }
});

test("a publisher redirects, and resumes only the file that was begun", async () => {
  server = await startPublishers(await certificates, { files: { "github.com/a": { text: "0123456789" } }, images: {} });
  const { location } = (await call("https://github.com/a")).headers;
  const { etag } = (await call(location)).headers;
  const resume = (tag) => call(location, { headers: { range: "bytes=4-", "if-range": tag } });
  expect(await resume(etag)).toMatchObject({ status: 206, body: "456789" });
  expect(await resume('"other"')).toMatchObject({ status: 200, body: "0123456789" });
});
