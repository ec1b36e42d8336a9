import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import type { Secrets } from "../config/secrets";
import { chainOf } from "../hosts/checks/cluster/supplied-ca";
import { ROOT_CERTIFICATE_RESOURCE } from "../hosts/survey/memory";

export const YEAR_HOURS = 365 * 24;
export const CA_KEY = { algorithm: "ECDSA", ecdsaCurve: "P256" };
export const CA_USES = ["cert_signing", "crl_signing", "digital_signature"];

export interface KeyPair {
  readonly certificate: pulumi.Input<string>;
  readonly key: pulumi.Input<string>;
}

export interface RootCaArgs {
  readonly clusterName: string;
  readonly supplied: Pick<
    Secrets,
    "rootCaCertificate" | "rootCaKey" | "intermediateCaCertificate" | "intermediateCaKey"
  >;
}

/** The root that clients trust: the site's own, or one made here. It does not go with any layer, so no switch loses it. */
export class RootCa extends pulumi.ComponentResource {
  readonly certificate: pulumi.Output<string>;
  /** Absent where the site gave only its company's intermediate. */
  readonly key?: pulumi.Output<string>;
  readonly signer: { readonly rootKey: pulumi.Input<string> } | { readonly intermediate: KeyPair };

  constructor(name: string, { clusterName, supplied }: RootCaArgs, opts: pulumi.ComponentResourceOptions) {
    super("gpuplane:index:RootCa", name, {}, opts);
    const { rootCaCertificate, rootCaKey, intermediateCaCertificate, intermediateCaKey } = supplied;
    const made = rootCaCertificate ? undefined : this.make(clusterName);
    // In the provider's own spelling, so that supplying the root that the stack made changes nothing.
    this.certificate = pulumi.output(made?.certificate ?? chainOf(rootCaCertificate ?? "")[0] ?? "");
    const key = made?.key ?? (rootCaKey && `${rootCaKey.replaceAll("\r", "").trim()}\n`);
    this.key = key ? pulumi.secret(key) : undefined;
    if (intermediateCaCertificate && intermediateCaKey) {
      const certificate = chainOf(intermediateCaCertificate).join("");
      this.signer = { intermediate: { certificate, key: pulumi.secret(intermediateCaKey) } };
    } else if (this.key) {
      this.signer = { rootKey: this.key };
    } else {
      throw new Error("rootCaCertificate needs rootCaKey, or an intermediate with its key.");
    }
    this.registerOutputs();
  }

  private make(clusterName: string): KeyPair {
    const { privateKeyPem } = new tls.PrivateKey("root-ca-key", CA_KEY, { parent: this });
    const { certPem } = new tls.SelfSignedCert(
      ROOT_CERTIFICATE_RESOURCE,
      {
        privateKeyPem,
        subject: { commonName: `gpuplane ${clusterName} root CA` },
        isCaCertificate: true,
        setSubjectKeyId: true,
        allowedUses: CA_USES,
        validityPeriodHours: 10 * YEAR_HOURS,
      },
      // Renaming the cluster must not replace the root.
      { parent: this, ignoreChanges: ["subject"] },
    );
    return { certificate: certPem, key: privateKeyPem };
  }
}
