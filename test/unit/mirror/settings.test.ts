import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "smol-toml";
import { stringify } from "yaml";
import { listArtifacts } from "../../../cli/mirror/artifacts";
import { networkPlan } from "../../../cli/mirror/network-plan";
import { loadStack } from "../../../cli/project";
import type { Overrides, Site } from "../../../config/site";
import { mirrorFiles } from "../../../hosts/files/containerd";
import { pendingInstalls } from "../../../hosts/mirror/needs";
import { kubeletStep, runtimeStep } from "../../../hosts/steps/programs";
import { formatLock, lockPath, parseLock, writeLock } from "../../../mirror/lock";
import { labRaw, labSite, siteWith } from "../../support/sites";
import { problemsWith } from "../config/problems";

const NONE = { mirror: null, network: { dnsServers: ["192.168.222.1"] } };
const DIRECTORY = { url: "file:///opt/bundle/", address: null };
const HOST = "https://mirrors.gcoreinc.com";

function servers(overrides: Overrides) {
  const files = mirrorFiles(siteWith(overrides));
  return Object.fromEntries(files.map(({ path, content }) => [path.split("/").at(-2), parse(content).server]));
}

describe("kinds of mirror", () => {
  test.each([
    [{ style: "repository", registries: { "quay.io": "mine" } }, `${HOST}/repository/mine/v2`],
    [{ style: "path-routing", url: `${HOST}/nexus/` }, `${HOST}/nexus/v2/quay`],
    [{ registries: { "quay.io": `${HOST}:5000` } }, `${HOST}:5000/v2`],
    [{ style: "path-routing", imageRepository: "hosted" }, `${HOST}/v2/hosted/quay.io`],
    [
      { ...DIRECTORY, registries: { "quay.io": "https://192.168.222.60/v2/project" } },
      "https://192.168.222.60/v2/project",
    ],
    [DIRECTORY, undefined],
  ])("with %j, quay.io is pulled from %s", (mirror, server) => expect(servers({ mirror })["quay.io"]).toBe(server));

  test("without a mirror, no pull is redirected", () => expect(servers(NONE)).toEqual({}));

  test("a further registry needs a proxy, unless one repository holds everything", () => {
    const extraImages = ["gcr.io/team/app:1"];
    expect(problemsWith({ mirror: { extraImages } })).toEqual([
      expect.stringMatching(/gcr.io is not mirrored.*otherRegistries/),
    ]);
    const style = "path-routing";
    expect(servers({ mirror: { extraImages, style, otherRegistries: { "gcr.io": "gcr" } } })["gcr.io"]).toBe(
      `${HOST}/v2/gcr`,
    );
    expect(servers({ mirror: { extraImages, style, imageRepository: "all" } })["gcr.io"]).toBe(`${HOST}/v2/all/gcr.io`);
  });

  test.each([
    [null, /mirror.url.*network.dnsServers/],
    [{ ...DIRECTORY, username: "reader" }, /mirror.username.*names no server/],
    [{ ...DIRECTORY, imageRepository: "hosted" }, /mirror.imageRepository.*whole URL/],
    [{ url: "file://relative/path" }, /mirror.url.*file:\/\/\/opt\/bundle/],
    [{ url: "file:///opt/../etc" }, /mirror.url/],
    [{ imageRepository: "https://harbor.test/v2/all" }, /nothing resolves harbor.test/],
    [{ otherRegistries: { "quay.io": "quay" } }, /mirror.registries/],
    [{ extraImages: ["docker.io/nginx"] }, /a tag or digest/],
  ])("%j is one problem", (mirror, problem) =>
    expect(problemsWith({ mirror })).toEqual([expect.stringMatching(problem)]),
  );

  test.each([
    NONE,
    { mirror: DIRECTORY },
    { mirror: { url: "https://other.test", username: "reader", imageRepository: "all" } },
  ])("a change to %j restarts and drains nothing", (overrides) => {
    const notes = (site: Site) => [runtimeStep, kubeletStep].map((step) => step(site, site.nodes[0]!).notes);
    expect(notes(siteWith(overrides))).toEqual(notes(labSite()));
  });
});

describe("what a host is about to download", () => {
  const site = labSite();
  const node = site.nodes[0]!;
  const records = (items: { key: string; now: string }[] = []) => {
    const recorded = items.map((item) => ({ kind: "program", left: "as left", actions: [], ...item }));
    const recordOf = (step: typeof runtimeStep) => ({ revision: "1", notes: step(site, node).notes!, items: recorded });
    return { runtime: recordOf(runtimeStep), kubelet: recordOf(kubeletStep) };
  };

  test("is everything when it is new, and nothing when it is as its steps left it", () => {
    expect(pendingInstalls(site, { node, records: {} })).toHaveLength(5);
    expect(pendingInstalls(site, { node, records: records([{ key: "/etc/crictl.yaml", now: "edited" }]) })).toEqual([]);
  });

  test("is a program that was changed, or has a new version and is not held", () => {
    expect(
      pendingInstalls(site, { node, records: records([{ key: "/usr/local/bin/kubectl", now: "missing" }]) }),
    ).toEqual(["kubernetes"]);
    const newer = siteWith({ versions: { runc: "v1.5.9" } });
    expect(pendingInstalls(newer, { node, records: records() })).toEqual(["runc"]);
    expect(pendingInstalls(newer, { node: { ...node, hold: true }, records: records() })).toEqual([]);
  });
});

describe("the lock file", () => {
  const entry = { sha256: "a".repeat(64), size: 1 };
  const lock = {
    architectures: ["amd64"],
    files: { "bin/z": entry, "bin/runc-v1.5.1.amd64": entry },
    images: {},
  } as const;

  test("lies beside its stack file, is written in order, and is loaded with the stack", async () => {
    const folder = mkdtempSync(join(tmpdir(), "lock-"));
    const file = join(folder, "Pulumi.site.yaml");
    const config = Object.fromEntries(Object.entries(labRaw()).map(([key, value]) => [`gpuplane:${key}`, value]));
    writeFileSync(file, stringify({ config }));
    writeLock(file, lock);
    const [text, { site }] = [readFileSync(lockPath(file), "utf8"), loadStack({ file })];
    rmSync(folder, { recursive: true });
    expect(site.mirror.lock).toEqual({ ...lock, file: "gpuplane.site.lock.json" });
    expect(text.indexOf("bin/runc")).toBeLessThan(text.indexOf("bin/z"));

    const listed = JSON.parse(await listArtifacts(site, { json: true }));
    expect(listed.architectures).toEqual(["amd64"]);
    expect(listed.files).toContainEqual(expect.objectContaining({ path: "bin/runc-v1.5.1.amd64", ...entry }));
    expect(listed.notes).toContainEqual(expect.stringContaining("gpuplane.site.lock.json is stale"));
  });

  test.each([
    ["<<<<<<< HEAD", /damaged/],
    ["[]", /no `format`/],
    [formatLock(lock).replace('"format": 1', '"format": 2'), /format 2.*newer/],
    [formatLock(lock).replace("aaaa", "zzzz"), /damaged.*sha256/],
    [formatLock(lock).replace("bin/z", "../z"), /damaged/],
  ])("that is unreadable is refused (%#)", (text, message) =>
    expect(() => parseLock(text, "the lock")).toThrow(message),
  );
});

describe("the network plan", () => {
  test("holds the site's own addresses, ports and servers", () => {
    const plan = networkPlan(
      siteWith({
        ssh: { port: 2222 },
        network: { ntpServers: ["192.168.222.7"] },
        mirror: { registries: { "quay.io": `${HOST}:5000` } },
      }),
    );
    for (const text of [
      "| `192.168.222.100` | The Kubernetes API | Any of `192.168.222.10`, `192.168.222.11`, `192.168.222.12` |",
      "`192.168.222.201` to `192.168.222.239` (39 addresses)",
      "| 2222/TCP |",
      "| `192.168.222.7` | 123/UDP |",
      "(`192.168.222.50`) | 5000/TCP | Downloads: images |",
      "from and to `10.244.0.0/16`",
    ]) {
      expect(plan).toContain(text);
    }
  });

  test("asks for nothing that the site does not use", () => {
    expect(networkPlan(siteWith({ gateway: null, loadBalancer: null, mirror: DIRECTORY }))).not.toMatch(
      /Gateway|LoadBalancer|Downloads/,
    );
    expect(networkPlan(siteWith(NONE))).toMatch(/dl.k8s.io[^]*registry-1.docker.io[^]*53\/UDP/);
  });
});
