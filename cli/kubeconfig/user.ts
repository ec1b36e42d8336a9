import { usersOf } from "../../config/apps";
import { USERS_NAMESPACE } from "../../config/apps/names";
import type { Site } from "../../config/site";
import { controlPlanes } from "../../config/topology";
import { printable } from "../../hosts/checks/format";
import { nameList } from "../../lib/lists";
import { type Ask, kube, lastLines } from "../diagnosis/access/hosts";

export const USUAL_DAYS = 30;

export function requireUser(site: Site, user: string): void {
  const users = usersOf(site);
  if (users.includes(user)) return;
  const known = users.length > 0 ? ` It has ${nameList(users)}.` : "";
  throw new Error(printable(`The stack file has no ${user} among a team's members or in cluster.admins.${known}`));
}

/** The API keeps no copy of it. It ends after `days`, or with its account. */
export async function issueToken(site: Site, ask: Ask, user: string, days: number): Promise<string> {
  const token = kube("create", "token", user, `--namespace=${USERS_NAMESPACE}`, `--duration=${days * 24}h`);
  const reasons: string[] = [];
  for (const node of controlPlanes(site)) {
    const { answers, unreached } = await ask(node, { token });
    if (answers?.token.ok) return answers.token.out.trim();
    if (answers?.token.err.includes("not found"))
      throw new Error(`The cluster has no account for ${user} yet. Run \`pulumi up\` first.`);
    reasons.push(`  ${node.name}: ${answers ? lastLines(answers.token.err) : unreached.found}`);
  }
  throw new Error(printable(`No control plane issued a token:\n${reasons.join("\n")}`));
}

/** Where the person's commands go unless they name a namespace. */
export function homeOf({ apps }: Site, user: string): string | undefined {
  return apps.teams.find(({ members }) => members.includes(user))?.name;
}
