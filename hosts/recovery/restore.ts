import { randomBytes } from "node:crypto";
import type { SiteNode } from "../../config/site";
import { listedNodes, memberNodes } from "../../config/topology";
import { applyWaivers, checkHosts, isRefusal } from "../checks";
import { HOST_STEPS, type HostStepName, hostSteps } from "../steps/host";
import type { Step } from "../steps/step";
import { surveyHost } from "../survey/survey";
import type { Backup } from "./archive";
import { refuseIfAny } from "./refusal";
import { onEach, recoveryStep, type Remote } from "./remote";
import { renewKubelet } from "./renew";
import { planRestore, type RestorePlan, revisionBump } from "./restore-plan";
import { surveyHosts } from "./survey";

const STAGED_SNAPSHOT = "/var/lib/gpuplane/restore/snapshot.db";
const MEMBERSHIP = HOST_STEPS.indexOf("membership");

/** A reinstalled host must pass the checks that a new one does. */
async function checkBareHosts({ site, secrets }: Remote, plan: RestorePlan): Promise<void> {
  const surveyed = await Promise.all(plan.controlPlanes.map(({ node }) => surveyHost(site, node, secrets)));
  const isBare = (name: string): boolean => plan.bare.some((node) => node.name === name);
  const hosts = surveyed.flatMap((each) => ("host" in each ? [each.host] : []));
  const findings = checkHosts(
    site,
    hosts.map(({ node, machine, prepared }) => ({ node, machine, progress: { prepared, joined: !isBare(node.name) } })),
  );
  refuseIfAny([
    ...surveyed.flatMap((each) => ("finding" in each ? [each.finding] : [])),
    ...applyWaivers(site, findings).filter((finding) => isRefusal(finding) && finding.nodes.some(isBare)),
  ]);
}

/** Surveys and decides. It changes nothing. */
export async function prepareRestore(remote: Remote, backup: Backup): Promise<RestorePlan> {
  const plan = planRestore(remote.site, backup, await surveyHosts(remote, listedNodes(remote.site)));
  if (plan.bare.length > 0) await checkBareHosts(remote, plan);
  return plan;
}

/**
 * Each phase ends on all control planes before the next begins, so old and restored members never run together.
 * `spentGrants` are revisions in the stack's state, which the snapshot may be too old to know as used.
 */
export async function restore(
  remote: Remote,
  backup: Backup,
  plan: RestorePlan,
  spentGrants: readonly string[],
): Promise<void> {
  const { site, say } = remote;
  const planes = plan.controlPlanes.map(({ node }) => node);
  const [adminNode] = planes;
  if (!adminNode) throw new Error("The site has no control plane.");
  const nonce = randomBytes(6).toString("hex");
  const bump = revisionBump(backup.revision, new Date());
  const addresses = planes.map(({ address }) => address);
  const act = (node: SiteNode, action: string, parameters?: Step["parameters"]): Promise<string> =>
    remote.run(node, recoveryStep("restore", action, node, parameters));
  const install = async (node: SiteNode, names: readonly HostStepName[]): Promise<void> => {
    const steps = hostSteps(site, node);
    for (const step of names.flatMap((name) => steps[name] ?? [])) await remote.run(node, step, `restored-${nonce}`);
  };

  if (plan.bare.length > 0) say("Preparing the bare control planes");
  await onEach(plan.bare, (node) => install(node, HOST_STEPS.slice(0, MEMBERSHIP)));

  say("Staging the snapshot on every control plane");
  await onEach(planes, async (node) => {
    await remote.upload(node, STAGED_SNAPSHOT, backup.snapshot.size, backup.readSnapshot());
    await act(node, "restore_stage", {
      SNAPSHOT_SHA256: backup.snapshot.sha256,
      PKI_FILES: [...backup.pki].map(([path, content]) => `${content.toString("base64")}:${path}`),
      INITIAL_CLUSTER: planes.map(({ name, address }) => `${name}=https://${address}:2380`).join(","),
      ETCD_TOKEN: `gpuplane-${nonce}`,
      BUMP: bump,
    });
  });

  say("Stopping the control planes");
  await onEach(planes, (node) => act(node, "restore_stop", { CLUSTER_ID: backup.clusterId }));

  say("Starting them on the restored data");
  await onEach(planes, (node) => act(node, "restore_start"));
  await act(adminNode, "restore_disarm");
  await onEach(plan.rebuilt, (node) => install(node, ["membership"]));
  await onEach(planes, (node) =>
    act(node, "restore_check", { ADDRESSES: addresses, MIN_REVISION: backup.revision + bump }),
  );

  say("Bringing the nodes and the cluster's records into line");
  const toRenew = new Set(plan.workersToRenew);
  await onEach(plan.workers, (node) =>
    toRenew.has(node) ? renewKubelet(remote, node, adminNode) : act(node, "restore_worker"),
  );
  const settling = {
    LIVE_NODES: [...planes, ...plan.workers].map(({ name }) => name),
    KEPT_NODES: memberNodes(site).map(({ name }) => name),
    SPENT_GRANTS: spentGrants,
  };
  await remote.run(adminNode, recoveryStep("restored-cluster", "restore_settle", adminNode, settling));
  for (const node of plan.rebuilt) await install(node, HOST_STEPS.slice(MEMBERSHIP + 1));
  await onEach(planes, (node) => act(node, "restore_end"));
}
