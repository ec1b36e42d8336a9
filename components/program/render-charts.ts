// Has the Kubernetes provider's own Helm render each chart that this run installs or upgrades.
import { existsSync } from "node:fs";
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
import { siteCharts } from "./site-charts";

/** No chart brings these, but a layer ahead of the add-ons does. */
const OF_LAYERS = ["gateway.networking.k8s.io/v1", "cilium.io/v2", "k8s.cni.cncf.io/v1"];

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
export function chartRenderer(): k8s.Provider {
  return new k8s.Provider("chart-renderer", { kubeconfig: "{}" });
}

export async function renderCharts(
  site: Site,
  facts: Facts,
  provider: k8s.Provider,
): Promise<{ upgrades: Upgrade[]; findings: Finding[] }> {
  const cluster = clusterOf(facts);
  const apiVersions = [...(cluster?.apiVersions ?? []), ...OF_LAYERS];
  const render = async ({ name, namespace }: ReleaseName, { path, values }: ChartInputs): Promise<Rendering> => {
    const [folder, chart] = [path.replace(/\/[^/]*$/, ""), path.replace(/.*\//, "")];
    const options = { release_name: name, namespace, path: folder, chart, values };
    const jsonOpts = JSON.stringify({ ...options, kube_version: site.versions.kubernetes, api_versions: apiVersions });
    const { result } = (await pulumi.runtime.invoke("kubernetes:helm:template", { jsonOpts }, { provider })) as {
      result?: KubernetesObject[];
    };
    return { values, objects: result ?? [] };
  };

  const [upgrades, findings]: [Upgrade[], Finding[]] = [[], []];
  // In turn, since a chart may ask for the CRDs of one before it.
  for (const { release, ...wanted } of facts.hosts.length > 0 ? siteCharts(site) : []) {
    const last = isAltered(facts, release) ? undefined : facts.stack?.charts?.[releaseId(release)];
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
