import { createPrivateKey, randomBytes, X509Certificate as NodeCertificate } from "node:crypto";
import * as x509 from "@peculiar/x509";
import {
  EXTENDED_KEY_USAGES,
  KEY_USAGES,
  type LocallySignedInputs,
  type RequestInputs,
  type SelfSignedInputs,
  SUBJECT_ATTRIBUTES,
  type Terms,
} from "./inputs";
import { type Signer, signerFor } from "./keys";

export const HOUR_MILLISECONDS = 3_600_000;
const SUBJECT_ALTERNATIVE_NAME = "2.5.29.17";

type Issued = Record<"certPem" | "validityStartTime" | "validityEndTime", string> & { readyForRenewal: boolean };

function subjectOf({ subject }: RequestInputs): x509.Name {
  return new x509.Name(
    Object.entries(SUBJECT_ATTRIBUTES).flatMap(([key, attribute]) => {
      const value = subject[key];
      return value ? [{ [attribute]: [value] }] : [];
    }),
  );
}

function alternativeNames({ dnsNames, ipAddresses, uris }: RequestInputs): x509.Extension[] {
  const names = [
    ...dnsNames.map((value) => ({ type: "dns" as const, value })),
    ...ipAddresses.map((value) => ({ type: "ip" as const, value })),
    ...uris.map((value) => ({ type: "url" as const, value })),
  ];
  return names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : [];
}

interface Draft {
  readonly subject: x509.Name;
  readonly issuer: x509.Name;
  readonly publicKey: x509.PublicKeyType;
  readonly extensions: readonly x509.Extension[];
}

async function issue(draft: Draft, terms: Terms, signer: Signer): Promise<Issued> {
  const { allowedUses, isCaCertificate } = terms;
  const usages = allowedUses.reduce((flags: number, use) => flags | (KEY_USAGES[use] ?? 0), 0);
  const extendedUsages = allowedUses.flatMap((use) => EXTENDED_KEY_USAGES[use] ?? []);
  const extensions = [
    ...draft.extensions,
    new x509.BasicConstraintsExtension(isCaCertificate, isCaCertificate ? terms.maxPathLength : undefined, true),
  ];
  if (usages !== 0) extensions.push(new x509.KeyUsagesExtension(usages, true));
  if (extendedUsages.length > 0) extensions.push(new x509.ExtendedKeyUsageExtension(extendedUsages));
  if (isCaCertificate || terms.setSubjectKeyId) {
    extensions.push(await x509.SubjectKeyIdentifierExtension.create(draft.publicKey));
  }

  const notBefore = new Date();
  const notAfter = new Date(notBefore.getTime() + terms.validityPeriodHours * HOUR_MILLISECONDS);
  const certificate = await x509.X509CertificateGenerator.create({
    ...draft,
    extensions,
    serialNumber: `01${randomBytes(15).toString("hex")}`,
    notBefore,
    notAfter,
    signingKey: signer.keys.privateKey,
    signingAlgorithm: signer.algorithm,
  });
  return {
    certPem: `${certificate.toString("pem")}\n`,
    validityStartTime: notBefore.toISOString(),
    validityEndTime: notAfter.toISOString(),
    readyForRenewal: terms.earlyRenewalHours >= terms.validityPeriodHours,
  };
}

export async function selfSign(inputs: SelfSignedInputs): Promise<Issued & { keyAlgorithm: string }> {
  const signer = await signerFor(inputs.privateKeyPem);
  const { publicKey } = signer.keys;
  const subject = subjectOf(inputs);
  const extensions = alternativeNames(inputs);
  if (inputs.setAuthorityKeyId) extensions.push(await x509.AuthorityKeyIdentifierExtension.create(publicKey));
  const issued = await issue({ subject, issuer: subject, publicKey, extensions }, inputs, signer);
  return { ...issued, keyAlgorithm: signer.keyAlgorithm };
}

export async function request(inputs: RequestInputs): Promise<{ certRequestPem: string; keyAlgorithm: string }> {
  const { keys, algorithm, keyAlgorithm } = await signerFor(inputs.privateKeyPem);
  const certRequest = await x509.Pkcs10CertificateRequestGenerator.create({
    name: subjectOf(inputs),
    keys,
    signingAlgorithm: algorithm,
    extensions: alternativeNames(inputs),
  });
  return { certRequestPem: `${certRequest.toString("pem")}\n`, keyAlgorithm };
}

export async function signLocally(inputs: LocallySignedInputs): Promise<Issued & { caKeyAlgorithm: string }> {
  const first = new NodeCertificate(inputs.caCertPem);
  if (!first.checkPrivateKey(createPrivateKey(inputs.caPrivateKeyPem))) {
    throw new Error("x509: provided PrivateKey doesn't match parent's PublicKey");
  }
  const signer = await signerFor(inputs.caPrivateKeyPem);
  const authority = new x509.X509Certificate(first.toString());
  const { subjectName, publicKey, extensions: requested } = new x509.Pkcs10CertificateRequest(inputs.certRequestPem);
  const extensions = requested.filter(({ type }) => type === SUBJECT_ALTERNATIVE_NAME);
  const authorityKeyId = authority.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  if (authorityKeyId) extensions.push(new x509.AuthorityKeyIdentifierExtension(authorityKeyId));
  const draft = { subject: subjectName, issuer: authority.subjectName, publicKey, extensions };
  return { ...(await issue(draft, inputs, signer)), caKeyAlgorithm: signer.keyAlgorithm };
}
