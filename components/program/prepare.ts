import { randomBytes } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { chartValues } from "../../charts-values";
import type { Secrets } from "../../config/secrets";
import type { Site, SiteNode } from "../../config/site";
import { applyWaivers, formatFindings, isRefusal } from "../../hosts/checks";
import { checkApps } from "../../hosts/checks/cluster/apps";
import { checkSuppliedCa } from "../../hosts/checks/cluster/supplied-ca";
import { inspect, type Inspection, recall } from "../../hosts/inspect";
import { workingKubeconfig } from "../../hosts/kubeconfig";
import { fetchCharts, imagesToStage } from "../../hosts/mirror";
import { makePlan } from "../../hosts/plan";
import { clusterOf, hostOf } from "../../hosts/plan/members";
import { Remote } from "../../hosts/recovery/remote";
import { offlineAccess, rememberHostKeys } from "../../hosts/ssh/access";
import { scriptUploader } from "../../hosts/upload-scripts";
import { oncePer } from "../../lib/collections";
import type { Finding } from "../../lib/finding";
import { corefile } from "../../manifests/coredns";
import { coreDnsSettings } from "../../manifests/settings";
import type { GpuClusterArgs } from "../gpu-cluster";
import { errorHook } from "./error-hook";
import { rethrowForUser } from "./user-error";

async function look(site: Site, secrets: Secrets): Promise<Inspection> {
  const stackName = `${pulumi.getOrganization()}/${pulumi.getProject()}/${pulumi.getStack()}`;
  if (process.env.GPUPLANE_OFFLINE !== "1") return inspect(site, secrets, stackName);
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

/** A preview can do without a host. `up` cannot. */
function inPreview(finding: Finding): Finding {
  if (finding.id !== "ssh-unreachable") return finding;
  return { ...finding, severity: "warn", why: "Its drift cannot be shown, and `pulumi up` will refuse." };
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

/** Surveys, checks and plans. Every refusal is thrown from here, before any resource is declared. */
export async function prepare(site: Site, secrets: Secrets): Promise<GpuClusterArgs> {
  const preview = pulumi.runtime.isDryRun();
  const { facts, findings: found } = await look(site, secrets);
  const findings = preview ? found.map(inPreview) : found;
  const [refusals, warnings] = [findings.filter(isRefusal), findings.filter((finding) => !isRefusal(finding))];
  if (warnings.length > 0) await pulumi.log.warn(formatFindings(warnings));
  if (refusals.length > 0) throw new Error(`Nothing was changed.\n${formatFindings(refusals)}`);

  await fetchCharts(site, secrets, facts);
  if (!preview)
    rememberHostKeys(
      site,
      facts.hosts.map((host) => host.access),
    );

  const dns = coreDnsSettings(site);
  const plan = makePlan(site, facts, {
    corefile: dns && corefile(dns),
    ciliumValues: chartValues(site).cilium,
    stagedImages: await imagesToStage(site, facts),
    nonce: randomBytes(6).toString("hex"),
  });
  if (plan.notices.length > 0) await pulumi.log.warn(["Found, and planned:", ...plan.notices].join("\n  "));
  const deliver = scriptUploader(site, secrets, preview ? [] : facts.hosts);
  return {
    site,
    plan,
    secrets,
    previewKubeconfig:
      preview && clusterOf(facts) ? await kubeconfigForPreview(site, plan.adminNode, secrets) : undefined,
    accessTo: (node) => hostOf(facts, node.name)?.access ?? offlineAccess(site, node),
    onError: preview ? undefined : errorHook(new Remote(site, secrets, () => undefined), plan.adminNode),
    uploadScripts: (host, attachments) => orStop(deliver(host, attachments)),
  };
}
