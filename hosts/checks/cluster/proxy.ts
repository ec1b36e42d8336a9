import type { Site } from "../../../config/site";
import { API_PORT } from "../../../config/topology";
import type { Finding } from "../../../lib/finding";
import { cidrRange, contains, isCidr } from "../../../lib/ipv4";
import { refusal } from "./catalog";

/** By client-go's rules. SSH and the mirror's client use no proxy, so all else would pass until the control planes exist. */
export function checkOperatorProxy({ cluster: { apiAddress } }: Site, env: NodeJS.ProcessEnv): Finding[] {
  const [proxy, noProxy = "NO_PROXY"] = ["HTTPS_PROXY", "NO_PROXY"].map((name) =>
    [name, name.toLowerCase()].find((each) => env[each]),
  );
  const entries = (env[noProxy] ?? "").split(",").map((entry) => entry.trim());
  const covers = (entry: string): boolean =>
    ["*", apiAddress, `${apiAddress}:${API_PORT}`].includes(entry) ||
    (isCidr(entry) && contains(cidrRange(entry), apiAddress));
  if (!proxy || entries.some(covers)) return [];
  return [
    refusal("operator-proxy", [], {
      found: `${proxy} is set here, and ${noProxy} does not cover the VIP, ${apiAddress}`,
      why: "Pulumi would send every request for the cluster to that proxy.",
      remedy: `Run \`export ${noProxy}="${env[noProxy] ? `$${noProxy},` : ""}${apiAddress}"\`. If the proxy is your way to the API, waive this check.`,
    }),
  ];
}
