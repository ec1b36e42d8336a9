import type { Secrets } from "../config/secrets";
import type { Site, SiteNode } from "../config/site";
import type { Finding } from "../lib/finding";
import { pulumiComplaint } from "../lib/processes";
import type { Render } from "../mirror/inventory/charts/rendered";
import { withSetups } from "./adoption/survey";
import { applyWaivers, checkHosts, isRefusal } from "./checks";
import { checkCluster } from "./checks/cluster";
import { adoptionNotAsked, checkObstacles } from "./checks/cluster/adoption";
import { refusal } from "./checks/cluster/catalog";
import { checkOperatorProxy } from "./checks/cluster/proxy";
import { checkArtifacts } from "./mirror";
import { isListedByCluster } from "./plan/departures";
import { isAdopting, isMember } from "./plan/members";
import { surveyAll } from "./survey/all";
import type { Facts } from "./survey/facts";
import { readMemory, type StackMemory } from "./survey/state";

export interface Inspection {
  readonly facts: Facts;
  readonly findings: readonly Finding[];
}

export async function recall(stackName: string | undefined): Promise<{ stack?: StackMemory; findings: Finding[] }> {
  try {
    return { stack: stackName ? await readMemory(stackName) : undefined, findings: [] };
  } catch (error) {
    const finding = refusal("cluster-state", [], {
      found: `\`pulumi stack export\` failed: ${pulumiComplaint((error as Error).message)}`,
      why: "Without the stack's state, wiped hosts cannot be told from new ones.",
      remedy: "Put pulumi on PATH, log in to the stack's backend, and check that the stack exists.",
    });
    return { findings: [finding] };
  }
}

function withWaysOut(facts: Facts, node: SiteNode, finding: Finding): Finding {
  if (finding.id !== "ssh-unreachable" || !isListedByCluster(facts, node)) return finding;
  const ways = "To go on without it, give it `state: offline`; if it is dead for good, `state: lost`.";
  return { ...finding, remedy: `${finding.remedy} ${ways}` };
}

/** Surveys every host and the mirror, and runs every check. It changes nothing. */
export async function inspect(
  site: Site,
  secrets: Secrets,
  stackName: string | undefined,
  render?: Render,
): Promise<Inspection> {
  const [memory, surveyed] = await Promise.all([
    recall(stackName),
    surveyAll(site, [...site.nodes, ...site.leavingNodes.filter((node) => node.state === "absent")], secrets),
  ]);
  const found: Facts = { stack: memory.stack, hosts: surveyed.flatMap((each) => ("host" in each ? [each.host] : [])) };
  if (isAdopting(found) && !site.cluster.adopt) return { facts: found, findings: [adoptionNotAsked(found)] };
  const { facts, findings: unread } = isAdopting(found)
    ? await withSetups(site, found, secrets)
    : { facts: found, findings: [] };
  if (unread.length > 0) return { facts, findings: unread };
  // A host that has left the cluster may be switched off.
  const unreached = surveyed.flatMap((each) =>
    "finding" in each && (each.node.state === "present" || isListedByCluster(facts, each.node))
      ? [withWaysOut(facts, each.node, each.finding)]
      : [],
  );
  const hosts = facts.hosts.map((host) => ({
    node: host.node,
    machine: host.machine,
    progress: { prepared: host.prepared, joined: isMember(facts, host) || host.membership === "unfinished" },
  }));
  const ofHosts = checkHosts(site, hosts);
  if (isAdopting(facts)) {
    const rivals = applyWaivers(site, ofHosts).filter((each) => isRefusal(each) && each.id.startsWith("other-"));
    const obstacles = checkObstacles(site, facts, secrets, [...unreached, ...rivals]);
    if (obstacles.length > 0) return { facts, findings: obstacles };
  }
  const findings = [
    ...memory.findings,
    ...unreached,
    ...ofHosts,
    ...(await checkArtifacts(site, secrets, facts, render)),
    ...checkOperatorProxy(site, process.env),
    ...checkCluster(site, facts, secrets, Date.now()),
  ];
  return { facts, findings: applyWaivers(site, findings) };
}
