import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { create } from "tar";
import { chartCrds } from "../../../components/layers/base/chart-crds";

const base = mkdtempSync(join(tmpdir(), "chart-crds-"));
afterAll(() => rmSync(base, { recursive: true }));

function pack(files: Record<string, string | Buffer>) {
  const cwd = mkdtempSync(join(base, "chart-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, "chart", path)), { recursive: true });
    writeFileSync(join(cwd, "chart", path), content);
  }
  create({ cwd, file: `${cwd}.tgz`, gzip: true, sync: true }, ["chart"]);
  return `${cwd}.tgz`;
}

const crd = (name: string) => `kind: CustomResourceDefinition\nmetadata: { name: ${name} }\n`;

const chart = pack({
  "Chart.yaml": `name: top
dependencies:
  - { name: discovery, condition: "nfd.enabled,other.enabled" }
  - { name: packed, alias: extra, condition: extra.enabled }
  - { name: tagged, tags: [more] }`,
  "values.yaml": "nfd: { enabled: true }\ntags: { more: false }",
  "crds/two.yaml": `# A licence\n---\n${crd("one")}---\n${crd("two")}---\nkind: ConfigMap\n`,
  "crds/README.md": crd("readme"),
  "templates/crds/templated.yaml": crd("templated"),
  "charts/discovery/Chart.yaml": "name: discovery",
  "charts/discovery/crds/nfd.yaml": crd("nfd"),
  "charts/tagged/Chart.yaml": "name: tagged",
  "charts/tagged/crds/tagged.yaml": crd("tagged"),
  "charts/packed-1.0.0.tgz": readFileSync(
    pack({ "Chart.yaml": "name: packed", "values.yaml": "enabled: false", "crds/deep/packed.yml": crd("packed") }),
  ),
});

test.each([
  [{}, ["one", "two", "nfd"]],
  [{ nfd: { enabled: false } }, ["one", "two"]],
  [{ extra: { enabled: true }, tags: { more: true } }, ["nfd", "one", "packed", "tagged", "two"]],
])("with the values %j a chart brings %j", (values, names) => {
  const found = chartCrds(chart, values).map(({ text }) => /name: (\w+)/.exec(text)![1]);
  expect(found.sort()).toEqual(names.toSorted());
});

test("an archive that is no chart is named, and one that is not there yet has no CRDs", () => {
  writeFileSync(join(base, "page.tgz"), "<html>".repeat(500));
  expect(() => chartCrds(join(base, "page.tgz"), {})).toThrow(/page.tgz cannot be read as a Helm chart/);
  expect(chartCrds(join(base, "absent.tgz"), {})).toEqual([]);
});
