import { createPrivateKey, createPublicKey, generateKeyPairSync, webcrypto } from "node:crypto";
import { z } from "zod";

/** The defaults are the real provider's, P224 included. */
export const keyInputs = z.strictObject({
  algorithm: z.enum(["RSA", "ECDSA"]),
  ecdsaCurve: z.enum(["P224", "P256", "P384", "P521"]).default("P224"),
  rsaBits: z.int().default(2048),
});

export function generateKey({
  algorithm,
  ecdsaCurve,
  rsaBits,
}: z.infer<typeof keyInputs>): Record<"privateKeyPem" | "privateKeyPemPkcs8" | "publicKeyPem", string> {
  const { privateKey, publicKey } =
    algorithm === "RSA"
      ? generateKeyPairSync("rsa", { modulusLength: rsaBits })
      : generateKeyPairSync("ec", { namedCurve: ecdsaCurve.replace("P", "P-") });
  return {
    privateKeyPem: privateKey.export({ format: "pem", type: algorithm === "RSA" ? "pkcs1" : "sec1" }).toString(),
    privateKeyPemPkcs8: privateKey.export({ format: "pem", type: "pkcs8" }).toString(),
    publicKeyPem: publicKey.export({ format: "pem", type: "spki" }).toString(),
  };
}

const RSA = { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };
const ECDSA: Record<string, { name: string; namedCurve: string; hash: string }> = {
  prime256v1: { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" },
  secp384r1: { name: "ECDSA", namedCurve: "P-384", hash: "SHA-384" },
  secp521r1: { name: "ECDSA", namedCurve: "P-521", hash: "SHA-512" },
};

export interface Signer {
  readonly keyAlgorithm: "RSA" | "ECDSA";
  readonly algorithm: { readonly name: string; readonly hash: string };
  readonly keys: webcrypto.CryptoKeyPair;
}

export async function signerFor(privateKeyPem: string): Promise<Signer> {
  // The real provider reads the first block, whatever it is.
  const [, preamble = ""] = /-----BEGIN ([^-]+)-----/.exec(privateKeyPem) ?? [];
  if (!/^(RSA |EC )?PRIVATE KEY$/.test(preamble)) throw new Error(`unsupported PEM preamble/type: ${preamble}`);
  const key = createPrivateKey(privateKeyPem);
  const kind = key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? "unknown";
  const algorithm = kind === "rsa" ? RSA : ECDSA[kind];
  if (!algorithm) throw new Error(`This stand-in cannot sign with a ${kind} key. Use RSA, P256, P384 or P521.`);
  const pkcs8 = key.export({ format: "der", type: "pkcs8" });
  const spki = createPublicKey(key).export({ format: "der", type: "spki" });
  return {
    keyAlgorithm: kind === "rsa" ? "RSA" : "ECDSA",
    algorithm,
    keys: {
      privateKey: await webcrypto.subtle.importKey("pkcs8", pkcs8, algorithm, false, ["sign"]),
      publicKey: await webcrypto.subtle.importKey("spki", spki, algorithm, true, ["verify"]),
    },
  };
}
