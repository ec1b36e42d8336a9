import { VERIFY_CHECKS, type VerifyCheck } from "../../config/schema/verify";
import type { Site } from "../../config/site";
import { placed } from "../diagnosis/causes";
import type { Cause, Problem } from "../diagnosis/causes/problem";
import { type Check, type Context, failed, type Outcome, skipped, Verdict } from "./check";
import { CLUSTER_CHECKS } from "./checks/cluster";
import { deviceChecks } from "./checks/devices";
import { dnsChecks } from "./checks/dns";
import { FAILOVER_CHECK } from "./checks/failover";
import { ingressChecks } from "./checks/ingress";
import { podNetworkChecks, SIGNALS_CHECK } from "./checks/pod-network";
import { INTERRUPTED } from "./testbed";

export interface Result {
  readonly id: VerifyCheck | "clean-up";
  readonly node?: string;
  readonly status: Outcome["status"];
  /** Only a skipped check can be. */
  readonly waived: boolean;
  readonly detail: string;
  readonly cause?: string;
  readonly remedy?: string;
}

export interface Selection {
  readonly only?: readonly VerifyCheck[];
  readonly failover?: boolean;
}

/** A check of something that the site does not have is left out, unless it is asked for by name. */
export function selectChecks(site: Site, { only, failover }: Selection): Check[] {
  const usual = [
    ...CLUSTER_CHECKS,
    ...podNetworkChecks(site),
    SIGNALS_CHECK,
    ...dnsChecks(site),
    ...ingressChecks(site),
    ...deviceChecks(site),
  ];
  const wanted = new Set([...(only ?? usual.map(({ id }) => id)), ...(failover ? [FAILOVER_CHECK.id] : [])]);
  return VERIFY_CHECKS.filter((id) => wanted.has(id)).flatMap((id) => {
    const checks = [...usual, FAILOVER_CHECK].filter((check) => check.id === id);
    return checks.length > 0
      ? checks
      : [{ id, suspects: [], run: () => skipped("the site has nothing for it to check") }];
  });
}

function causeOf({ suspects, node }: Check, outcome: Outcome, causes: readonly Cause[]): Cause | undefined {
  const nodes = node ? [node] : outcome.nodes;
  const isNear = (problem: Problem): boolean =>
    !problem.warning && (!nodes || !problem.node || nodes.includes(problem.node));
  return [...suspects, "api"]
    .map((subject) =>
      causes.find((cause) => [cause, ...cause.consequences].some((each) => each.subject === subject && isNear(each))),
    )
    .find(Boolean);
}

export function resultOf(check: Check, outcome: Outcome, causes: readonly Cause[], waivers: readonly string[]): Result {
  const { id, node } = check;
  const { status, detail } = outcome;
  const isWaivable = status === "skipped" && outcome !== INTERRUPTED;
  const waived = isWaivable && (waivers.includes(id) || (node !== undefined && waivers.includes(`${id}:${node}`)));
  const cause = status === "passed" || waived || outcome === INTERRUPTED ? undefined : causeOf(check, outcome, causes);
  const waiving =
    isWaivable && !waived ? `To accept that, add ${node ? `${id}:${node}` : id} to \`verify.waive\`.` : undefined;
  return {
    id,
    node,
    status,
    waived,
    detail,
    cause: cause && cause.found !== detail ? placed(cause.node ? [cause.node] : [], cause.found) : undefined,
    remedy: cause?.remedy ?? outcome.remedy ?? waiving,
  };
}

export async function runCheck(check: Check, context: Context): Promise<Result> {
  let outcome: Outcome;
  try {
    outcome = await check.run(context);
  } catch (error) {
    outcome = error instanceof Verdict ? error.outcome : failed(`the check itself broke: ${(error as Error).message}`);
  }
  return resultOf(check, outcome, context.causes, context.snapshot.site.verify.waive);
}

export function isAccepted({ status, waived }: Result): boolean {
  return status === "passed" || waived;
}
