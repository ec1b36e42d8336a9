import { createPrivateKey, type X509Certificate } from "node:crypto";
import type { SecretKey, Secrets } from "../../../config/secrets";
import type { Finding } from "../../../lib/finding";
import { chainOf, parseCertificate } from "../../../lib/pem";
import { refusal } from "./catalog";

const WARNING_DAYS = 180;
const DAY_MS = 86_400_000;

const REMEDY =
  "Give rootCaCertificate with rootCaKey, or rootCaCertificate with intermediateCaCertificate and intermediateCaKey, " +
  "each as unencrypted PEM: `pulumi config set --secret KEY < FILE`.";

function keyFits(certificate: X509Certificate, key: string): boolean {
  try {
    return certificate.checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}

function faultsOf(
  secrets: Secrets,
  certificateKey: SecretKey,
  privateKey: SecretKey | undefined,
  now: number,
): string[] {
  const [pem, key] = [secrets[certificateKey], privateKey && secrets[privateKey]];
  if (!pem) return key ? [`${privateKey} is set without ${certificateKey}`] : [];
  const certificate = parseCertificate(pem);
  if (!certificate) return [`${certificateKey} is not a PEM certificate`];
  return [
    ...(certificate.ca ? [] : [`${certificateKey} is not a CA's certificate`]),
    ...(Date.parse(certificate.validTo) > now ? [] : [`${certificateKey} expired on ${certificate.validTo}`]),
    ...(!key || keyFits(certificate, key) ? [] : [`${privateKey} is not the key of ${certificateKey}`]),
  ];
}

function combinationFaults(secrets: Secrets): string[] {
  const { rootCaCertificate: root, rootCaKey, intermediateCaCertificate: intermediate, intermediateCaKey } = secrets;
  if (!intermediate) return root && !rootCaKey ? ["rootCaCertificate is set without a key to sign with"] : [];
  if (!root || !intermediateCaKey)
    return ["intermediateCaCertificate needs both intermediateCaKey and rootCaCertificate"];
  const chain = [...chainOf(intermediate), root].flatMap((pem) => parseCertificate(pem) ?? []);
  const broken = chain.some((certificate, index) => {
    const issuer = chain[index + 1];
    return issuer !== undefined && !certificate.verify(issuer.publicKey);
  });
  return broken ? ["intermediateCaCertificate does not chain to rootCaCertificate"] : [];
}

/** For the certificates that `up` cannot renew. */
export function expiryWarnings(name: string, pem: string | undefined, now: number): Finding[] {
  const validTo = parseCertificate(pem)?.validTo;
  if (!validTo || Date.parse(validTo) - now > WARNING_DAYS * DAY_MS) return [];
  const text = {
    found: `${name} is valid only until ${validTo}`,
    why: "After that, clients reject every certificate that the cluster has issued.",
    remedy:
      "Supply a new intermediate, or announce a new root with certManager.root.next or the secret nextRootCaCertificate.",
  };
  return [{ ...refusal("cluster-ca", [], text), severity: "warn" }];
}

export function checkSuppliedCa(secrets: Secrets, now: number): Finding[] {
  return [
    ...faultsOf(secrets, "rootCaCertificate", "rootCaKey", now),
    ...faultsOf(secrets, "intermediateCaCertificate", "intermediateCaKey", now),
    ...faultsOf(secrets, "nextRootCaCertificate", undefined, now),
    // It may expire while it is being retired.
    ...faultsOf(secrets, "previousRootCaCertificate", undefined, -Infinity),
    ...combinationFaults(secrets),
  ].map((found) =>
    refusal("cluster-ca", [], { found, why: "Clients would reject the certificates issued with it.", remedy: REMEDY }),
  );
}
