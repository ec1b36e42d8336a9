import { satisfies } from "semver";
import { chartValues, ciliumValues } from "../../charts-values";
import { CHART_KEYS, type ChartKey, LAYERS } from "../../config/layers";
import { formatPath } from "../../config/problems";
import { REGISTRIES } from "../../config/site";
import { PAUSE_TAGS } from "../../config/versions";
import { descend, isMapping, mergeOverrides, valueAt } from "../../lib/merge";
import { labSite } from "../support/sites";
import { chartFile, SITES, testWith, violations } from "./upstream";

/** Keys that a chart's templates read although its values.yaml does not list them. */
const UNLISTED: Partial<Record<ChartKey, object>> = {
  cilium: { l2announcements: { leaseDuration: "", leaseRenewDeadline: "", leaseRetryPeriod: "" } },
  hami: { scheduler: { nodeSelector: {} } },
  certManager: { podAnnotations: {} },
};

/** Mappings whose keys are the user's own. An empty mapping in values.yaml is taken as one too. */
const OPEN = /(nodeSelector|Annotations)$/i;

function defaults(chart: ChartKey) {
  const own = chartFile(LAYERS[chart].name, "values.yaml");
  const nfd = "node-feature-discovery";
  const subchart = nfd in own ? { [nfd]: { ...chartFile("gpu-operator", `${nfd}/values.yaml`) } } : {};
  return [own, subchart, UNLISTED[chart] ?? {}];
}

/** Cilium's schema lets unknown keys through, and three charts have none. */
function unknownKeys(chart: ChartKey, values: unknown) {
  const known = (path: readonly (string | number)[]) => defaults(chart).map((each) => valueAt(each, path));
  return [...descend(values)]
    .map(([path]) => path)
    .filter((path) => typeof path.at(-1) === "string" && !OPEN.test(String(path.at(-2))))
    .filter((path) => known(path.slice(0, -1)).some((parent) => isMapping(parent) && Object.keys(parent).length > 0))
    .filter((path) => known(path).every((value) => value === undefined))
    .map(formatPath);
}

function schemaViolations(chart: "cilium" | "certManager", values: Record<string, unknown>) {
  const schema = chartFile(LAYERS[chart].name, "values.schema.json");
  return violations(schema, mergeOverrides(defaults(chart)[0], values));
}

describe("Helm values against the real charts", () => {
  describe.each(SITES)("for %s", (_, site) => {
    const all = chartValues(site);

    test.each(["cilium", "certManager"] as const)("%s's schema accepts them", (chart) => {
      expect(schemaViolations(chart, all[chart]!)).toEqual([]);
    });

    describe.each(Object.keys(all) as ChartKey[])("%s", (chart) => {
      const test = testWith(LAYERS[chart].name);

      test("knows every key", () => expect(unknownKeys(chart, all[chart])).toEqual([]));

      test("names only mirrored registries", () => {
        const hosts = [...descend(mergeOverrides(defaults(chart)[0], all[chart]!))]
          .filter(([path, value]) => /(registry|repository)$/i.test(String(path.at(-1))) && typeof value === "string")
          .map(([, value]) => (value as string).split("/")[0]!)
          .filter((host) => host.includes("."));
        expect(hosts).not.toEqual([]);
        expect(REGISTRIES).toEqual(expect.arrayContaining(hosts));
      });
    });
  });

  for (const { name } of CHART_KEYS.map((chart) => LAYERS[chart])) {
    testWith(name)(`${name} runs on every Kubernetes that we support`, () => {
      const { kubeVersion } = chartFile(name, "Chart.yaml");
      expect(Object.keys(PAUSE_TAGS).filter((minor) => !satisfies(`${minor}.0`, kubeVersion))).toEqual([]);
    });
  }

  testWith("gpu-operator")("a key that a subchart does not have fails", () => {
    expect(unknownKeys("gpuOperator", { "node-feature-discovery": { gc: { toleration: [] } } })).toHaveLength(1);
  });

  test("a key that a chart does not have fails", () => {
    const values = mergeOverrides(ciliumValues(labSite()), { externalIPs: { enabled: true }, hubble: { relai: {} } });
    expect(unknownKeys("cilium", values).sort()).toEqual(["externalIPs", "hubble.relai"]);
    expect(schemaViolations("certManager", { crd: {} })).toEqual([expect.stringContaining("crd")]);
  });

  test("a value of the wrong type fails", () => {
    expect(schemaViolations("cilium", { operator: { replicas: "two" } })).toEqual([
      expect.stringContaining("/operator/replicas"),
    ]);
  });
});
