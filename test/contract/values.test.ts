import { satisfies } from "semver";
import { chartValues, ciliumValues } from "../../charts-values";
import { CHART_KEYS, type ChartKey, LAYERS } from "../../config/layers";
import { formatPath } from "../../config/problems";
import { REGISTRIES } from "../../config/site";
import { PAUSE_TAGS } from "../../config/versions";
import { descend, isMapping, mergeOverrides, valueAt } from "../../lib/merge";
import { labSite } from "../support/sites";
import { describeUpstream, SITES, upstreamFile, violations } from "./upstream";

/** Keys that a chart's templates read although its values.yaml does not list them. */
const UNLISTED: Partial<Record<ChartKey, object>> = {
  cilium: { l2announcements: { leaseDuration: "", leaseRenewDeadline: "", leaseRetryPeriod: "" } },
  hami: { scheduler: { nodeSelector: {} } },
  certManager: { podAnnotations: {} },
};

/** Mappings whose keys are the user's own. An empty mapping in values.yaml is taken as one too. */
const OPEN = /(nodeSelector|Annotations)$/i;

function defaults(chart: ChartKey) {
  const own = upstreamFile(`${LAYERS[chart].name}/chart/values.yaml`);
  const nfd = "node-feature-discovery";
  const subchart = nfd in own ? { [nfd]: { ...upstreamFile(`gpu-operator/chart/${nfd}/values.yaml`) } } : {};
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
  const schema = upstreamFile(`${LAYERS[chart].name}/chart/values.schema.json`);
  return violations(schema, mergeOverrides(defaults(chart)[0], values));
}

describeUpstream("Helm values against the real charts", () => {
  describe.each(SITES)("for %s", (_, site) => {
    const all = chartValues(site);

    test.each(Object.keys(all) as ChartKey[])("%s knows every key", (chart) => {
      expect(unknownKeys(chart, all[chart])).toEqual([]);
    });

    test.each(["cilium", "certManager"] as const)("%s's schema accepts them", (chart) => {
      expect(schemaViolations(chart, all[chart]!)).toEqual([]);
    });

    test.each(Object.keys(all) as ChartKey[])("%s names only mirrored registries", (chart) => {
      const hosts = [...descend(mergeOverrides(defaults(chart)[0], all[chart]!))]
        .filter(([path, value]) => /(registry|repository)$/i.test(String(path.at(-1))) && typeof value === "string")
        .map(([, value]) => (value as string).split("/")[0]!)
        .filter((host) => host.includes("."));
      expect(hosts).not.toEqual([]);
      expect(REGISTRIES).toEqual(expect.arrayContaining(hosts));
    });
  });

  test.each(CHART_KEYS.map((chart) => LAYERS[chart].name))("%s runs on every Kubernetes that we support", (name) => {
    const { kubeVersion } = upstreamFile(`${name}/chart/Chart.yaml`);
    expect(Object.keys(PAUSE_TAGS).filter((minor) => !satisfies(`${minor}.0`, kubeVersion))).toEqual([]);
  });

  test("a key that a chart does not have fails", () => {
    const values = mergeOverrides(ciliumValues(labSite()), { externalIPs: { enabled: true }, hubble: { relai: {} } });
    expect(unknownKeys("cilium", values).sort()).toEqual(["externalIPs", "hubble.relai"]);
    expect(unknownKeys("gpuOperator", { "node-feature-discovery": { gc: { toleration: [] } } })).toHaveLength(1);
    expect(schemaViolations("certManager", { crd: {} })).toEqual([expect.stringContaining("crd")]);
  });

  test("a value of the wrong type fails", () => {
    expect(schemaViolations("cilium", { operator: { replicas: "two" } })).toEqual([
      expect.stringContaining("/operator/replicas"),
    ]);
  });
});
