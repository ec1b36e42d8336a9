import type { SiteNode } from "../../config/site";
import type { Finding } from "../../lib/finding";
import type { Remote } from "../recovery/remote";
import { runAsRoot } from "../ssh/session";
import { assignments } from "../ssh/shell";
import { shellSource, withNeeds } from "../steps/step";
import { parseInstallation } from "../survey/installation";
import { Report } from "../survey/report";
import { isUnderMaintenance } from "./open";

/** Enough for a timer's run that finds nothing to do, and for most of `up`'s steps. */
const BUSY_SECONDS = 60;

export interface Seen {
  readonly node: SiteNode;
  /** It joined as this node of the cluster at this stack's address. */
  readonly ours: boolean;
  /** A step is at work, or a restore is unfinished. */
  readonly busy: boolean;
  readonly open: boolean;
  /** `up` has drained it or begun to restart its control plane, and not finished. */
  readonly takenOutByUp: boolean;
  readonly bootId: string;
  /** It was told to reboot during this boot. */
  readonly rebooting: boolean;
  readonly servesApi: boolean;
}

export interface Unseen {
  readonly node: SiteNode;
  readonly finding: Finding;
}

export function isSeen(host: Seen | Unseen): host is Seen {
  return !("finding" in host);
}

export function parseSeen(node: SiteNode, apiAddress: string, stdout: string): Seen {
  const report = new Report(stdout);
  const { membership, busy, restoring, owed } = parseInstallation(stdout);
  const noted = (key: string): string | undefined => report.rows("note").find(([each]) => each === key)?.[1];
  const open = isUnderMaintenance(owed);
  return {
    node,
    ours: membership === "member" && noted("nodes[].name") === node.name && noted("cluster.apiAddress") === apiAddress,
    busy: busy || restoring !== undefined,
    open,
    takenOutByUp: !open && owed.some(({ step, action }) => action === "uncordon" || step === "control-plane"),
    bootId: report.value("boot") ?? "",
    rebooting: report.has("rebooting"),
    servesApi: report.has("api"),
  };
}

/** Read-only. */
export async function look({ site, secrets }: Remote, node: SiteNode): Promise<Seen | Unseen> {
  const script = `${assignments({ BUSY_SECONDS })}${shellSource(withNeeds("maintenance/survey"))}survey </dev/null`;
  const result = await runAsRoot(site, node, secrets, script, BUSY_SECONDS + 60);
  return result.ok ? parseSeen(node, site.cluster.apiAddress, result.stdout) : { node, finding: result.finding };
}
