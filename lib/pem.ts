import { X509Certificate } from "node:crypto";

export function parseCertificate(pem: string | undefined): X509Certificate | undefined {
  try {
    return pem ? new X509Certificate(pem) : undefined;
  } catch {
    return undefined;
  }
}

/** SHA-256, in lower case and without colons. */
export function fingerprintOf(pem: string | undefined): string | undefined {
  return parseCertificate(pem)?.fingerprint256.replaceAll(":", "").toLowerCase();
}

/** The certificates of a PEM text, in order. */
export function chainOf(pem: string): string[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map(
    (block) => `${block.replaceAll("\r", "")}\n`,
  );
}

/** Go's parsers read only the first block, and `openssl ecparam -genkey` writes the curve before the key. */
export function privateKeyAlone(pem: string): string {
  return pem.replace(/-----BEGIN (?![A-Z ]*PRIVATE KEY)[^]*?-----END [A-Z0-9 ]+-----\s*/g, "");
}
