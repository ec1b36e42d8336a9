import { chartValues } from "../../charts-values";
import { NFS_RELEASE, releaseOf } from "../../config/apps/names";
import { chartsInUse, RELEASES } from "../../config/layers";
import { controlPlaneTolerations } from "../../config/placement";
import type { Site } from "../../config/site";
import type { ReleaseName } from "../../hosts/steps/layers";
import type { ChartInputs } from "../../hosts/survey/state";
import { nfsValues } from "../../manifests/apps/nfs";
import { cachedChartPath } from "../../mirror/charts";
import { addonChart, nfsChart } from "../../mirror/inventory/app-artifacts";

/** The layers', then the NFS driver's, then each add-on's after those that it names. */
export function siteCharts(site: Site): (ChartInputs & { readonly release: ReleaseName })[] {
  const { nfs, addons } = site.apps;
  const values = chartValues(site);
  const withEarlier = (name: string): typeof addons =>
    addons.flatMap((addon) => (addon.name === name ? [...addon.after.flatMap(withEarlier), addon] : []));
  const charts = [
    ...chartsInUse(site).map((key) => [RELEASES[key], key, values[key]] as const),
    ...(nfs ? [[NFS_RELEASE, nfsChart(nfs), nfsValues(nfs, controlPlaneTolerations(site))] as const] : []),
    ...[...new Set(addons.flatMap(({ name }) => withEarlier(name)))].map(
      (addon) => [releaseOf(addon), addonChart(addon), addon.values] as const,
    ),
  ];
  return charts.map(([release, chart, own]) => ({ release, path: cachedChartPath(site, chart), values: own ?? {} }));
}
