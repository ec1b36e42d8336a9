import { request, selfSign, signLocally } from "../providers/tls/certificates";
import { locallySignedInputs, requestInputs, selfSignedInputs } from "../providers/tls/inputs";
import { generateKey, keyInputs } from "../providers/tls/keys";

const YEAR_HOURS = 24 * 365;

export interface MirrorCertificates {
  readonly caCertificate: string;
  readonly certificate: string;
  readonly key: string;
}

/** A private CA, and a server certificate from it for these names and no others. */
export async function mirrorCertificates(dnsNames: string[], ipAddresses: string[] = []): Promise<MirrorCertificates> {
  const newKey = (): string => generateKey(keyInputs.parse({ algorithm: "ECDSA", ecdsaCurve: "P256" })).privateKeyPem;
  const [caKey, key] = [newKey(), newKey()];
  const ca = await selfSign(
    selfSignedInputs.parse({
      privateKeyPem: caKey,
      subject: { commonName: "Sandbox mirror CA" },
      isCaCertificate: true,
      allowedUses: ["cert_signing"],
      validityPeriodHours: YEAR_HOURS,
    }),
  );
  const { certRequestPem } = await request(
    requestInputs.parse({ privateKeyPem: key, subject: { commonName: "Sandbox mirror" }, dnsNames, ipAddresses }),
  );
  const { certPem } = await signLocally(
    locallySignedInputs.parse({
      certRequestPem,
      caCertPem: ca.certPem,
      caPrivateKeyPem: caKey,
      allowedUses: ["digital_signature", "server_auth"],
      validityPeriodHours: YEAR_HOURS,
    }),
  );
  return { caCertificate: ca.certPem, certificate: certPem, key };
}
