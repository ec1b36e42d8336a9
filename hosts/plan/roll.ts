import type { Site, SiteNode } from "../../config/site";
import { controlPlaneStep } from "../steps/control-plane";
import { KUBECONFIG_STEP } from "../steps/host";
import type { Run } from "../steps/run";
import type { Facts, HostFacts } from "../survey/facts";
import { renews } from "./certificates";
import { costOf, owedActions } from "./cost";
import { fresh, occasionalRun, recordedRun } from "./intent";
import { clusterOf, controlPlaneOrder, hostOf, memberControlPlanes } from "./members";
import { upgradesControlPlane, upgradingHosts } from "./versions";

/** What comes before any node is drained or restarted. */
export interface RollPlan {
  /** Absent until a first roll needs it. */
  readonly snapshot?: Run;
  /** The control planes whose own pods restart, in turn. */
  readonly turns: readonly string[];
  readonly notices: readonly string[];
}

export function reissuesCertificates(site: Site, facts: Facts, host: HostFacts): boolean {
  const resumes = owedActions(host, "control-plane").includes("renew-certificates");
  return resumes || upgradesControlPlane(site, host) || renews(site, facts, host);
}

function restartsControlPlane(site: Site, facts: Facts, host: HostFacts): boolean {
  const { restarts } = costOf(host, [controlPlaneStep(site, host.node)]);
  return restarts.length > 0 || reissuesCertificates(site, facts, host);
}

export function controlPlaneRun(site: Site, facts: Facts, node: SiteNode, nonce: string): Run {
  const host = hostOf(facts, node.name);
  const member = host !== undefined && memberControlPlanes(facts).includes(host);
  if (member && renews(site, facts, host)) return fresh("renew", nonce);
  if (member && upgradesControlPlane(site, host)) return fresh("upgrade", nonce);
  return recordedRun(host, controlPlaneStep(site, node), nonce);
}

/** Fetched in the run that renews it, so that the stack never holds credentials older than the host's. */
export function kubeconfigRun(site: Site, facts: Facts, adminNode: HostFacts | undefined, nonce: string): Run {
  const renewed = adminNode?.membership === "member" && reissuesCertificates(site, facts, adminNode);
  return renewed ? fresh("renewed", nonce) : recordedRun(adminNode, KUBECONFIG_STEP, nonce);
}

export function planRoll(site: Site, facts: Facts, nonce: string): RollPlan {
  const due = memberControlPlanes(facts)
    .filter((host) => restartsControlPlane(site, facts, host))
    .map((host) => host.node.name);
  // Without an API there is no service to keep up, and one member may need another's repair for its quorum.
  const turns = clusterOf(facts) ? controlPlaneOrder(site, facts).filter((name) => due.includes(name)) : [];
  const withAddress = (name: string): string =>
    name === clusterOf(facts)?.vipHolder ? `${name} (holds the VIP)` : name;
  const saves = clusterOf(facts) !== undefined && (turns.length > 0 || upgradingHosts(site, facts).length > 0);
  return {
    snapshot: occasionalRun(facts, "etcd-snapshot", saves ? fresh("snapshot", nonce) : undefined),
    turns,
    notices: [
      ...(saves ? ["etcd: a snapshot is taken first"] : []),
      ...(turns.length > 1 ? [`control planes go one at a time: ${turns.map(withAddress).join(", ")}`] : []),
    ],
  };
}
