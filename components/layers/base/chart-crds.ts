import { existsSync, readFileSync } from "node:fs";
import { z } from "zod";
import type { ChartCrd } from "../../../hosts/steps/layers";
import { isMapping, mergeOverrides, valueAt } from "../../../lib/merge";
import { type ChartFiles, mappingIn, subcharts, unpackChart } from "../../../mirror/chart-archive";

type Values = Readonly<Record<string, unknown>>;

const dependency = z.object({
  name: z.string(),
  alias: z.string().optional(),
  condition: z.string().optional(),
  tags: z.array(z.string()).nullish(),
});
const metadata = z.object({ name: z.string().optional(), dependencies: z.array(dependency).nullish() });

/** As Helm decides it: the first condition that is set, or else the tags. */
function isEnabled({ condition = "", tags }: z.infer<typeof dependency>, values: Values, allTags: unknown): boolean {
  const flags = (list: unknown[]): boolean[] => list.filter((value) => typeof value === "boolean");
  const [decided] = flags(condition.split(",").map((path) => valueAt(values, path.trim().split("."))));
  const tagged = flags((tags ?? []).map((tag) => valueAt(allTags, [tag])));
  return decided ?? (tagged.length === 0 || tagged.includes(true));
}

function ownCrds(files: ChartFiles, chart: string): ChartCrd[] {
  return [...files]
    .filter(([path]) => /^crds\/.*\.(ya?ml|json)$/.test(path))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([path, content]) =>
      content
        .toString()
        .split(/^---.*\r?$/m)
        .filter((text) => /^(?:kind|[{\s].*"kind"):\s*["']?CustomResourceDefinition\b/m.test(text))
        .map((text) => ({ file: `${chart}/${path}`, text })),
    );
}

function crdsOf(files: ChartFiles, given: Values, topTags?: unknown): ChartCrd[] {
  const { name = "chart", dependencies } = metadata.parse({
    ...mappingIn(files, "requirements.yaml"),
    ...mappingIn(files, "Chart.yaml"),
  });
  const children = subcharts(files);
  if (children.length === 0) return ownCrds(files, name);
  const values = mergeOverrides(mappingIn(files, "values.yaml"), given);
  const tags = topTags ?? values.tags;
  const inherited = children.flatMap((child) => {
    const childName = String(mappingIn(child, "Chart.yaml").name);
    const listed = (dependencies ?? []).filter((each) => each.name === childName);
    return (listed.length > 0 ? listed : [dependency.parse({ name: childName })]).flatMap((use) => {
      const key = use.alias ?? use.name;
      const own = mergeOverrides(mappingIn(child, "values.yaml"), isMapping(values[key]) ? values[key] : {});
      return isEnabled(use, { ...values, [key]: own }, tags) ? crdsOf(child, own, tags) : [];
    });
  });
  return [...ownCrds(files, name), ...inherited];
}

/** The CRDs that `helm install` would take from the chart and its enabled subcharts. A preview may lack the archive. */
export function chartCrds(path: string, values: Values): ChartCrd[] {
  if (!existsSync(path)) return [];
  try {
    return crdsOf(unpackChart(readFileSync(path)), values);
  } catch (error) {
    throw new Error(`${path} cannot be read as a Helm chart: ${(error as Error).message}`, { cause: error });
  }
}
