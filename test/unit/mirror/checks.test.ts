import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { createServer, get } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Mirror, Site } from "../../../config/site";
import { type Access, checkMirror } from "../../../mirror/checks";
import type { Needs } from "../../../mirror/checks/needs";
import { parseChecksums } from "../../../mirror/inventory/files";
import { addImage } from "../../../sandbox/stand-ins/nexus/catalog";
import { LICENCE_FAULT } from "../../../sandbox/stand-ins/nexus/faults";
import {
  archive,
  BUNDLE,
  certificates,
  chartMembers,
  IMAGES,
  locked,
  program,
  sha256,
  startMirror,
  type TestMirror,
} from "./nexus";

// No waiting between tries.
jest.mock("node:timers/promises", () => ({ setTimeout: async () => {} }));

const MIXED = { "k8s-cp1": { architecture: "amd64" }, "gpu-b300": { architecture: "arm64" } } as const;
const IDLE = {
  "k8s-cp1": { architecture: "amd64", installs: [] },
  "gpu-b300": { architecture: "arm64", installs: [] },
} as const;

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
  hosts: Needs["hosts"] = MIXED,
  access: Access = {},
) {
  const findings = await checkMirror(
    { ...nexus.site, ...site, mirror: { ...nexus.site.mirror, ...mirror } },
    { hosts },
    access,
  );
  return findings
    .filter(({ severity }) => severity === "refuse")
    .map(({ id, nodes, found, remedy }) => `${id} [${nodes.join(",")}] ${found} ${remedy}`);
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

const asked = () => nexus.requests.map(({ path }) => path);

test("a healthy mirror is asked for every image, through the anonymous token flow", async () => {
  expect(await check()).toEqual([]);
  expect(new Set(asked().filter((path) => /manifests\/(?!sha256)/.test(path))).size).toBe(IMAGES.length);
  expect(nexus.requests.filter(({ path }) => path.endsWith("/token"))).toHaveLength(5);
  expect(nexus.requests.length).toBeLessThan(110);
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
    let location = (path: string) => nexus.site.mirror.url! + path;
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

  test("one hosted repository holds each image under its registry's name", async () => {
    for (const [key, image] of Object.entries(nexus.catalog.images)) {
      const registry = Object.entries(nexus.site.mirror.registries).find(([, name]) => key.startsWith(`${name}/`))![0];
      nexus.catalog.images[key.replace(/^[^/]+/, `hosted/${registry}`)] = image;
      Reflect.deleteProperty(nexus.catalog.images, key);
    }
    expect(await check({ registries: {}, imageRepository: "hosted" })).toEqual([]);
    expect(asked()).toContain("/v2/hosted/quay.io/cilium/cilium/manifests/v1.20.1");
  });

  test("a wrong style is refused with the exact URL and status, and the right style", async () => {
    nexus.setFaults([{ kind: "only-style", style: "path-routing" }]);
    expect(await check({ style: "repository" })).toEqual(
      only(
        /^mirror-style .*\/repository\/k8s\/v2\/pause\/manifests\/3.10.2 answered 404.*Set mirror.style to path-routing/,
      ),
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

  test("the Community Edition's limit is not taken for its licence", async () => {
    const body = "This instance has exceeded its usage limits. Purchase a license to go on.";
    nexus.setFaults([{ kind: "status", status: 403, body, path: "hami-2" }]);
    expect(await check()).toEqual(only(/exceeded its usage limits.*Community Edition.*daily limit/));
  });

  test("each missing file and image is named", async () => {
    nexus.setFaults([
      { kind: "status", status: 404, path: "charts/hami|arm64/kube(let|ctl)$|multus|mellanox/plugins" },
    ]);
    expect(await check()).toEqual(
      only(
        /^mirror-artifact \[gpu-b300] .*k8s-release.*arm64\/kubelet answered 404/,
        /^mirror-artifact \[gpu-b300] .*arm64\/kubectl answered 404/,
        /^mirror-artifact .*charts\/hami-2.10.0.tgz in repository content.* 404/,
        /^mirror-image .*multus-cni\/manifests.* 404/,
        /^mirror-image .*plugins\/manifests.* 404/,
      ),
    );
  });

  test("a corrupt file is named with both digests", async () => {
    const [path, wrong] = ["bin/runc.amd64", program("amd64", "1.5.1, changed")];
    nexus.tamper(path, wrong);
    const digests = `${sha256(wrong)}.*${sha256(nexus.bundle[path]!)}`;
    expect(await check()).toEqual(only(new RegExp(`^mirror-artifact \\[k8s-cp1] .*runc.amd64 is corrupt.*${digests}`)));
  });

  test("an archive that was cut short before its checksum was taken is corrupt", async () => {
    const path = "bin/crictl-v1.36.0-linux-amd64.tar.gz";
    nexus.upload({ [path]: nexus.bundle[path]!.subarray(0, -20) });
    expect(await check()).toEqual(only(/^mirror-artifact .*crictl.* is a corrupt archive/));
  });

  test("an older bundle's runc serves only the version that it is", async () => {
    const hosts = { "k8s-cp1": MIXED["k8s-cp1"] };
    expect(await check({}, withVersions({ runc: "v1.5.2" }), hosts)).toEqual(only(/runc.amd64 is not version 1.5.2/));
    nexus.upload({ "bin/runc-v1.5.2.amd64": program("amd64") });
    expect(await check({}, withVersions({ runc: "v1.5.2" }), hosts)).toEqual([]);
  });

  test("a bundle that holds kubeadm needs no proxy of dl.k8s.io", async () => {
    for (const name of ["kubeadm", "kubelet", "kubectl"]) {
      nexus.upload({ [`bin/kubernetes-v1.36.4-linux-amd64/${name}`]: program("amd64") });
    }
    expect(await check({}, {}, { "k8s-cp1": MIXED["k8s-cp1"] })).toEqual([]);
    expect(asked().filter((path) => path.includes("k8s-release"))).toEqual([]);
  });

  test("only the hosts' architectures and the enabled layers are needed", async () => {
    nexus.setFaults([{ kind: "status", status: 404, path: "arm64|hami" }]);
    expect(
      await check({}, { gpu: { ...nexus.site.gpu, mode: "whole" } }, { "k8s-cp1": { architecture: "amd64" } }),
    ).toEqual([]);
  });

  test("a version that does not exist names its key", async () => {
    expect(await check({}, withVersions({ containerd: "2.3.99" }))).toEqual(
      only(/2.3.99-linux-amd64.*versions.containerd \(2.3.99\)/, /2.3.99-linux-arm64/),
    );
    const findings = await check({ bundlePath: "k8s-offline/v1.36.99" }, withVersions({ kubernetes: "v1.36.99" }));
    expect(findings[0]).toMatch(/^mirror-artifact .*SHA256SUMS.*versions.kubernetes, v1.36.99/);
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

  test("a program for another machine is named, in an archive too, though its checksum is right", async () => {
    nexus.upload({
      "bin/runc.arm64": program("amd64", "1.5.1"),
      "bin/cni-plugins-linux-amd64-v1.9.1.tgz": archive(folder, { good: program("amd64"), bad: program("arm64") }),
    });
    expect(await check()).toEqual(
      only(
        /^mirror-platform \[k8s-cp1] .*cni-plugins.* wrong architecture: arm64, not amd64/,
        /^mirror-platform \[gpu-b300] .*runc.arm64 .*amd64, not arm64/,
      ),
    );
  });

  test("a platform that the index names but the mirror lacks is refused", async () => {
    const { manifests } = nexus.catalog.images["quay/cilium/cilium"]!;
    Reflect.deleteProperty(manifests, JSON.parse(manifests["v1.20.1"]!.text).manifests[1].digest);
    expect(await check()).toEqual(only(/^mirror-platform .*linux\/arm64 is missing.*cilium:v1.20.1/));
  });

  test("an index without a node's architecture names image, platform and hosts", async () => {
    addImage(nexus.catalog, { references: [CILIUM], architectures: ["amd64"] });
    expect(await check()).toEqual(only(finding));
  });

  test("a single manifest's architecture is read from its config", async () => {
    const { manifests } = nexus.catalog.images["quay/cilium/cilium"]!;
    manifests["v1.20.1"] = manifests[JSON.parse(manifests["v1.20.1"]!.text).manifests[0].digest]!;
    expect(await check()).toEqual(only(finding));
  });

  test("an etcd tag that is only assumed is warned of, and not refused", async () => {
    delete nexus.catalog.images["k8s/etcd"];
    const mirror = { ...nexus.site.mirror, bundlePath: "k8s-offline/v1.36.4" };
    const findings = await checkMirror(
      { ...nexus.site, mirror, ...withVersions({ kubernetes: "v1.36.99" }) },
      { hosts: IDLE },
    );
    expect(findings.filter(({ found }) => found.includes("etcd"))).toEqual([
      expect.objectContaining({ severity: "warn", remedy: expect.stringContaining("kubeadm config images list") }),
    ]);
  });

  test("an image matters only where it runs", async () => {
    addImage(nexus.catalog, { references: ["registry.k8s.io/kube-apiserver:v1.36.4"], architectures: ["amd64"] });
    expect(await check()).toEqual([]);
  });

  test("the image that the site's values name is the one that is asked for", async () => {
    const cilium = { ...nexus.site.cilium, values: { image: { tag: "patched" } } };
    expect(await check({}, { cilium })).toEqual(only(/^mirror-image .*cilium:patched.*versions.cilium/));
  });
});

describe("a lock", () => {
  const lockOf = (images = {}) => ({ lock: locked(nexus.site, nexus.bundle, images).mirror.lock });

  test("catches other bytes under a SHA256SUMS that matches them", async () => {
    const lock = lockOf();
    expect(await check(lock)).toEqual([]);
    nexus.upload({ "bin/runc.amd64": program("amd64", "1.5.1 with a back door") });
    expect(await check()).toEqual([]);
    expect(await check(lock)).toEqual(only(/^mirror-lock .*runc.amd64.*gpuplane.lab.lock.json says/));
  });

  test("outranks the checksum beside a proxied program", async () => {
    const path = "k8s-release/release/v1.36.4/bin/linux/amd64/kubelet";
    nexus.catalog.files[path] = { text: "other" };
    nexus.catalog.files[`${path}.sha256`] = { text: sha256("other") };
    expect(await check(lockOf())).toEqual(only(/kubelet is corrupt or was replaced.*gpuplane.lab.lock.json says/));
  });

  test("catches a tag that has moved", async () => {
    const reference = "ghcr.io/kube-vip/kube-vip:v1.2.3";
    const digest = `sha256:${sha256(nexus.catalog.images["ghcr/kube-vip/kube-vip"]!.manifests["v1.2.3"]!.text)}`;
    expect(await check(lockOf({ [reference]: { digest } }))).toEqual([]);
    addImage(nexus.catalog, { references: [reference], architectures: ["arm64", "amd64"] });
    expect(await check(lockOf({ [reference]: { digest } }))).toEqual(only(new RegExp(`^mirror-lock .*says ${digest}`)));
  });

  test("that is stale is refused before the mirror is asked", async () => {
    const findings = await check(lockOf(), withVersions({ hami: "2.11.0" }));
    expect([findings, asked()]).toEqual([only(/^mirror-lock .*stale.*hami-2.11.0.tgz.*gpuplane bundle/), []]);
  });
});

describe("what a run needs", () => {
  const run = async (hosts: Needs["hosts"], site: Partial<Site> = {}) => {
    const before = nexus.requests.length;
    const findings = await check({}, site, hosts, { cacheFolder: join(folder, "cache") });
    return { findings, paths: asked().slice(before) };
  };

  test("with nothing to install, it downloads no program, and from the second time on asks next to nothing", async () => {
    const first = await run(IDLE);
    expect([first.findings, first.paths.filter((path) => /\/bin\/|acmesolver|python/.test(path))]).toEqual([[], []]);
    const second = await run(IDLE);
    expect(second.paths.filter((path) => !/SHA256SUMS|pause|token/.test(path))).toEqual([]);
    expect(second.paths.length).toBeLessThan(8);
  });

  const cached = (subfolder = "") =>
    readdirSync(join(folder, "cache", subfolder), { recursive: true }).map((name) =>
      join(folder, "cache", subfolder, String(name)),
    );

  test("the second run writes nothing", async () => {
    await run(IDLE);
    const inodes = () => cached().map((path) => [path, statSync(path).ino]);
    const before = inodes();
    await run(IDLE);
    expect(inodes()).toEqual(before);
  });

  test("what is kept of a chart gives way to a new archive of the same name, and to damage", async () => {
    await run(IDLE);
    for (const path of cached("chart-defaults")) writeFileSync(path, "{");
    expect((await run(IDLE)).findings).toEqual([]);
    const values = { image: { repository: "quay.io/cilium/cilium", tag: "repacked" } };
    nexus.upload({ "charts/cilium-1.20.1.tgz": archive(folder, chartMembers("cilium", "v1.20.1", values)) });
    expect((await run(IDLE)).findings).toEqual(only(/cilium:repacked/));
  });

  test("a cache that cannot be written to fails no check", async () => {
    writeFileSync(join(folder, "cache"), "a file");
    expect((await run(IDLE)).findings).toEqual([]);
  });

  test.each(["not an archive", "cut short"])("a chart that is %s is refused", async (kind) => {
    const path = "charts/hami-2.10.0.tgz";
    nexus.upload({ [path]: kind === "cut short" ? nexus.bundle[path]!.subarray(0, -20) : Buffer.from(kind) });
    expect((await run(IDLE)).findings).toEqual(only(/hami-2.10.0.tgz is not a Helm chart/));
  });

  test("an image that an edit brings is asked for", async () => {
    await run(IDLE);
    expect((await run(IDLE, withVersions({ kubeVip: "v9.9.9" }))).findings).toEqual(only(/kube-vip:v9.9.9/));
  });

  test("a host that installs has its own files hashed, and its images asked for again", async () => {
    await run(IDLE);
    delete nexus.catalog.images["nvcr/nvidia/mellanox/multus-cni"];
    const { findings, paths } = await run({ ...IDLE, "gpu-b300": { architecture: "arm64", installs: ["runc"] } });
    expect(paths.filter((path) => path.includes("/bin/"))).toEqual([`/repository/${BUNDLE}/bin/runc.arm64`]);
    expect(findings).toEqual(only(/multus-cni/));
  });
});

describe("a password", () => {
  const [username, password] = ["reader", 'p"a$s w:örd'];
  const as = (given?: string, mirror: Partial<Mirror> = {}) =>
    check({ username, ...mirror }, {}, MIXED, { password: given });

  beforeEach(async () => {
    await nexus.close();
    nexus = await startMirror(folder, { accounts: [{ username, password }], anonymous: false });
  });

  test("opens files and, through the token realm, images", async () => {
    expect(await as(password)).toEqual([]);
    expect((await check())[0]).toMatch(/answered 401.*anonymous user.*mirror.username/);
  });

  test("that is missing or wrong is one finding, which does not show it", async () => {
    expect(await as()).toEqual(only(/^mirror-login .*no password is set/));
    const findings = await as("mistyped");
    expect(findings).toEqual(only(/^mirror-login .*As reader, .* answered 401/));
    expect(findings[0]).not.toContain("mistyped");
  });

  test("does not follow a redirect to another port", async () => {
    const url = await front(({ url }, response) =>
      response.writeHead(302, { location: nexus.site.mirror.url! + url }).end(),
    );
    expect(await as(password, { url })).toEqual(only(/answered 401/));
  });

  test("goes to no token realm on another host", async () => {
    const challenge = { "www-authenticate": 'Bearer realm="https://localhost:1/token"' };
    const root = `${await front((_, response) => response.writeHead(401, challenge).end())}/v2`;
    expect(await as(password, { registries: { ...nexus.site.mirror.registries, "ghcr.io": root } })).toEqual(
      only(/^mirror-token .*localhost:1\/token, so the password was not sent/),
    );
  });
});
