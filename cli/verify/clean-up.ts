import { hostname } from "node:os";
import type { SiteNode } from "../../config/site";
import { isRunning } from "../../lib/processes";
import { type Ask, complaint, kube } from "../diagnosis/access/hosts";
import { itemsOf, type Resource } from "../diagnosis/observe/objects";
import { LIFETIME_SECONDS, OWNER_ANNOTATION, RUN_LABEL } from "./manifests";

const KINDS = ["namespace", "priorityclass"];
const REMOVAL_SECONDS = 120;

export const RUN_PREFIX = "gpuplane-verify-";
export const OWNER = `${hostname()} ${process.pid}`;

/** The names of runs that were killed. One from another machine may still be going, until it is too old for that. */
export function abandoned(
  objects: readonly Resource[],
  now: number,
  machine = hostname(),
  lives = isRunning,
): string[] {
  const left = objects.filter(({ metadata: { name, labels, annotations, creationTimestamp = "" } }) => {
    if (!name.startsWith(RUN_PREFIX) || labels?.[RUN_LABEL] !== "true") return false;
    const [host, pid] = (annotations?.[OWNER_ANNOTATION] ?? "").split(" ");
    return now - Date.parse(creationTimestamp) > LIFETIME_SECONDS * 1000 || (host === machine && !lives(Number(pid)));
  });
  return [...new Set(left.map(({ metadata }) => metadata.name))];
}

export async function abandonedRuns(ask: Ask, adminNode: SiteNode, now: number): Promise<string[]> {
  const { answers } = await ask(adminNode, { runs: kube("get", KINDS.join(","), `--selector=${RUN_LABEL}`, "-ojson") });
  return answers?.runs.ok ? abandoned(itemsOf(answers.runs.out), now) : [];
}

export function removalCommand(runs: readonly string[]): string[] {
  return ["delete", ...runs.flatMap((run) => KINDS.map((kind) => `${kind}/${run}`)), "--ignore-not-found"];
}

/** Through the first control plane that can. Gives the reason if none could. */
export async function removeRuns(
  ask: Ask,
  planes: readonly SiteNode[],
  runs: readonly string[],
): Promise<string | undefined> {
  // A pod on a node that has died would hold its namespace for ever.
  const pods = runs.map((run) => kube("delete", "pods", "--all", "-n", run, "--force", "--grace-period=0"));
  const script = [
    `${kube(...removalCommand(runs), "--wait=false")} || exit`,
    ...pods.map((command) => `${command} >/dev/null 2>&1`),
    `KUBE_TIMEOUT=0 ${kube(...removalCommand(runs), `--timeout=${REMOVAL_SECONDS}s`)}`,
  ].join("\n");
  let reason = "no control plane answers";
  for (const node of planes) {
    const { answers, unreached } = await ask(node, { removal: script }, { seconds: REMOVAL_SECONDS + 30 });
    if (answers?.removal.ok) return undefined;
    reason = answers ? complaint({ ...answers.removal, out: "" }) : unreached.found;
    if (/timed out waiting/.test(reason)) break;
  }
  return reason;
}
