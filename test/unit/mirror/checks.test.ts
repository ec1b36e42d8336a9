import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import type { RequestListener } from "node:http";
import { createServer, get } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Mirror, Site } from "../../../config/site";
import { checkMirror } from "../../../mirror";
import { parseChecksums } from "../../../mirror/checksums";
import { addImage } from "../../../sandbox/stand-ins/nexus/catalog";
import { LICENCE_FAULT } from "../../../sandbox/stand-ins/nexus/faults";
import { BUNDLE, certificates, startMirror, type TestMirror } from "./nexus";

const MIXED = { "k8s-cp1": "amd64", "gpu-b300": "arm64" } as const;

let folder: string;
let nexus: TestMirror;
let closeFront: (() => void) | undefined;

beforeEach(async () => {
  folder = mkdtempSync(join(tmpdir(), "mirror-"));
  nexus = await startMirror(folder);
});
afterEach(async () => {
  closeFront?.();
  await nexus.close();
  rmSync(folder, { recursive: true });
});

async function check(
  mirror: Partial<Mirror> = {},
  site: Partial<Site> = {},
  hosts: Parameters<typeof checkMirror>[1] = MIXED,
) {
  const findings = await checkMirror({ ...nexus.site, ...site, mirror: { ...nexus.site.mirror, ...mirror } }, hosts);
  return findings.map(({ id, nodes, found, remedy }) => `${id} [${nodes.join(",")}] ${found} ${remedy}`);
}

const only = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
const withVersions = (versions: Partial<Site["versions"]>) => ({ versions: { ...nexus.site.versions, ...versions } });

/** Another server under the mirror's name. */
async function front(listener: RequestListener) {
  const { certificate: cert, key } = await certificates;
  const server = createServer({ cert, key }, listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  closeFront = () => server.close().closeAllConnections();
  return `https://mirror.test:${(server.address() as AddressInfo).port}`;
}

/** A reverse proxy that serves the mirror's `to` as `from`, and nothing else. */
function proxy(from: string, to: string) {
  return front(({ url = "", headers }, response) => {
    if (!url.startsWith(from)) return void response.writeHead(404).end();
    const options = {
      host: "127.0.0.1",
      port: nexus.port,
      servername: "mirror.test",
      ca: nexus.site.mirror.caCertificate,
    };
    const path = to + url.slice(from.length);
    get({ ...options, path, headers: { ...headers, host: `mirror.test:${nexus.port}` } }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    ).on("error", () => response.destroy());
  });
}

test("a healthy mirror passes through the anonymous token flow, in few requests", async () => {
  expect(await check()).toEqual([]);
  expect(nexus.requests.filter(({ path }) => path.endsWith("/token"))).toHaveLength(5);
  expect(nexus.requests.length).toBeLessThan(60);
});

describe("reaching it", () => {
  test("a mirror that is down is one finding", async () => {
    nexus.setFaults([{ kind: "down" }]);
    expect(await check()).toEqual(only(/^mirror-unreachable .*SHA256SUMS at 127.0.0.1/));
  });

  test("an unknown CA or another name is refused", async () => {
    expect(await check({ caCertificate: undefined })).toEqual(only(/^mirror-certificate .*mirror.caCertificate/));
    expect(await check({ url: `https://other.test:${nexus.port}` })).toEqual(only(/^mirror-certificate .*other.test/));
  });

  test("a passing fault is retried, and a refusal is not", async () => {
    nexus.setFaults([
      { kind: "down", count: 1 },
      { kind: "status", status: 503, path: "pause", count: 1 },
      { kind: "status", status: 403, path: "hami-2" },
    ]);
    expect(await check()).toEqual(only(/hami-2.10.0.tgz answered 403/));
    expect(nexus.requests.filter(({ path }) => path.includes("hami-2"))).toHaveLength(1);
  });

  test("redirects are followed, but not in circles or out of HTTPS", async () => {
    let location = (path: string) => nexus.site.mirror.url + path;
    const url = await front((request, response) => response.writeHead(302, { location: location(request.url!) }).end());
    const registries = Object.entries(nexus.site.mirror.registries).map(([key, name]) => [
      key,
      location(`/v2/${name}`),
    ]);
    expect(await check({ url, registries: Object.fromEntries(registries) })).toEqual([]);
    location = (path) => path;
    expect(await check({ url })).toEqual(only(/redirects more than/));
    location = () => "http://127.0.0.1:1/";
    expect(await check({ url })).toEqual(only(/not HTTPS/));
  });
});

describe("URL styles", () => {
  test.each(["repository", "path-routing"] as const)("auto finds %s", async (style) => {
    nexus.setFaults([{ kind: "only-style", style }]);
    expect(await check()).toEqual([]);
  });

  test("a context path works", async () => {
    expect(await check({ url: `${await proxy("/nexus/", "/")}/nexus` })).toEqual([]);
  });

  test("a registry on its own port works", async () => {
    const root = `${await proxy("/v2/", "/repository/docker-hub/v2/")}/v2`;
    expect(await check({ registries: { ...nexus.site.mirror.registries, "docker.io": root } })).toEqual([]);
  });

  test("a wrong style is refused with the exact URL and status", async () => {
    nexus.setFaults([{ kind: "only-style", style: "path-routing" }]);
    expect(await check({ style: "repository" })).toContainEqual(
      expect.stringContaining(`${nexus.site.mirror.url}/repository/k8s/v2/pause/manifests/3.10.2 answered 404`),
    );
  });
});

describe("tokens", () => {
  test("a refused token names the realm and the anonymous-pull settings, once for each registry", async () => {
    nexus.setFaults([{ kind: "token-refused" }]);
    const finding = /^mirror-token .*\/v2\/token answered 401.*Bearer Token Realm.*anonymous Docker pulls/;
    expect(await check()).toEqual(only(...Array(5).fill(finding)));
  });

  test("a malformed token URL is shown", async () => {
    nexus.setFaults([{ kind: "malformed-token-url", path: "ghcr" }]);
    expect(await check()).toEqual(only(/^mirror-token .*malformed token URL https:\/\/mirror.test:\d+:\d+\//));
  });

  test("a 401 that offers no token is named", async () => {
    nexus.setFaults([{ kind: "status", status: 401, path: "ghcr" }]);
    expect(await check()).toEqual(only(/^mirror-token .*offers no token realm/));
  });
});

describe("content", () => {
  test.each(["SHA256SUMS", "containerd-2.3.5-linux-arm64.tar.gz", "amd64/kubelet.sha256", "kube-vip/manifests/v1.2.3"])(
    "a login page in place of %s is called a web page",
    async (path) => {
      nexus.setFaults([{ kind: "web-page", path }]);
      expect(await check()).toEqual(only(new RegExp(`${path} answered with a web page \\(text/html\\)`)));
    },
  );

  test.each(["SHA256SUMS", "cilium-1.20.1.tgz", "runc.amd64", "kube-vip/manifests"])(
    "a JSON error in place of %s is shown",
    async (path) => {
      nexus.setFaults([{ kind: "status", status: 200, body: '{"error":"quota"}', path }]);
      expect(await check()).toEqual(only(new RegExp(`${path}.*quota`)));
    },
  );

  test("a licence that was not accepted names repository, artifact, status and reason", async () => {
    nexus.setFaults([LICENCE_FAULT]);
    expect((await check())[0]).toMatch(/SHA256SUMS in repository content: .* 403 .*\(EULA\).*accept the licence/);
  });

  test("a chart that is listed but not served is refused", async () => {
    nexus.setFaults([{ kind: "status", status: 404, path: "charts/hami" }]);
    expect(await check()).toEqual(only(/^mirror-artifact .*charts\/hami-2.10.0.tgz in repository content.* 404/));
  });

  test("only the hosts' architectures and the enabled layers are needed", async () => {
    nexus.setFaults([{ kind: "status", status: 404, path: "arm64|hami" }]);
    expect(await check({}, { gpu: { ...nexus.site.gpu, mode: "whole" } }, { "k8s-cp1": "amd64" })).toEqual([]);
  });

  test("a version that does not exist names its key", async () => {
    expect(await check({}, withVersions({ containerd: "2.3.99" }))).toEqual(only(/versions.containerd \(2.3.99\)/));
    const findings = await check({ bundlePath: "k8s-offline/v1.36.99" }, withVersions({ kubernetes: "v1.36.99" }));
    expect(findings).toEqual(only(...Array(6).fill(/versions.kubernetes, v1.36.99/)));
  });

  test("SHA256SUMS is read in each of its usual spellings", () => {
    const [a, b] = ["a".repeat(64), "B".repeat(64)];
    expect([...parseChecksums(`\uFEFF${a}  ./bin/x\r\n${b} *${BUNDLE}\r\n# none\n`)]).toEqual([
      ["bin/x", a],
      [BUNDLE, b.toLowerCase()],
    ]);
  });
});

describe("platforms", () => {
  const CILIUM = "quay.io/cilium/cilium:v1.20.1";
  const finding = /^mirror-platform \[gpu-b300] .*cilium:v1.20.1 for linux\/amd64, but not for linux\/arm64/;

  test("an index without a node's architecture names image, platform and hosts", async () => {
    addImage(nexus.catalog, { references: [CILIUM], architectures: ["amd64"] });
    expect(await check()).toEqual(only(finding));
  });

  test("a single manifest's architecture is read from its config", async () => {
    const { manifests } = nexus.catalog.images["quay/cilium/cilium"]!;
    manifests["v1.20.1"] = manifests[JSON.parse(manifests["v1.20.1"]!.text).manifests[0].digest]!;
    expect(await check()).toEqual(only(finding));
  });

  test("an image matters only where it runs", async () => {
    addImage(nexus.catalog, { references: ["registry.k8s.io/kube-apiserver:v1.36.4"], architectures: ["amd64"] });
    expect(await check()).toEqual([]);
  });

  test("an image that the site's values replace is not asked for", async () => {
    delete nexus.catalog.images["quay/cilium/cilium"];
    expect(await check()).toEqual(only(/^mirror-image .*versions.cilium/));
    expect(await check({}, { cilium: { enabled: true, values: { image: { tag: "patched" } } } })).toEqual([]);
  });
});
