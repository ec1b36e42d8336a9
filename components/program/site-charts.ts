import { chartValues } from "../../charts-values";
import { chartsInUse, RELEASES } from "../../config/layers";
import type { Site } from "../../config/site";
import type { ReleaseName } from "../../hosts/steps/layers";
import type { ChartInputs } from "../../hosts/survey/state";
import { cachedChartPath } from "../../mirror/charts";
import { appReleases } from "../../mirror/inventory/app-releases";

/** The layers', then the apps'. No value is a secret. */
export function siteCharts(site: Site): (ChartInputs & { readonly release: ReleaseName })[] {
  const ofLayers = chartValues(site);
  const layers = chartsInUse(site).map((chart) => ({ release: RELEASES[chart], chart, values: ofLayers[chart] ?? {} }));
  return [...layers, ...appReleases(site)].map(({ release, chart, values }) => ({
    release,
    path: cachedChartPath(site, chart),
    values,
  }));
}
