import type { Secrets } from "../config/secrets";
import type { Site, SiteNode } from "../config/site";
import { parseCertificate } from "../lib/pem";
import { runAsRoot } from "./ssh/session";
import { shellSource } from "./steps/step";
import { Report } from "./survey/report";

const READ = `vip_ready >/dev/null 2>&1 && printf 'kubeconfig\\t%s\\n' "$(base64 -w 0 "$ADMIN_CONF")"`;

/** A control plane's admin.conf, if it works at the VIP. Apart from the survey, whose facts hold no key. */
export async function workingKubeconfig(site: Site, node: SiteNode, secrets: Secrets): Promise<string | undefined> {
  const result = await runAsRoot(site, node, secrets, `${shellSource(["lib/api"])}PROBE_SECONDS=20 ${READ}`, 60);
  return result.ok ? new Report(result.stdout).answer("kubeconfig") : undefined;
}

/** When the client certificate in a kubeconfig of kubeadm's ends. */
export function expiryOf(kubeconfig: string): string | undefined {
  const encoded = /^\s*client-certificate-data: (\S+)/m.exec(kubeconfig)?.[1] ?? "";
  const validTo = parseCertificate(Buffer.from(encoded, "base64").toString())?.validTo;
  return validTo && new Date(validTo).toISOString();
}
