import { ExtendedKeyUsage, KeyUsageFlags } from "@peculiar/x509";
import { z } from "zod";

export const KEY_USAGES: Readonly<Record<string, KeyUsageFlags>> = {
  digital_signature: KeyUsageFlags.digitalSignature,
  content_commitment: KeyUsageFlags.nonRepudiation,
  key_encipherment: KeyUsageFlags.keyEncipherment,
  data_encipherment: KeyUsageFlags.dataEncipherment,
  key_agreement: KeyUsageFlags.keyAgreement,
  cert_signing: KeyUsageFlags.keyCertSign,
  crl_signing: KeyUsageFlags.cRLSign,
};

export const EXTENDED_KEY_USAGES: Readonly<Record<string, ExtendedKeyUsage>> = {
  server_auth: ExtendedKeyUsage.serverAuth,
  client_auth: ExtendedKeyUsage.clientAuth,
  code_signing: ExtendedKeyUsage.codeSigning,
  email_protection: ExtendedKeyUsage.emailProtection,
  timestamping: ExtendedKeyUsage.timeStamping,
  ocsp_signing: ExtendedKeyUsage.ocspSigning,
};

/** In the order in which Go writes them. */
export const SUBJECT_ATTRIBUTES = {
  country: "C",
  province: "ST",
  locality: "L",
  organization: "O",
  organizationalUnit: "OU",
  commonName: "CN",
} as const;

const identity = {
  privateKeyPem: z.string(),
  subject: z.partialRecord(z.enum(Object.keys(SUBJECT_ATTRIBUTES)), z.string()).default({}),
  dnsNames: z.array(z.string()).default([]),
  ipAddresses: z.array(z.union([z.ipv4(), z.ipv6()])).default([]),
  uris: z.array(z.string()).default([]),
};

const terms = z.strictObject({
  allowedUses: z.array(z.enum([...Object.keys(KEY_USAGES), ...Object.keys(EXTENDED_KEY_USAGES)])),
  validityPeriodHours: z.int().min(0),
  earlyRenewalHours: z.int().min(0).default(0),
  isCaCertificate: z.boolean().default(false),
  maxPathLength: z.int().min(0).optional(),
  setSubjectKeyId: z.boolean().default(false),
});

export const requestInputs = z.strictObject(identity);
export const selfSignedInputs = terms.extend({ ...identity, setAuthorityKeyId: z.boolean().default(false) });
export const locallySignedInputs = terms.extend({
  certRequestPem: z.string(),
  caCertPem: z.string(),
  caPrivateKeyPem: z.string(),
});

export type Terms = z.infer<typeof terms>;
export type RequestInputs = z.infer<typeof requestInputs>;
export type SelfSignedInputs = z.infer<typeof selfSignedInputs>;
export type LocallySignedInputs = z.infer<typeof locallySignedInputs>;
