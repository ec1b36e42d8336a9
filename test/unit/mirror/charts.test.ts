import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { imagesToStage } from "../../../hosts/mirror";
import { cacheCharts, cachedChartPath, chartsAreCached } from "../../../mirror/charts";
import { siteWith } from "../../support/sites";
import { BUNDLE, locked, sha256, startMirror, type TestMirror } from "./nexus";

// No waiting between tries.
jest.mock("node:timers/promises", () => ({ setTimeout: async () => {} }));

const PATH = ".gpuplane/charts/cilium-1.20.1.tgz";
const HOME = process.cwd();

let folder: string;
let nexus: TestMirror;
let ARCHIVE: Buffer;

beforeEach(async () => {
  folder = mkdtempSync(join(tmpdir(), "charts-"));
  process.chdir(folder);
  nexus = await startMirror(folder);
  ARCHIVE = nexus.bundle["charts/cilium-1.20.1.tgz"]!;
});
afterEach(async () => {
  process.chdir(HOME);
  await nexus.close();
  rmSync(folder, { recursive: true });
});

const fetchCilium = (site = nexus.site) => cacheCharts(site).then(() => PATH);
const requestsFor = (ending: string) => nexus.requests.filter(({ path }) => path.endsWith(ending)).length;

test("a chart is downloaded once, to a relative path", async () => {
  expect([await fetchCilium(), await fetchCilium(), cachedChartPath(nexus.site, "cilium")]).toEqual([PATH, PATH, PATH]);
  expect(readFileSync(PATH).equals(ARCHIVE)).toBe(true);
  expect(requestsFor("cilium-1.20.1.tgz")).toBe(1);
});

test("a new Cilium's agent and Envoy are staged, by the chart's own tags", async () => {
  await fetchCilium();
  const after = (version) =>
    imagesToStage(nexus.site, { hosts: [], stack: { chartVersions: { "kube-system/cilium": version } } });
  expect(await after("1.19.4")).toEqual(["quay.io/cilium/cilium:v1.20.1", "quay.io/cilium/cilium-envoy:own-tag"]);
  expect([await after("1.20.1"), await after(undefined)]).toEqual([[], []]);
});

test("charts that are fetched together share one SHA256SUMS", async () => {
  await cacheCharts(nexus.site);
  expect(requestsFor("SHA256SUMS")).toBe(1);
});

test("half an archive at the destination is replaced", async () => {
  mkdirSync(".gpuplane/charts", { recursive: true });
  writeFileSync(PATH, ARCHIVE.subarray(0, 10));
  expect(readFileSync(await fetchCilium()).equals(ARCHIVE)).toBe(true);
});

test("an answer that is cut off is fetched again from zero", async () => {
  nexus.setFaults([{ kind: "truncate", path: "tgz", count: 1 }]);
  expect(readFileSync(await fetchCilium()).equals(ARCHIVE)).toBe(true);
  expect(readdirSync(".gpuplane/charts").filter((name) => name.endsWith(".part"))).toEqual([]);
});

test("an answer that is always cut off stops with both digests", async () => {
  nexus.setFaults([{ kind: "truncate", path: "tgz" }]);
  const half = ARCHIVE.subarray(0, Math.floor(ARCHIVE.length / 2));
  await expect(fetchCilium()).rejects.toThrow(new RegExp(`cut off.*${sha256(half)}.*${sha256(ARCHIVE)}`));
});

test("a wrong file stops with both digests, and nothing is kept", async () => {
  nexus.catalog.files[`${BUNDLE}/charts/cilium-1.20.1.tgz`] = { text: "wrong" };
  await expect(fetchCilium()).rejects.toThrow(new RegExp(`${sha256("wrong")}.*${sha256(ARCHIVE)}`));
  expect(existsSync(PATH)).toBe(false);
});

test.each(["tgz", "SHA256SUMS"])("a web page in place of %s is called one, and nothing is kept", async (path) => {
  nexus.setFaults([{ kind: "web-page", path }]);
  await expect(fetchCilium()).rejects.toThrow(/a web page \(text\/html\)/);
  expect(existsSync(PATH)).toBe(false);
});

test("a version that the bundle lacks names its key", async () => {
  const site = { ...nexus.site, versions: { ...nexus.site.versions, cilium: "1.20.99" } };
  await expect(fetchCilium(site)).rejects.toThrow("versions.cilium (1.20.99)");
});

test("with the mirror down, a copy serves only if it is intact and came from that mirror", async () => {
  await fetchCilium();
  nexus.setFaults([{ kind: "down" }]);
  expect(await fetchCilium()).toBe(PATH);
  const another = { ...nexus.site, mirror: { ...nexus.site.mirror, bundleRepository: "another" } };
  await expect(fetchCilium(another)).rejects.toThrow(/The request for .* failed/);
  writeFileSync(PATH, "edited");
  await expect(fetchCilium()).rejects.toThrow(/The request for .* failed/);
});

test("with a lock, a chart is verified against it, and a copy that matches needs no mirror", async () => {
  const site = locked(nexus.site, nexus.bundle);
  nexus.upload({ "charts/cilium-1.20.1.tgz": Buffer.from("other") });
  await expect(fetchCilium(site)).rejects.toThrow(`gpuplane.lab.lock.json says ${sha256(ARCHIVE)}`);
  writeFileSync(PATH, ARCHIVE);
  const before = nexus.requests.length;
  expect([await fetchCilium(site), nexus.requests.length]).toEqual([PATH, before]);
});

test("an add-on's chart is fetched with the others", async () => {
  const { apps } = siteWith({ addons: [{ name: "extra", version: "1.0.0" }] });
  nexus.upload({ "charts/extra-1.0.0.tgz": Buffer.from("an add-on") });
  await cacheCharts({ ...nexus.site, apps });
  expect(readFileSync(cachedChartPath(nexus.site, { name: "extra", version: "1.0.0" }), "utf8")).toBe("an add-on");
});

test("a single layer's chart is fetched alone", async () => {
  await cacheCharts(nexus.site, { only: "cilium" });
  expect(readdirSync(".gpuplane/charts").filter((name) => name.endsWith(".tgz"))).toEqual(["cilium-1.20.1.tgz"]);
});

test("the charts count as cached, without a request, only while every copy is intact", async () => {
  expect(await chartsAreCached(nexus.site)).toBe(false);
  await cacheCharts(nexus.site);
  const before = nexus.requests.length;
  expect(await chartsAreCached(nexus.site)).toBe(true);
  writeFileSync(PATH, "edited");
  expect([await chartsAreCached(nexus.site), nexus.requests.length]).toEqual([false, before]);
});
