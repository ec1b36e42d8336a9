import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { requireNoSecretSettings } from "../../../components/program/only-source";
import { describeEdit, editsBetween } from "../../../config/changes/edits";
import { extractSecrets, revealed } from "../../../config/secure-values";
import { manifestValues } from "../../../manifests/apps/plain";
import { inventory } from "../../../mirror/inventory";
import { addonReleases } from "../../../mirror/inventory/app-releases";
import { imagesIn, renderedImages } from "../../../mirror/inventory/charts/rendered";
import { siteWith } from "../../support/sites";
import { only } from "../cluster-checks/check";
import { problemsWith } from "../config/problems";
import { ADDON } from "./sites";

const SECURE = { secure: "v1:a" };
const secret = (stringData = {}) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, stringData });
const addon = (more) => ({ addons: [{ ...ADDON, ...more }] });
const podWith = (image) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "a" },
  spec: { containers: [{ image }] },
});

test.each([
  [addon({ version: null }), /version: missing/],
  [addon({ version: null, values: { a: 1 }, manifests: [secret()] }), /version: missing/],
  [addon({ manifests: [{ apiVersion: "v1", kind: "Secret" }] }), /manifests\[0\]\.metadata\.name: missing/],
  [addon({ manifests: "kind: Secret" }), /write a list/],
  [addon({ manifests: [secret(), secret()] }), /the Secret a is listed twice/],
  [addon({ version: SECURE }), /version: an encrypted value here would be decrypted/],
  [addon({ manifests: [{ ...secret(), metadata: { name: "a", namespace: SECURE } }] }), /an encrypted value here/],
  [
    {
      addons: [
        { ...ADDON, manifests: [secret()] },
        { ...ADDON, name: "monitor-manifests" },
      ],
    },
    /another add-on is called/,
  ],
])("%j is refused", (stack, message) => {
  expect(problemsWith(stack)).toEqual(only(message));
});

describe("secrets", () => {
  const written = addon({ values: { list: ["open", SECURE] }, manifests: [secret({ a: { secure: "v1:b" } })] });
  const decrypted = addon({ values: { list: ["open", "s3cret"] }, manifests: [secret({ a: "s3cret too" })] });

  test("are in no Site, and reach the releases only when they are revealed", () => {
    const { settings, secrets } = extractSecrets(written, decrypted);
    const site = siteWith(settings);
    expect(JSON.stringify([site, addonReleases(site.apps.addons[0]!)])).not.toContain("s3cret");
    const [chart, manifests] = addonReleases(site.apps.addons[0]!, (value) => revealed(value, secrets));
    expect(chart!.values).toEqual({ list: ["open", "s3cret"] });
    expect(JSON.parse(manifests!.values.objects["Secret a"])).toEqual(secret({ a: "s3cret too" }));
  });

  test("are refused where they did not come from the stack file", () => {
    const loading = (given) => () =>
      requireNoSecretSettings(["gpuplane:addons"], written, extractSecrets(written, given).settings);
    expect(loading(decrypted)).not.toThrow();
    expect(loading({ addons: [{ ...decrypted.addons[0], values: { list: ["from elsewhere", "s3cret"] } }] })).toThrow(
      "a secret in gpuplane:addons",
    );
  });

  test("show in no edit, even where they are written in the clear", () => {
    const [from, to] = ["one", "two"].map(
      (text) => siteWith(addon({ values: { a: { secure: text } }, manifests: [secret({ a: text })] })).settings,
    );
    expect(editsBetween(from, to).map(describeEdit)).toEqual(
      only(/\(hidden\) -> \(hidden\)$/, /\(hidden\) -> \(hidden\)$/),
    );
  });
});

test.each(["<no value>", "{{ .Values }}", "a\n---\nb", "\u2028\u0085\ufeff", "😀"])(
  "%j in a manifest stays text",
  (a) => {
    const text = manifestValues([secret({ a })]).objects["Secret a"];
    expect(text).not.toMatch(/<no value>|\n---|[\u2028\u0085\ufeff]/);
    expect(parse(text)).toEqual(secret({ a }));
  },
);

test("images are found in containers and in an operator's kinds, and not in data", () => {
  const others = [
    { kind: "Prometheus", spec: { image: "quay.io/prometheus/prometheus:v3.5.0", thanos: { image: "thanos" } } },
    { kind: "ConfigMap", data: { image: "logo:small" } },
  ];
  expect(imagesIn([podWith("redis"), null, ...others])).toEqual(["quay.io/prometheus/prometheus:v3.5.0", "redis"]);
});

describe("a chart's images", () => {
  const cacheFolder = mkdtempSync(join(tmpdir(), "gpuplane-rendered-"));
  afterAll(() => rmSync(cacheFolder, { recursive: true }));
  const listed = async (more, render) => {
    const site = siteWith(addon(more));
    const addons = await renderedImages(site, async () => Buffer.from("a chart"), { render, cacheFolder });
    const { images, unresolved } = inventory(site, ["amd64"], { charts: { addons } });
    return [
      ...images.filter(({ source }) => source === "apps").map(({ reference }) => reference),
      ...unresolved.filter(({ name }) => name.includes("add-on")).map(({ reason }) => reason),
    ];
  };

  test("follow its values, and are rendered once for each", async () => {
    const render = jest.fn(async ({ values }) => [podWith(values.image)]);
    for (const tag of ["7", "8", "8"])
      expect(await listed({ values: { image: `redis:${tag}` } }, render)).toEqual([`docker.io/library/redis:${tag}`]);
    expect(render).toHaveBeenCalledTimes(2);
  });

  test("are unresolved where it does not render, unless the add-on lists them", async () => {
    const render = () => Promise.reject(new Error("helm is not on PATH"));
    expect(await listed({}, render)).toEqual(only(/not rendered \(helm is not on PATH\)/));
    expect(await listed({ images: ["redis:8"] }, render)).toEqual(["docker.io/library/redis:8"]);
  });
});
