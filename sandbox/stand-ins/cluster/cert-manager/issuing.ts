import { X509Certificate } from "node:crypto";
import { log, messageOf } from "../host/program";
import { Client, tolerate } from "../kube/client";
import { digest } from "../kube/controller";
import { seconds } from "../kube/duration";
import { SECRET, Secret, secretData, secretText } from "../kube/kinds";
import { conditionsFor, find, ownedBy, timestamp } from "../kube/objects";
import { CERTIFICATE, Certificate, Issuer } from "./kinds";
import { KeyPair, checkAuthority, issue } from "./signing";

const ISSUED_FOR = "stand-in.test/issued-for";

export type Signer = { readonly authority?: KeyPair } | { readonly problem: string };

export function keyPairIn(secret: Secret | undefined): KeyPair | undefined {
  const [cert, key] = [secretText(secret, "tls.crt"), secretText(secret, "tls.key")];
  return cert && key ? { cert, key, ca: secretText(secret, "ca.crt") } : undefined;
}

/** What an issuer signs with. A ClusterIssuer's Secret is looked for in `clusterNamespace`. */
export function signerOf(issuer: Issuer, secrets: readonly Secret[], clusterNamespace: string): Signer {
  const { selfSigned, ca } = issuer.spec;
  if (selfSigned) return {};
  if (!ca) return { problem: "this stand-in has only selfSigned and ca issuers" };
  const authority = keyPairIn(find(secrets, issuer.metadata.namespace ?? clusterNamespace, ca.secretName));
  if (!authority) return { problem: `Error getting keypair for CA issuer: secrets "${ca.secretName}" not found` };
  try {
    checkAuthority(authority);
    return { authority };
  } catch (error) {
    return { problem: `Error getting keypair for CA issuer: ${messageOf(error)}` };
  }
}

export function issuerStatus(issuer: Issuer, signer: Signer): object {
  const condition = conditionsFor(issuer, issuer.status);
  if ("problem" in signer) return { conditions: [condition("Ready", false, "ErrGetKeyPair", signer.problem)] };
  return { conditions: [condition("Ready", true, signer.authority ? "KeyPairVerified" : "IsReady")] };
}

/** The validity of the Secret's certificate, if that was made for the present spec. A new CA alone renews nothing. */
export function validity(
  { spec }: Certificate,
  secret: Secret | undefined,
): { notBefore: Date; notAfter: Date; renewalTime: Date } | undefined {
  const pair = keyPairIn(secret);
  if (!pair || secret?.metadata.annotations?.[ISSUED_FOR] !== digest(spec)) return undefined;
  try {
    const { validFrom, validTo } = new X509Certificate(pair.cert);
    const [notBefore, notAfter] = [new Date(validFrom), new Date(validTo)];
    const margin = spec.renewBefore ? seconds(spec.renewBefore) * 1000 : (+notAfter - +notBefore) / 3;
    return { notBefore, notAfter, renewalTime: new Date(+notAfter - margin) };
  } catch {
    return undefined;
  }
}

async function writeSecret(
  client: Client,
  certificate: Certificate,
  old: Secret | undefined,
  authority: KeyPair | undefined,
  owned: boolean,
): Promise<void> {
  const { metadata, spec } = certificate;
  const keptKey = spec.privateKey?.rotationPolicy === "Never" ? secretText(old, "tls.key") : undefined;
  const { cert, key, ca = "" } = await issue(spec, authority, keptKey);
  const secret = {
    metadata: {
      name: spec.secretName,
      namespace: metadata.namespace,
      resourceVersion: old?.metadata.resourceVersion,
      labels: { ...spec.secretTemplate?.labels, "controller.cert-manager.io/fao": "true" },
      annotations: {
        ...spec.secretTemplate?.annotations,
        "cert-manager.io/certificate-name": metadata.name,
        "cert-manager.io/issuer-name": spec.issuerRef.name,
        "cert-manager.io/issuer-kind": spec.issuerRef.kind ?? "Issuer",
        [ISSUED_FOR]: digest(spec),
      },
      ownerReferences: owned ? ownedBy(CERTIFICATE, certificate) : [],
    },
    type: "kubernetes.io/tls",
    data: secretData({ "tls.crt": cert, "tls.key": key, "ca.crt": ca }),
  };
  if (await client.write(SECRET, secret).catch(tolerate(409))) log(`issued ${metadata.namespace}/${metadata.name}`);
}

/** `ownsSecret` is cert-manager's `enableCertificateOwnerRef`: without it a Secret outlives its Certificate. */
export async function reconcileCertificate(
  client: Client,
  certificate: Certificate,
  secret: Secret | undefined,
  signer: Signer,
  ownsSecret: boolean,
): Promise<void> {
  const condition = conditionsFor(certificate, certificate.status);
  const valid = validity(certificate, secret);
  const ready = valid && +valid.notAfter > Date.now();
  const waiting = "problem" in signer ? signer.problem : "Issuing certificate";
  await client.setStatus(CERTIFICATE, certificate, {
    conditions: [
      ready
        ? condition("Ready", true, "Ready", "Certificate is up to date and has not expired")
        : condition("Ready", false, secret ? "SecretMismatch" : "DoesNotExist", waiting),
    ],
    ...Object.fromEntries(Object.entries(valid ?? {}).map(([field, date]) => [field, timestamp(date)])),
  });
  if ("problem" in signer || (valid && +valid.renewalTime > Date.now())) return;
  await writeSecret(client, certificate, secret, signer.authority, ownsSecret);
}
