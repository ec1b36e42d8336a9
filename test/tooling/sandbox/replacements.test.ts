import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { addReplacementImages, replacementCharts } from "../../../sandbox/mirror/replacements";
import { writeInto } from "../../../sandbox/stand-ins/cluster/packaging/files";
import { addImage, digestOf, emptyCatalog } from "../../../sandbox/stand-ins/nexus/catalog";

let folder: string;
beforeEach(() => {
  folder = process.env.SANDBOX_CHARTS = process.env.SANDBOX_IMAGES = mkdtempSync(join(tmpdir(), "replacements-"));
});
afterEach(() => {
  rmSync(folder, { recursive: true, force: true });
  delete process.env.SANDBOX_CHARTS;
  delete process.env.SANDBOX_IMAGES;
});

function blob(content: object) {
  const text = JSON.stringify(content);
  writeInto(folder, `blobs/${digestOf(text).replace(":", "/")}`, text);
  return { mediaType: "test", digest: digestOf(text) };
}

const nameIt = (descriptor: object, name: string) =>
  writeInto(
    folder,
    "index.json",
    JSON.stringify({ manifests: [{ ...descriptor, annotations: { "org.opencontainers.image.ref.name": name } }] }),
  );

test("a chart is served under its file's name", () => {
  const file = writeInto(folder, "hami-2.10.0.tgz", "");
  writeInto(folder, "README", "");
  expect(replacementCharts()).toEqual({ "charts/hami-2.10.0.tgz": file });
});

test("an image takes the stand-in's tag, and is served by its digests too", () => {
  const [config, layer] = [blob({ os: "linux" }), blob({ a: "layer" })];
  const image = blob({ config, layers: [layer] });
  const index = blob({ manifests: [image, { digest: digestOf("a platform that was not copied") }] });
  nameIt(index, "quay.io/jetstack/webhook:v1");
  const catalog = emptyCatalog();
  addImage(catalog, { references: ["quay.io/jetstack/webhook:v1"], architectures: ["amd64"] });

  expect(addReplacementImages(catalog)).toEqual(["quay.io/jetstack/webhook:v1"]);
  const { manifests, blobs } = catalog.images["quay/jetstack/webhook"];
  expect(digestOf(manifests.v1.text)).toBe(index.digest);
  expect(Object.keys(manifests)).toEqual(expect.arrayContaining([index.digest, image.digest]));
  expect(Object.keys(blobs)).toEqual(expect.arrayContaining([config.digest, layer.digest]));
});

test("a folder that would replace nothing is refused", () => {
  expect(replacementCharts).toThrow("holds no NAME-VERSION.tgz");
  expect(() => addReplacementImages(emptyCatalog())).toThrow("no OCI layout");
  nameIt(blob({}), "latest");
  expect(() => addReplacementImages(emptyCatalog())).toThrow('"latest" is not REGISTRY/NAME:TAG');
  rmSync(folder, { recursive: true });
  expect(replacementCharts).toThrow(/SANDBOX_CHARTS names .* which does not exist/);
});
