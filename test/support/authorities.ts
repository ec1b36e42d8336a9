import { KeyObject, webcrypto } from "node:crypto";
import { BasicConstraintsExtension, X509CertificateGenerator } from "@peculiar/x509";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;

export interface Authority {
  readonly subject: string;
  readonly certificate: string;
  readonly key: string;
  readonly signingKey: webcrypto.CryptoKey;
}

/** A new certificate with its key, self-signed unless it has an issuer. */
export async function authority(
  name: string,
  { issuer, days = 3650, ca = true }: { issuer?: Authority; days?: number; ca?: boolean } = {},
): Promise<Authority> {
  const { publicKey, privateKey } = await webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const subject = `CN=${name}`;
  const certificate = await X509CertificateGenerator.create(
    {
      subject,
      issuer: issuer?.subject ?? subject,
      notBefore: new Date(Date.now() - 30 * DAY_MS),
      notAfter: new Date(Date.now() + days * DAY_MS),
      publicKey,
      signingKey: issuer?.signingKey ?? privateKey,
      signingAlgorithm: ALGORITHM,
      extensions: [new BasicConstraintsExtension(ca, undefined, true)],
    },
    webcrypto,
  );
  const key = KeyObject.from(privateKey).export({ type: "pkcs8", format: "pem" }).toString();
  return { subject, certificate: `${certificate.toString("pem").trim()}\n`, key, signingKey: privateKey };
}
