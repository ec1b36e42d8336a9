import { createPublicKey, type KeyObject } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";

/** What the hosts' backups are encrypted to. Only the public half reaches a host. */
export interface BackupKey {
  readonly privateKey: pulumi.Output<string>;
  readonly publicKey: pulumi.Output<string>;
  /** The stack's own, also where the site supplies another. */
  readonly made: pulumi.Resource;
}

function readKey(pem: string): KeyObject | undefined {
  try {
    return pem.includes("PRIVATE KEY") ? createPublicKey(pem) : undefined;
  } catch {
    return undefined;
  }
}

/** In the provider's own spelling, so that supplying the key that the stack made changes nothing on a host. */
export function publicHalfOf(pem: string): string {
  const key = readKey(pem);
  if (key?.asymmetricKeyType === "rsa" && (key.asymmetricKeyDetails?.modulusLength ?? 0) >= 2048)
    return key.export({ format: "pem", type: "spki" }).toString();
  throw new Error(
    "backupKey must be an RSA private key of 2048 bits or more, in PEM and without a passphrase. " +
      "`openssl genrsa 3072` makes one.",
  );
}

/** The site's own, or made here. Ours stays in the stack either way, since older backups open only with it. */
export function backupKeyOf(supplied: string | undefined, parent: pulumi.Resource): BackupKey {
  const made = new tls.PrivateKey("backup-key", { algorithm: "RSA", rsaBits: 3072 }, { parent });
  if (supplied) return { privateKey: pulumi.secret(supplied), publicKey: pulumi.output(publicHalfOf(supplied)), made };
  return { privateKey: pulumi.secret(made.privateKeyPem), publicKey: made.publicKeyPem, made };
}
