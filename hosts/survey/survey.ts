import { CA_ISSUER, CA_SECRET } from "../../config/issuer";
import { NVIDIA_PLUGIN_DAEMONSET } from "../../config/placement";
import type { Secrets } from "../../config/secrets";
import type { Site, SiteNode } from "../../config/site";
import type { Finding } from "../../lib/finding";
import { runAsRoot } from "../ssh/session";
import { assignments } from "../ssh/shell";
import { shellSource, withNeeds } from "../steps/step";
import type { HostFacts } from "./facts";
import { parseInstallation } from "./installation";
import { machineScript, parseMachine } from "./machine";
import { OBJECT_RESOURCES, SETTINGS_SECRET } from "./objects";
import { POD_ROWS } from "./pods";

const BUSY_SECONDS = 300;
const SURVEY_SECONDS = BUSY_SECONDS + 180;

export function installationScript(describeCluster: boolean): string {
  return [
    assignments({
      BUSY_SECONDS,
      DESCRIBE_CLUSTER: describeCluster,
      API_SECONDS: 20,
      NVIDIA_PLUGIN_DAEMONSET,
      CA_ISSUER,
      CA_NAMESPACE: CA_SECRET.namespace,
      CA_SECRET: CA_SECRET.name,
      POD_ROWS,
      OBJECT_RESOURCES: Object.values(OBJECT_RESOURCES),
      SETTINGS_SECRET: SETTINGS_SECRET.name,
    }),
    shellSource(withNeeds("survey/cluster")),
    "survey </dev/null\n",
  ].join("");
}

export type Surveyed = { readonly host: HostFacts } | { readonly node: SiteNode; readonly finding: Finding };

/** One read-only round trip. A control plane that is not to describe the cluster says only whether it could. */
export async function surveyHost(
  site: Site,
  node: SiteNode,
  secrets: Secrets,
  describeCluster: boolean = true,
): Promise<Surveyed> {
  // In a subshell, so that the two scripts share no names or options.
  const script = `(\n${installationScript(describeCluster)})\n${machineScript(site, node)}`;
  const result = await runAsRoot(site, node, secrets, script, SURVEY_SECONDS);
  if (!result.ok) return { node, finding: result.finding };
  const machine = parseMachine(result.stdout, { sentAt: result.sentAt, receivedAt: Date.now() });
  return { host: { node, access: result.access, machine, ...parseInstallation(result.stdout) } };
}
