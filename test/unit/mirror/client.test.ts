import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cacheCharts, cacheChartsOffline } from "../../../mirror/charts";
import { withClient } from "../../../mirror/http/mirror";
import { Registry } from "../../../mirror/images/registry";
import { examine } from "../../../mirror/images/store";
import { authority } from "../../support/authorities";
import { labSite } from "../../support/sites";
import { certificates, sha256, startMirror } from "./nexus";

const scratch = mkdtempSync(join(tmpdir(), "gpuplane-client-"));
const servers = [];
// Before any clock is faked.
beforeAll(() => certificates);
afterEach(() => {
  jest.useRealTimers();
  jest.restoreAllMocks();
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});
afterAll(() => rmSync(scratch, { recursive: true }));

async function withServer(server, protocol, caCertificate, use) {
  servers.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `${protocol}://mirror.test:${server.address().port}`;
  const site = { ...labSite(), mirror: { ...labSite().mirror, url, address: "127.0.0.1", caCertificate } };
  return withClient(site, undefined, (client) => use(client, url));
}

const getFrom = (server, protocol = "http", caCertificate?) =>
  withServer(server, protocol, caCertificate, (client, url) => client.get(`${url}/kubelet`));

// One test, since undici's timers would not outlive a change of clocks.
test("a proxy that is still fetching is waited for, aloud, and named as the cause when the time is up", async () => {
  jest.useFakeTimers({ doNotFake: ["nextTick", "setImmediate", "queueMicrotask"] });
  jest.spyOn(console, "error").mockImplementation();
  const answeringAfter = (seconds) =>
    createServer((request, response) => {
      jest.advanceTimersByTime(seconds * 1000);
      response.end(request.headers["user-agent"]);
    });
  expect(String((await getFrom(answeringAfter(590))).body)).toBe("gpuplane");
  expect(console.error).toHaveBeenCalledWith(expect.stringMatching(/kubelet, which a proxy may still be fetching/));
  await expect(getFrom(answeringAfter(610))).rejects.toThrow(/Run the same command again/);
});

test.each([
  ["a read", {}, {}, 2],
  ["a write", { method: "PUT" }, {}, 1],
  ["a read that is to wait for an hour", {}, { "retry-after": "3600" }, 1],
])("after a 503, only a read that may be is sent again: %s", async (_, request, headers, times) => {
  let asked = 0;
  const server = createServer((_request, response) => response.writeHead(++asked > 1 ? 200 : 503, headers).end());
  const { status } = await withServer(server, "http", undefined, (client, url) => client.send(url, request));
  expect([asked, status]).toEqual([times, times > 1 ? 200 : 503]);
});

test("the issuing CA is enough, without its root, and another is not", async () => {
  const issuing = await authority("issuing", { issuer: await authority("root") });
  const leaf = await authority("mirror.test", { issuer: issuing, ca: false });
  const server = () =>
    createTlsServer({ key: leaf.key, cert: leaf.certificate + issuing.certificate }, (_, response) => response.end());
  expect((await getFrom(server(), "https", issuing.certificate)).status).toBe(200);
  await expect(getFrom(server(), "https", (await authority("issuing")).certificate)).rejects.toThrow(/not accepted/);
});

test("offline, charts come from the bundle, and one that is nowhere is named", async () => {
  const mirror = await startMirror(scratch);
  const [cache, bundle] = [join(scratch, "cache"), join(scratch, "bundle")];
  await expect(cacheChartsOffline(mirror.site, cache, bundle)).rejects.toThrow(
    /charts\/cilium-1.20.1.tgz.*gpuplane bundle/,
  );
  await cacheCharts(mirror.site, { cacheFolder: bundle });
  await mirror.close();
  await cacheChartsOffline(mirror.site, cache, bundle);
  expect(readFileSync(join(cache, "charts/hami-2.10.0.tgz"))).toEqual(mirror.bundle["charts/hami-2.10.0.tgz"]);
});

test.each([
  [false, 0],
  [true, 1],
])("with warm %s, an image's layer is asked for %i times, and never read", async (warm, times) => {
  const [config, layer] = ["{}", "never sent"].map((text) => `sha256:${sha256(text)}`);
  const asked = [];
  const server = createServer(({ url }, response) => {
    if (url.endsWith(layer)) return asked.push(response.writeHead(200, { "content-length": 2 ** 33 }).write("x"));
    response.end(
      url.endsWith(config) ? "{}" : JSON.stringify({ config: { digest: config }, layers: [{ digest: layer }] }),
    );
  });
  await withServer(server, "http", undefined, (client, url) =>
    examine(new Registry(client, `${url}/v2`, () => "", warm), { reference: "a:1", name: "a", tag: "1" }, ["amd64"]),
  );
  expect(asked).toHaveLength(times);
});
