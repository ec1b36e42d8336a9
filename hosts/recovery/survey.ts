import type { SiteNode } from "../../config/site";
import type { Finding } from "../../lib/finding";
import { runAsRoot } from "../ssh/session";
import { shellSource, withNeeds } from "../steps/step";
import type { MembershipFacts } from "../survey/facts";
import { parseMembership } from "../survey/installation";
import { Report } from "../survey/report";
import type { Remote } from "./remote";

/** What recovery needs to know of a host. Unlike a full survey, it never waits for the API. */
export interface RecoveryFacts extends MembershipFacts {
  readonly node: SiteNode;
  /** It has records of ours, which a reset takes away. */
  readonly prepared: boolean;
  /** The notes of its membership record: the settings that it joined with. */
  readonly joinedWith: Readonly<Record<string, string>>;
  /** The version of its API server's manifest. */
  readonly kubernetes?: string;
  /** It has its membership record and all of a control plane's manifests. */
  readonly whole: boolean;
  readonly hasQuorum: boolean;
  readonly backups: readonly { readonly path: string; readonly size: number; readonly time: Date }[];
}

export interface Hosts {
  readonly reached: readonly RecoveryFacts[];
  readonly unreached: readonly { readonly node: SiteNode; readonly finding: Finding }[];
}

function parseHost(node: SiteNode, stdout: string): RecoveryFacts {
  const report = new Report(stdout);
  return {
    node,
    ...parseMembership(report),
    prepared: report.has("prepared"),
    joinedWith: Object.fromEntries(report.rows("note").map(([key = "", value = ""]) => [key, value])),
    kubernetes: report.value("kubernetes"),
    whole: report.has("whole"),
    hasQuorum: report.has("quorum"),
    backups: report
      .rows("backup")
      .map(([path = "", size, time]) => ({ path, size: Number(size), time: new Date(Number(time) * 1000) })),
  };
}

/** Read-only. Nodes that are offline or lost are never contacted. */
export async function surveyHosts({ site, secrets }: Remote, nodes: readonly SiteNode[]): Promise<Hosts> {
  const script = `${shellSource(withNeeds("survey/recovery"))}survey </dev/null`;
  const asked = nodes.filter(({ state }) => state === "present" || state === "absent");
  const answers = await Promise.all(
    asked.map(async (node) => ({ node, result: await runAsRoot(site, node, secrets, script, 120) })),
  );
  return {
    reached: answers.flatMap(({ node, result }) => (result.ok ? [parseHost(node, result.stdout)] : [])),
    unreached: answers.flatMap(({ node, result }) => (result.ok ? [] : [{ node, finding: result.finding }])),
  };
}
