import { stringify } from "yaml";
import { chartValues } from "../charts-values";
import type { Site } from "../config/site";
import { hostFiles } from "../hosts/files";
import { layerManifests } from "../manifests";
import { CHART_NAMES, type ChartKey } from "../mirror/layout";

/** Helm and kubectl read YAML 1.1, in which an unquoted `on` is a boolean. */
export function toYaml(value: unknown): string {
  return stringify(value, { version: "1.1", aliasDuplicateObjects: false, sortMapEntries: true, lineWidth: 0 });
}

/** What would be applied, by its path in the output folder. */
export function renderedFiles(site: Site): Map<string, string> {
  return new Map([
    ...site.nodes.flatMap((node) =>
      hostFiles(site, node).map(
        ({ path, content }) => [`hosts/${node.name}/${path.replace(/^\//, "")}`, content] as const,
      ),
    ),
    ...Object.entries(chartValues(site)).map(
      ([chart, values]) => [`values/${CHART_NAMES[chart as ChartKey]}.yaml`, toYaml(values)] as const,
    ),
    ...Object.entries(layerManifests(site)).map(
      ([layer, objects]) => [`manifests/${layer}.yaml`, objects.map(toYaml).join("---\n")] as const,
    ),
  ]);
}
