import {
  KeyObject,
  X509Certificate,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  randomBytes,
  webcrypto,
} from "node:crypto";
import * as x509 from "@peculiar/x509";
import { seconds } from "../kube/duration";
import { CertificateFields } from "./kinds";

export const DEFAULT_DURATION = "2160h";

/** The three entries of a TLS Secret, in PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
  readonly ca?: string;
}

const EXTENDED_USAGES: Readonly<Record<string, string>> = {
  "server auth": x509.ExtendedKeyUsage.serverAuth,
  "client auth": x509.ExtendedKeyUsage.clientAuth,
};
const SERIAL_NUMBER_OID = "2.5.4.5";
const CURVES: Readonly<Record<string, string>> = { prime256v1: "P-256", secp384r1: "P-384", secp521r1: "P-521" };

function newKey({ algorithm = "RSA", size }: NonNullable<CertificateFields["privateKey"]> = {}): KeyObject {
  if (algorithm === "RSA") return generateKeyPairSync("rsa", { modulusLength: size ?? 2048 }).privateKey;
  if (algorithm === "ECDSA") return generateKeyPairSync("ec", { namedCurve: `P-${size ?? 256}` }).privateKey;
  throw new Error(`this stand-in makes no ${algorithm} keys`);
}

function signingKey(key: KeyObject): Promise<webcrypto.CryptoKey> {
  const algorithm =
    key.asymmetricKeyType === "rsa"
      ? { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" }
      : { name: "ECDSA", namedCurve: CURVES[key.asymmetricKeyDetails?.namedCurve ?? ""] ?? "" };
  return webcrypto.subtle.importKey("pkcs8", key.export({ type: "pkcs8", format: "der" }), algorithm, false, ["sign"]);
}

function certificatesIn(pem: string): X509Certificate[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return blocks.map((block) => new X509Certificate(block));
}

/** Throws unless the pair can sign certificates. */
export function checkAuthority({ cert, key }: KeyPair): void {
  const certificate = new X509Certificate(cert);
  if (!certificate.ca) throw new Error("certificate is not a CA");
  if (!certificate.checkPrivateKey(createPrivateKey(key))) throw new Error("the key does not match the certificate");
}

function extensionsFor(
  { isCA = false, usages = [], dnsNames = [], ipAddresses = [] }: CertificateFields,
  named: boolean,
): x509.Extension[] {
  const { digitalSignature, keyEncipherment, keyCertSign } = x509.KeyUsageFlags;
  const extended = usages.flatMap((usage) => EXTENDED_USAGES[usage] ?? []);
  const names = [
    ...dnsNames.map((value) => ({ type: "dns" as const, value })),
    ...ipAddresses.map((value) => ({ type: "ip" as const, value })),
  ];
  return [
    new x509.BasicConstraintsExtension(isCA, undefined, true),
    new x509.KeyUsagesExtension(digitalSignature | keyEncipherment | (isCA ? keyCertSign : 0), true),
    ...(extended.length > 0 ? [new x509.ExtendedKeyUsageExtension(extended)] : []),
    ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names, !named)] : []),
  ];
}

/**
 * Signs with `authority`, or with the new key itself. As in cert-manager, `cert` is the chain without a self-signed
 * root, and `ca` is the highest certificate known.
 */
export async function issue(fields: CertificateFields, authority?: KeyPair, existingKey?: string): Promise<KeyPair> {
  const key = existingKey ? createPrivateKey(existingKey) : newKey(fields.privateKey);
  const publicKey = new x509.PublicKey(createPublicKey(key).export({ type: "spki", format: "der" }));
  const subject = new x509.Name([
    ...(fields.subject?.organizations ?? []).map((name) => ({ O: [name] })),
    ...(fields.subject?.serialNumber ? [{ [SERIAL_NUMBER_OID]: [fields.subject.serialNumber] }] : []),
    ...(fields.commonName ? [{ CN: [fields.commonName] }] : []),
  ]);
  const above = certificatesIn(`${authority?.cert ?? ""}\n${authority?.ca ?? ""}`).filter(
    (one, index, all) => all.findIndex((other) => other.raw.equals(one.raw)) === index,
  );
  const signer = above[0] && new x509.X509Certificate(above[0].raw);
  const signerId = signer?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const now = Date.now();
  const leaf = await x509.X509CertificateGenerator.create(
    {
      serialNumber: `01${randomBytes(15).toString("hex")}`,
      subject,
      issuer: signer?.subjectName ?? subject,
      notBefore: new Date(now),
      notAfter: new Date(now + seconds(fields.duration ?? DEFAULT_DURATION) * 1000),
      publicKey,
      signingKey: await signingKey(authority ? createPrivateKey(authority.key) : key),
      signingAlgorithm: { hash: "SHA-256" },
      extensions: [
        ...extensionsFor(fields, subject.toString() !== ""),
        await x509.SubjectKeyIdentifierExtension.create(publicKey, false, webcrypto),
        ...(signerId ? [new x509.AuthorityKeyIdentifierExtension(signerId)] : []),
      ],
    },
    webcrypto,
  );
  const pem = `${leaf.toString("pem")}\n`;
  return {
    cert: [pem, ...above.filter((one) => !one.verify(one.publicKey)).map(String)].join(""),
    key: key.export({ type: "pkcs8", format: "pem" }).toString(),
    ca: above.at(-1)?.toString() ?? pem,
  };
}
