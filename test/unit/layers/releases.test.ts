import { gzipSync } from "node:zlib";
import { withNeeds } from "../../../hosts/steps/step";
import { parseLayerFacts } from "../../../hosts/survey/cluster";
import { Report } from "../../../hosts/survey/report";
import { FakeHost } from "../../support/bash";
import { built, given, inCluster, inStack, NOW, planOf } from "../../support/facts";
import { labSite } from "../../support/sites";

const RELEASE = "cert-manager/cert-manager";

test.each([
  ["is the stack's", "gpuplane abc 7", "gpuplane abc 7", "7"],
  ["is from before a backup", "gpuplane abc 7", "gpuplane def 7", NOW],
  ["was rolled back", "gpuplane abc 0", "Rollback to 1", NOW],
  ["cannot be seen", "gpuplane abc 7", undefined, "7"],
  ["is from 0.1.0", "", "Install complete", "0"],
])("a release that %s", (_, ours, live, revision) => {
  const events = [inStack({ descriptions: { [RELEASE]: ours } }), inCluster({ descriptions: { [RELEASE]: live } })];
  const { layers } = planOf(labSite(), given(built(labSite()), ...events));
  expect(layers.releaseRevisions).toMatchObject({ "cert-manager": revision, cilium: "0" });
  expect(layers.drift).toHaveLength(revision === NOW ? 1 : 0);
});

test("the survey reads a release's own description, not its chart's, and no value", async () => {
  const chart = { metadata: { version: "v1.2.3", description: "A chart" } };
  const record = { name: "a", info: { description: "gpuplane abc 0" }, chart, config: { description: "secret" } };
  const stored = btoa(gzipSync(JSON.stringify(record)).toString("base64"));
  const body = `kube() { echo 'team a ${stored}'; }; survey_chart_versions`;
  const output = await new FakeHost().run(body, { sources: withNeeds("survey/cluster") });
  expect(output).not.toContain("secret");
  expect(parseLayerFacts(new Report(output))).toMatchObject({
    chartVersions: { "team/a": "v1.2.3" },
    descriptions: { "team/a": "gpuplane abc 0" },
  });
});
