import type { Secrets } from "../../config/secrets";
import type { Site } from "../../config/site";
import type { Finding } from "../../lib/finding";
import { isMember, memberControlPlanes } from "../plan/members";
import { runAsRoot } from "../ssh/session";
import type { Facts } from "../survey/facts";
import { parseClusterSetup, parseHostSetup, SETUP_SECONDS, setupScript } from "./setup";

/** A second round trip, which only an adoption needs. */
export async function withSetups(
  site: Site,
  facts: Facts,
  secrets: Secrets,
): Promise<{ facts: Facts; findings: Finding[] }> {
  const first = memberControlPlanes(facts).find((host) => host.cluster);
  const answers = await Promise.all(
    facts.hosts.map(async (host) => {
      if (!isMember(facts, host)) return { host };
      const result = await runAsRoot(site, host.node, secrets, setupScript({ cluster: host === first }), SETUP_SECONDS);
      if (!result.ok) return { host, finding: result.finding };
      return { host: { ...host, setup: parseHostSetup(result.stdout) }, cluster: parseClusterSetup(result.stdout) };
    }),
  );
  return {
    facts: { ...facts, hosts: answers.map(({ host }) => host), setup: answers.find(({ cluster }) => cluster)?.cluster },
    findings: answers.flatMap(({ finding }) => finding ?? []),
  };
}
