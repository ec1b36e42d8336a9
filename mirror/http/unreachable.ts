import { mirrorHost } from "../../config/mirror";
import type { Site } from "../../config/site";
import { mirrorAddress } from "../address";
import { MirrorError } from "../finding";
import { STILL_FETCHING } from "./exchange";

export function isCertificateFault(code: string): boolean {
  return /CERT|SIGNATURE|ISSUER|INVALID_CA|INVALID_PURPOSE/.test(code);
}

export function connectionAdvice(code: string): string {
  if (code === STILL_FETCHING)
    return "A proxy repository may still be fetching it from its publisher. Run the same command again.";
  return /ENOTFOUND|EAI_AGAIN/.test(code)
    ? "Set mirror.address, since no DNS resolves the name."
    : "Check mirror.url and mirror.address, and that this machine reaches the mirror without a proxy.";
}

/** Why `url` gave no answer. */
export function unreachable(site: Site, url: string, { code = "", message }: NodeJS.ErrnoException): MirrorError {
  const [mirror, address] = [mirrorHost(site.mirror), mirrorAddress(site)];
  const { host, hostname } = new URL(url);
  const at = address && hostname === mirror ? ` at ${address}` : "";
  if (isCertificateFault(code)) {
    return new MirrorError(
      "mirror-certificate",
      `The certificate of ${host}${at} was not accepted: ${message}.`,
      "Put its CA in mirror.caCertificate. The certificate must be current and name the host in mirror.url.",
    );
  }
  const reason = message.trim().replace(`${url} `, "it ").replace(/\.$/, "") || code;
  const remedy = mirror
    ? connectionAdvice(code)
    : "This machine must reach it without a proxy, or else the site needs a mirror.";
  return new MirrorError("mirror-unreachable", `${url}${at} could not be fetched: ${reason}.`, remedy);
}
