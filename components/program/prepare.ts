import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { Secrets } from "../../config/secrets";
import type { Site, SiteNode } from "../../config/site";
import { applyWaivers, formatFindings } from "../../hosts/checks";
import { checkApps } from "../../hosts/checks/cluster/apps";
import { checkDisruption } from "../../hosts/checks/cluster/disruption";
import { checkSuppliedCa } from "../../hosts/checks/cluster/supplied-ca";
import { verdictOf } from "../../hosts/checks/format";
import { inspect, type Inspection, recall } from "../../hosts/inspect";
import { workingKubeconfig } from "../../hosts/kubeconfig";
import { fetchCharts, imagesToStage } from "../../hosts/mirror";
import { makePlan } from "../../hosts/plan";
import { effectsOf } from "../../hosts/plan/effects";
import { clusterOf, hostOf } from "../../hosts/plan/members";
import { summary } from "../../hosts/plan/summary";
import { Remote } from "../../hosts/recovery/remote";
import { offlineAccess, rememberHostKeys } from "../../hosts/ssh/access";
import { scriptUploader } from "../../hosts/upload-scripts";
import { groupBy, oncePer } from "../../lib/collections";
import type { Finding } from "../../lib/finding";
import type { Render } from "../../mirror/inventory/charts/rendered";
import type { GpuClusterArgs } from "../gpu-cluster";
import { errorHook } from "./error-hook";
import { chartRenderer, renderCharts } from "./render-charts";
import { rethrowForUser } from "./user-error";

async function look(site: Site, secrets: Secrets, render: Render): Promise<Inspection> {
  const stackName = `${pulumi.getOrganization()}/${pulumi.getProject()}/${pulumi.getStack()}`;
  if (process.env.GPUPLANE_OFFLINE !== "1") return inspect(site, secrets, stackName, render);
  if (!pulumi.runtime.isDryRun())
    throw new Error("GPUPLANE_OFFLINE=1 is for `pulumi preview` only. Unset it to run `pulumi up`.");
  await pulumi.log.warn(
    "GPUPLANE_OFFLINE=1: no host and no mirror was asked, so this shows edits to the stack file but no drift.",
  );
  // The state says which occasional steps the stack has; without it they would show as deletions.
  const { stack } = await recall(stackName);
  return {
    facts: { hosts: [], stack },
    findings: applyWaivers(site, [...checkSuppliedCa(secrets, Date.now()), ...checkApps(site, { hosts: [] })]),
  };
}

/** Ahead of a cluster, a preview can do without a host. Later, an empty one must mean that all is as it should be. */
function inFirstPreview(finding: Finding): Finding {
  if (finding.id !== "ssh-unreachable") return finding;
  return { ...finding, severity: "warn", why: "It cannot be checked, and `pulumi up` will refuse." };
}

async function judge(findings: readonly Finding[]): Promise<void> {
  const judged = groupBy(findings, verdictOf);
  const [refusals, warnings, waived] = [judged.get("refused"), judged.get("warning"), judged.get("waived")];
  if (waived) await pulumi.log.info(formatFindings(waived));
  // Pulumi puts the word in front itself.
  if (warnings) await pulumi.log.warn(formatFindings(warnings).replace(/^warning /, ""));
  if (refusals) throw new Error(`Nothing was changed.\n${formatFindings(refusals)}`);
}

/** A failure ends the program with one message. Passed on to the steps that wait, it would be printed for each. */
const orStop = oncePer(
  (delivery: Promise<void>) => new Promise<void>((resolve) => void delivery.then(resolve, rethrowForUser)),
);

async function kubeconfigForPreview(site: Site, adminNode: SiteNode, secrets: Secrets): Promise<string | undefined> {
  const kubeconfig = await workingKubeconfig(site, adminNode, secrets);
  if (!kubeconfig)
    await pulumi.log.warn(
      `${adminNode.name} gave no kubeconfig that works at the VIP, so this preview may show a replacement as an update.`,
    );
  return kubeconfig;
}

/** Surveys, checks and plans. Every refusal is thrown from here, before anything that changes a host or the cluster is declared. */
export async function prepare(site: Site, secrets: Secrets): Promise<GpuClusterArgs> {
  const preview = pulumi.runtime.isDryRun();
  const { provider, render } = chartRenderer();
  const { facts, findings: found } = await look(site, secrets, render);
  await judge(preview && !facts.stack?.hadCluster ? found.map(inFirstPreview) : found);
  await fetchCharts(site, secrets, facts);
  const { upgrades, findings } = await renderCharts(site, facts, render);
  const effects = effectsOf(site, facts, upgrades);
  await judge([...applyWaivers(site, findings), ...checkDisruption(site, effects)]);
  if (!preview)
    rememberHostKeys(
      site,
      facts.hosts.map((host) => host.access),
    );

  const plan = makePlan(site, facts, {
    stagedImages: await imagesToStage(site, facts),
    nonce: randomBytes(6).toString("hex"),
  });
  const said = summary(site, facts, plan, effects);
  if (said) await pulumi.log.warn(said);
  const deliver = scriptUploader(site, secrets, preview ? [] : facts.hosts);
  return {
    site,
    plan,
    secrets,
    renderer: provider(),
    previewKubeconfig:
      preview && clusterOf(facts) ? await kubeconfigForPreview(site, plan.adminNode, secrets) : undefined,
    accessTo: (node) => hostOf(facts, node.name)?.access ?? offlineAccess(site, node),
    onError: preview ? undefined : errorHook(new Remote(site, secrets, () => undefined), plan.adminNode),
    uploadScripts: (host, attachments) => orStop(deliver(host, attachments)),
  };
}
