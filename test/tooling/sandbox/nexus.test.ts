import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingHttpHeaders } from "node:http";
import { get } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseFault } from "../../../sandbox/mirror/parse-fault";
import { addImage, digestOf, emptyCatalog } from "../../../sandbox/stand-ins/nexus/catalog";
import { mirrorCertificates } from "../../../sandbox/stand-ins/nexus/certificates";
import { LICENCE_FAULT } from "../../../sandbox/stand-ins/nexus/faults";
import { type Nexus, startNexus } from "../../../sandbox/stand-ins/nexus/server";
import { holdsWithin } from "../../../sandbox/support/wait";

const LAYER = "0123456789".repeat(100);
const FILE = "/repository/content/layer";
const ROOTS = { repository: "/repository/k8s/v2", "path-routing": "/v2/k8s" };
const ACCEPT = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json";

const folder = mkdtempSync(join(tmpdir(), "nexus-"));
let nexus: Nexus;
let ca: string;

beforeAll(async () => {
  const file = join(folder, "layer");
  writeFileSync(file, LAYER);
  const catalog = emptyCatalog();
  catalog.files["content/layer"] = { file };
  catalog.files["content/sums"] = { text: "sums" };
  const layers = [{ file, digest: digestOf(LAYER), size: LAYER.length }];
  addImage(catalog, { references: ["registry.k8s.io/pause:3.10"], architectures: ["amd64", "arm64"], layers });
  const certificates = await mirrorCertificates([], ["127.0.0.1"]);
  ca = certificates.caCertificate;
  nexus = await startNexus({ catalog, ...certificates });
});
afterEach(() => nexus.setFaults([]));
afterAll(async () => {
  await nexus.close();
  rmSync(folder, { recursive: true });
});

function fetchPath(path: string, headers = {}) {
  return new Promise<{ status: number; headers: IncomingHttpHeaders; body: string; complete: boolean }>(
    (resolve, reject) => {
      get({ host: "127.0.0.1", port: nexus.port, path, headers, ca, agent: false }, (response) => {
        let body = "";
        response.on("data", (chunk) => (body += chunk)).on("error", () => undefined);
        response.on("close", () =>
          resolve({ status: response.statusCode!, headers: response.headers, body, complete: response.complete }),
        );
      }).on("error", reject);
    },
  );
}

async function realmOf(path: string) {
  return /realm="([^"]+)"/.exec((await fetchPath(path)).headers["www-authenticate"]!)![1]!;
}

async function pull(path: string, accept = ACCEPT) {
  const { token } = JSON.parse((await fetchPath(new URL(await realmOf(path)).pathname)).body);
  return fetchPath(path, { accept, authorization: `Bearer ${token}` });
}

test("the log has the bytes of each answer", async () => {
  await fetchPath(FILE);
  expect(await holdsWithin(10, () => nexus.requests.at(-1)!.bytes > 0)).toBe(true);
  expect(nexus.requests.at(-1)!.bytes - LAYER.length).toBeGreaterThan(0);
  expect(nexus.requests.at(-1)!.bytes - LAYER.length).toBeLessThan(500);
});

describe.each(Object.entries(ROOTS))("the %s style", (style, root) => {
  test("leads from a tag to the layer, through the anonymous token", async () => {
    const index = await pull(`${root}/pause/manifests/3.10`);
    expect(index.headers["docker-content-digest"]).toBe(digestOf(index.body));
    const [amd64, arm64] = JSON.parse(index.body).manifests;
    expect([amd64.platform.architecture, arm64.platform.architecture]).toEqual(["amd64", "arm64"]);

    const { config, layers } = JSON.parse((await pull(`${root}/pause/manifests/${arm64.digest}`)).body);
    expect(JSON.parse((await pull(`${root}/pause/blobs/${config.digest}`)).body).architecture).toBe("arm64");
    expect((await pull(`${root}/pause/blobs/${layers[0].digest}`)).body).toBe(LAYER);
  });

  test("refuses a wrong token, an unknown tag and a client that accepts no OCI type", async () => {
    expect((await fetchPath(`${root}/pause/manifests/3.10`, { authorization: "Bearer x" })).status).toBe(401);
    expect((await pull(`${root}/pause/manifests/constructor`)).status).toBe(404);
    expect((await pull(`${root}/pause/manifests/3.10`, "*/*")).status).toBe(404);
  });

  test("can be the only one", async () => {
    nexus.setFaults([parseFault(`{kind: only-style, style: ${style}}`)]);
    const other = Object.values(ROOTS).find((candidate) => candidate !== root);
    expect((await pull(`${root}/pause/manifests/3.10`)).status).toBe(200);
    expect((await fetchPath(`${other}/pause/manifests/3.10`)).status).toBe(404);
  });
});

test("an image is only in its own registry's repository", async () => {
  expect((await pull("/v2/quay/pause/manifests/3.10")).status).toBe(404);
  expect(() => addImage(emptyCatalog(), { references: ["busybox:1"], architectures: [] })).toThrow("REGISTRY/NAME:TAG");
});

describe("faults", () => {
  test("truncate announces everything and sends half, as often as asked", async () => {
    nexus.setFaults([{ kind: "truncate", count: 1 }]);
    expect(await fetchPath(FILE)).toMatchObject({
      headers: { "content-length": "1000" },
      body: LAYER.slice(0, 500),
      complete: false,
    });
    expect(await fetchPath(FILE)).toMatchObject({ body: LAYER, complete: true });
    expect(nexus.requests.slice(-2).map(({ path, faults }) => [path, faults])).toEqual([
      [FILE, ["truncate"]],
      [FILE, []],
    ]);
  });

  test("down drops only the connections that match its path", async () => {
    nexus.setFaults([{ kind: "down", path: "layer$" }]);
    await expect(fetchPath(FILE)).rejects.toMatchObject({ code: "ECONNRESET" });
    expect((await fetchPath("/repository/content/sums")).body).toBe("sums");
  });

  test.each([{ delaySeconds: 0.3 }, { bytesPerSecond: 3000 }])("slow, with %j, is late but whole", async (pace) => {
    nexus.setFaults([{ kind: "slow", ...pace }]);
    const start = Date.now();
    expect((await fetchPath(FILE)).body).toBe(LAYER);
    expect(Date.now() - start).toBeGreaterThan(280);
  });

  test("a web page comes with 200, for files and manifests", async () => {
    nexus.setFaults([{ kind: "web-page" }]);
    for (const path of [FILE, "/v2/k8s/pause/manifests/3.10"]) {
      expect(await fetchPath(path)).toMatchObject({ status: 200, headers: { "content-type": "text/html" } });
    }
  });

  test("an unaccepted licence leaves the front page healthy", async () => {
    nexus.setFaults([LICENCE_FAULT]);
    expect((await fetchPath("/")).status).toBe(200);
    expect(await fetchPath(FILE)).toMatchObject({ status: 403, body: expect.stringContaining("License") });
  });

  test("the token can be refused, or its URL malformed", async () => {
    nexus.setFaults([{ kind: "token-refused" }, { kind: "malformed-token-url" }]);
    expect((await fetchPath("/v2/token")).status).toBe(401);
    expect(await realmOf("/v2/")).toBe(`https://127.0.0.1:${nexus.port}:${nexus.port}/v2/token`);
  });

  test.each(["{kind: slo}", "{kind: down, path: '('}", "{kind: status}"])("%s is refused", (text) => {
    expect(() => parseFault(text)).toThrow("is not a fault");
  });
});
