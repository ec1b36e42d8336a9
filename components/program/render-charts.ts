// Has the Kubernetes provider's own Helm render each chart that this run installs or upgrades.
import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import type { Site } from "../../config/site";
import { refusal } from "../../hosts/checks/cluster/catalog";
import type { Upgrade } from "../../hosts/plan/effects";
import { releaseId, type Rendering } from "../../hosts/plan/effects/releases";
import { isAltered } from "../../hosts/plan/layers";
import { clusterOf } from "../../hosts/plan/members";
import type { ReleaseName } from "../../hosts/steps/layers";
import type { Facts } from "../../hosts/survey/facts";
import type { ChartInputs } from "../../hosts/survey/state";
import type { Finding } from "../../lib/finding";
import type { KubernetesObject } from "../../manifests/object";
import { LAYERS_API_VERSIONS, type Render } from "../../mirror/inventory/charts/rendered";
import { chartDigest } from "../layers/base/layer";
import { siteCharts } from "./site-charts";

const crd = z.object({
  kind: z.literal("CustomResourceDefinition"),
  spec: z.object({
    group: z.string(),
    names: z.object({ kind: z.string() }),
    versions: z.array(z.object({ name: z.string() })),
  }),
});

function apiVersionsIn({ objects }: Rendering): string[] {
  return objects
    .flatMap((object) => crd.safeParse(object).data?.spec ?? [])
    .flatMap(({ group, names, versions }) =>
      versions.flatMap(({ name }) => [`${group}/${name}`, `${group}/${name}/${names.kind}`]),
    );
}

/** It reaches no cluster, so it serves before there is one, and before any step has run. */
export function chartRenderer(): { provider: () => k8s.Provider; render: Render } {
  // Made at its first use, so that most refused runs leave the state as it is.
  let made: k8s.Provider | undefined;
  const provider = (): k8s.Provider => (made ??= new k8s.Provider("chart-renderer", { kubeconfig: "{}" }));
  const render: Render = async ({ release: { name, namespace }, path, values, kubernetes, apiVersions }) => {
    const options = { release_name: name, namespace, path: dirname(path), chart: basename(path), values };
    const jsonOpts = JSON.stringify({ ...options, kube_version: kubernetes, api_versions: apiVersions });
    const answer = (await pulumi.runtime.invoke(
      "kubernetes:helm:template",
      { jsonOpts },
      { provider: provider() },
    )) as {
      result?: unknown[];
    };
    return answer.result ?? [];
  };
  return { provider, render };
}

/** The state's secrets cannot be read here. The release's description has the digest of its values without them. */
function lastInputs(facts: Facts, release: ReleaseName, wanted: ChartInputs): ChartInputs | undefined {
  const last = isAltered(facts, release) ? undefined : facts.stack?.charts?.[releaseId(release)];
  if (!last || !JSON.stringify(last.values).includes(pulumi.runtime.specialSigKey)) return last;
  return facts.stack?.descriptions?.[releaseId(release)]?.includes(chartDigest(wanted)) ? wanted : undefined;
}

export async function renderCharts(
  site: Site,
  facts: Facts,
  renderObjects: Render,
): Promise<{ upgrades: Upgrade[]; findings: Finding[] }> {
  const apiVersions = [...(clusterOf(facts)?.apiVersions ?? []), ...LAYERS_API_VERSIONS];
  const render = async (release: ReleaseName, { path, values }: ChartInputs): Promise<Rendering> => {
    const objects = await renderObjects({ release, path, values, kubernetes: site.versions.kubernetes, apiVersions });
    return { values, objects: objects as KubernetesObject[] };
  };

  const [upgrades, findings]: [Upgrade[], Finding[]] = [[], []];
  // In turn, since a chart may ask for the CRDs of one before it.
  for (const { release, ...wanted } of facts.hosts.length > 0 ? siteCharts(site) : []) {
    const last = lastInputs(facts, release, wanted);
    if (isDeepStrictEqual(last, wanted)) continue;
    const to = await render(release, wanted).catch((error: Error) => {
      findings.push(
        refusal("chart-values", [], {
          found: `the chart of ${release.name} refuses its values: ${error.message.replace(/^[^]*failed to create chart from template: /, "").trim()}`,
          why: "Helm would fail on it in the middle of the run.",
          remedy: "Correct the values. If the chart only looks up an object that the cluster has, waive this check.",
        }),
      );
      return undefined;
    });
    const from = last && to && existsSync(last.path) ? await render(release, last).catch(() => undefined) : undefined;
    const live = facts.setup?.releases.find((each) => releaseId(each) === releaseId(release));
    if (to) apiVersions.push(...apiVersionsIn(to));
    upgrades.push({ release, from: live ?? from, to });
  }
  return { upgrades, findings };
}
