import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import tls from "node:tls";
import { Publishers } from "../../../mirror/bundle/download/publishers";
import { listedChecksum } from "../../../mirror/bundle/operator/downloads";
import { mirrorCertificates } from "../../../sandbox/stand-ins/nexus/certificates";
import { type Handler, hash, make, serve, temporary } from "./support";

const CONTENT = "0123456789".repeat(100);
const PATH = "bin/tool";

const ranges: (content: string) => Handler = (content) => (request, response) => {
  const etag = `"${hash(content)}"`;
  const from = request.headers["if-range"] === etag && /\d+/.exec(request.headers.range ?? "")?.[0];
  if (!from) return response.writeHead(200, { etag }).end(content);
  if (Number(from) >= content.length) return response.writeHead(416).end();
  const range = `bytes ${from}-${content.length - 1}/${content.length}`;
  response.writeHead(206, { etag, "content-range": range }).end(content.slice(Number(from)));
};

async function publisher() {
  const state = { file: ranges(CONTENT), sums: `${hash(CONTENT)}  tool\n` };
  const { url, requests } = await serve((request, response, body) =>
    request.url === "/sums" ? response.end(state.sums) : state.file(request, response, body),
  );
  const root = join(temporary(), "bundle");
  const checksum = { url: `${url}/sums`, find: (text: string) => listedChecksum(text, "tool") };
  const file = { path: PATH, url: `${url}/tool`, checksum };
  const run = (order = {}) => make(root, { files: [file], ...order });
  return { state, requests, root, file, run, read: (path = PATH) => readFileSync(join(root, path), "utf8") };
}

/** Leaves a run that got `start` and no more. */
async function interrupted({ state, root, run }: Awaited<ReturnType<typeof publisher>>, start: string) {
  state.file = (_request, response) => response.writeHead(200, { etag: `"${hash(CONTENT)}"` }).end(start);
  const { sums } = state;
  state.sums = "";
  await expect(run()).rejects.toThrow("holds no checksum");
  expect(existsSync(join(root, PATH))).toBe(false);
  Object.assign(state, { sums, file: ranges(CONTENT) });
}

test("writes the file, SHA256SUMS and the format, and asks for nothing the second time", async () => {
  const { run, read, requests } = await publisher();
  await run();
  expect(read()).toBe(CONTENT);
  expect(read("SHA256SUMS")).toBe(`${hash(CONTENT)}  ${PATH}\n`);
  expect(JSON.parse(read("bundle.json"))).toMatchObject({ format: 1, files: [{ path: PATH, size: 1000 }] });
  requests.length = 0;
  await run();
  expect(requests).toEqual([]);
});

test("downloads a damaged file again", async () => {
  const { run, read, root } = await publisher();
  await run();
  writeFileSync(join(root, PATH), "rotten");
  await run();
  expect(read()).toBe(CONTENT);
});

test("downloads side by side", async () => {
  const { state, run, file } = await publisher();
  const waiting: (() => void)[] = [];
  state.file = (_request, response) => {
    if (waiting.push(() => response.end(CONTENT)) === 3) for (const answer of waiting) answer();
  };
  const made = await run({ files: ["a", "b", "c"].map((path) => ({ ...file, path, url: file.url + path })) });
  expect(made.contents.files.map(({ path }) => path)).toEqual(["a", "b", "c"]);
});

describe("resuming", () => {
  test("asks only for the rest", async () => {
    const site = await publisher();
    await interrupted(site, CONTENT.slice(0, 400));
    site.requests.length = 0;
    await site.run();
    expect(site.requests.filter(({ url }) => url === "/tool").map(({ headers }) => headers.range)).toEqual([
      "bytes=400-",
    ]);
    expect(site.read()).toBe(CONTENT);
  });

  test.each([
    ["is rotten", "x".repeat(400)],
    ["is too long", CONTENT + CONTENT],
  ])("starts over when the part %s", async (_case, start) => {
    const site = await publisher();
    await interrupted(site, start);
    await site.run();
    expect(site.read()).toBe(CONTENT);
  });

  test("never joins two versions, even with no checksum to tell", async () => {
    const site = await publisher();
    await interrupted(site, CONTENT.slice(0, 400));
    site.state.file = ranges("new".repeat(300));
    await site.run({ files: [{ ...site.file, checksum: undefined }] });
    expect(site.read()).toBe("new".repeat(300));
  });

  test("outlasts a dropped connection and a 503", async () => {
    const { state, run, read } = await publisher();
    const faults: Handler[] = [
      (request, response) => {
        response.writeHead(200, { etag: `"${hash(CONTENT)}"`, "content-length": CONTENT.length });
        response.write(CONTENT.slice(0, 300), () => request.socket.destroy());
      },
      (_request, response) => response.writeHead(503).end(),
    ];
    state.file = (...args) => (faults.shift() ?? ranges(CONTENT))(...args);
    await run();
    expect(read()).toBe(CONTENT);
  });
});

describe("refuses", () => {
  const page: Handler = (_request, response) => response.writeHead(200, { "content-type": "text/html" }).end("<p>");
  const absent: Handler = (_request, response) => response.writeHead(404).end();
  const circle: Handler = (_request, response) => response.writeHead(302, { location: "/tool" }).end();

  test.each([
    ["other bytes than the publisher states", ranges("evil"), `but its publisher states ${hash(CONTENT)}`],
    ["a login page", page, "answered with a web page"],
    ["a release that does not exist", absent, "answered 404"],
    ["endless redirects", circle, "redirects more than"],
  ])("%s", async (_case, handler, message) => {
    const { state, run, root } = await publisher();
    state.file = handler;
    await expect(run()).rejects.toThrow(message);
    expect(readdirSync(root)).toEqual([".gpuplane-work"]);
  });

  test("bytes that differ from the lock, though the publisher and an earlier run vouch for them", async () => {
    const { run } = await publisher();
    await run();
    const lock = { name: "the-lock", files: new Map([[PATH, hash("before")]]) };
    await expect(run({ lock })).rejects.toThrow(`the-lock pins ${hash("before")}`);
  });

  test("with every problem at once, and keeps what came", async () => {
    const { state, run, file, read } = await publisher();
    state.file = (...args) => (args[0].url === "/tool" ? ranges(CONTENT) : absent)(...args);
    const files = [{ ...file, path: "a", url: `${file.url}a` }, file];
    await expect(run({ files, byHand: ["charts/own.tgz"] })).rejects.toThrow(
      /- a: .*404.*\n.*- charts\/own.tgz: .*no URL/,
    );
    expect(read()).toBe(CONTENT);
  });

  test("a folder that holds something else, and a newer format", async () => {
    const { run, root } = await publisher();
    mkdirSync(root);
    writeFileSync(join(root, "SHA256SUMS"), "mine");
    await expect(run()).rejects.toThrow("holds other files");
    writeFileSync(join(root, "bundle.json"), '{"format":2}');
    await expect(run()).rejects.toThrow("has format 2");
    expect(readFileSync(join(root, "SHA256SUMS"), "utf8")).toBe("mine");
  });

  test("a second run on the same folder", async () => {
    const { state, run } = await publisher();
    let second: Promise<unknown> | undefined;
    state.file = (_request, response) => (second = run().catch(String)).then(() => response.end(CONTENT));
    await run();
    expect(await second).toMatch("Another `gpuplane bundle` is writing");
  });

  test("no optional file for being unpublished", async () => {
    const { state, run, file } = await publisher();
    state.file = absent;
    const made = await run({ files: [{ ...file, optional: true }] });
    expect(made).toMatchObject({ contents: { files: [] }, leftOut: [expect.stringContaining(PATH)] });
  });
});

test("takes a chart from a registry, checks it against its layer's digest, and keeps the token there", async () => {
  const { caCertificate: ca, certificate: cert, key } = await mirrorCertificates(["unused.test"], ["127.0.0.1"]);
  const connect = tls.connect as (options: object) => tls.TLSSocket;
  const trusting = jest
    .spyOn(tls, "connect")
    .mockImplementation((options: unknown) => connect({ ...(options as object), ca }));
  let served = "evil";
  const storage = await serve((_request, response) => response.end(served), { cert, key });
  const layers = [
    { mediaType: "application/vnd.cncf.helm.chart.content.v1.tar+gzip", digest: `sha256:${hash("chart")}` },
  ];
  const registry: Handler = ({ url = "", headers }, response) => {
    if (url === "/token?scope=repository%3Acharts%2Fapp%3Apull") return response.end('{"access_token":"t"}');
    if (headers.authorization !== "Bearer t")
      return response.writeHead(401, { "www-authenticate": `Bearer realm="https://${headers.host}/token"` }).end();
    if (url === "/v2/charts/app/manifests/1.0.0")
      return response.end(JSON.stringify({ config: { digest: `sha256:${hash("{}")}` }, layers }));
    response.writeHead(307, { location: `https://127.0.0.1:${storage.port}/blob` }).end();
  };
  const files = [
    { path: "app.tgz", url: `oci://127.0.0.1:${(await serve(registry, { cert, key })).port}/charts/app:1.0.0` },
  ];
  await expect(make(temporary(), { files })).rejects.toThrow(`its publisher states ${hash("chart")}`);
  served = "chart";
  expect((await make(temporary(), { files })).contents.files[0]?.sha256).toBe(hash("chart"));
  expect(storage.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  trusting.mockRestore();
});

test("takes the SHA-1 lists that some Pulumi providers publish", async () => {
  const { state, run } = await publisher();
  state.sums = `${hash("other", "sha1")}  ./tool\n`;
  await expect(run()).rejects.toThrow(`has sha1 ${hash(CONTENT, "sha1")}`);
  state.sums = `${hash("other", "sha1")}  ./tool.zip\n${hash(CONTENT, "sha1")}  ./tool\n`;
  expect((await run()).contents.files[0]?.sha256).toBe(hash(CONTENT));
});

test.each([
  ["HTTP_PROXY", "http://", "", true],
  ["http_proxy", "", "example.test", true],
  ["HTTPS_PROXY", "http://", "", false],
  ["HTTP_PROXY", "http://", "a, 127.0.0.1", false],
])("with %s=%sHOST and NO_PROXY=%s, plain HTTP goes to the proxy: %s", async (name, scheme, NO_PROXY, proxied) => {
  const [origin, proxy] = [await serve((_, response) => response.end("direct")), await serve(() => {})];
  proxy.server.on("connect", (_, client) => client.end("HTTP/1.1 403 No\r\n\r\n"));
  const publishers = new Publishers({ [name]: `${scheme}127.0.0.1:${proxy.port}`, NO_PROXY });
  const text = await publishers.text(origin.url).catch(String);
  await publishers.close();
  expect(text).toMatch(proxied ? new RegExp(`403.*the proxy 127.0.0.1:${proxy.port}`) : /^direct$/);
});

test("an unusable proxy is named without its password", () => {
  const choose = () => new Publishers({ HTTPS_PROXY: "socks5://me:hunter2@p" });
  expect(choose).toThrow("HTTPS_PROXY is not");
  expect(choose).not.toThrow("hunter2");
});

test("a download whose connection keeps dropping goes on while it gains", async () => {
  const { state, run, read } = await publisher();
  state.file = (request, response) => {
    const from = Number(/\d+/.exec(request.headers.range ?? "0")[0]);
    const headers = { etag: '"a"', "content-length": 1000 - from, "content-range": `bytes ${from}-999/1000` };
    response.writeHead(from ? 206 : 200, headers).write(CONTENT.slice(from, from + 125));
    setTimeout(() => response.destroy(), 100);
  };
  await run();
  expect(read()).toBe(CONTENT);
});

test("a publisher's Retry-After is kept to", async () => {
  const { state, run } = await publisher();
  const times: number[] = [];
  state.file = (_request, response) =>
    times.push(Date.now()) === 1 ? response.writeHead(429, { "retry-after": "1" }).end() : response.end(CONTENT);
  await run();
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(990);
});
