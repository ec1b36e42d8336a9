import { timeSources } from "../../../../config/nodes/time";
import type { Site } from "../../../../config/site";
import type { Finding } from "../../../../lib/finding";
import { probedUrl } from "../../../../mirror/address";
import { bundleDirectory } from "../../../../mirror/layout";
import type { MirrorProbe } from "../../../survey/machine/facts";
import { report, type SurveyedHost } from "../catalog";

const CURL_NO_SUCH_NAME = 6;
const CURL_BAD_CERTIFICATE = [51, 60, 77];

interface Problem {
  readonly what: string;
  readonly remedy: string;
  readonly repairedByUp?: boolean;
}

export function checkMirrorReach(site: Site, host: SurveyedHost): Finding[] {
  const problem = host.machine.mirror && problemWith(site, host, host.machine.mirror);
  if (!problem) return [];
  return report(problem.repairedByUp ? "warn" : "refuse", "host-mirror", host, {
    found: `From the host, ${probedUrl(site)} ${problem.what}.`,
    why: "Each host fetches its own binaries and images from the mirror.",
    remedy: problem.remedy,
  });
}

function problemWith(site: Site, { node, progress, machine }: SurveyedHost, probe: MirrorProbe): Problem | undefined {
  const { curlStatus, httpStatus, contentType } = probe;
  // Without its timing, the same fault reads the same on every host.
  const error = probe.error.replace(/ after \d+ (ms|milliseconds)/, "").replace(/\.$/, "");
  if (curlStatus === CURL_NO_SUCH_NAME) {
    const repairedByUp = site.network.dnsServers.length > 0 && !progress.joined && !machine.hasOwnersResolver;
    const remedy = repairedByUp
      ? "`up` sets network.dnsServers, which must resolve it."
      : "Set mirror.address, or give the host's own resolver a server that knows the name: an /etc/resolv.conf that exists is left alone.";
    return { what: `has a name that does not resolve (${error})`, remedy, repairedByUp };
  }
  if (CURL_BAD_CERTIFICATE.includes(curlStatus)) {
    return {
      what: `has a certificate that is not accepted (${error})`,
      remedy: "Put its CA in mirror.caCertificate, and check the host's clock and the name in mirror.url.",
      repairedByUp: timeSources(site, node).length > 0 && /not yet valid|has expired/.test(error),
    };
  }
  if (curlStatus !== 0) {
    const remedy = "Check mirror.address, the host's route to it, and any firewall on the way. No proxy is used.";
    return { what: `cannot be fetched (${error})`, remedy };
  }
  // The probe carries no password, and a server's front page proves only that it answers.
  const holdsBundle = bundleDirectory(site.mirror) === undefined;
  if (!holdsBundle || (site.mirror.username && [401, 403].includes(httpStatus))) return undefined;
  if (httpStatus >= 400) {
    return { what: `answers ${httpStatus}`, remedy: "Check that the bundle is there, and that this host may read it." };
  }
  if (httpStatus < 300 && /html/i.test(contentType)) {
    const remedy = "Check mirror.url, and that no login page or proxy stands between the host and the mirror.";
    return { what: `answers with a web page (${contentType})`, remedy };
  }
  return undefined;
}
