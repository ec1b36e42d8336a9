import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import { nameInGeneration, type RootGenerations } from "../config/issuer";
import type { Secrets } from "../config/secrets";
import { chainOf, fingerprintOf, privateKeyAlone } from "../lib/pem";
import { childNames } from "./layers/base/names";

export const YEAR_HOURS = 365 * 24;
export const CA_KEY = { algorithm: "ECDSA", ecdsaCurve: "P256" };
export const CA_USES = ["cert_signing", "crl_signing", "digital_signature"];

export interface KeyPair {
  readonly certificate: pulumi.Input<string>;
  readonly key: pulumi.Input<string>;
}

export interface RootCaArgs {
  readonly clusterName: string;
  readonly supplied: Pick<Secrets, Extract<keyof Secrets, `${string}Ca${"Certificate" | "Key"}`>>;
  /** Default: the first alone. */
  readonly generations?: RootGenerations;
  /** Gives the first generation, where the cluster came with a root. */
  readonly adopted?: (parent: pulumi.Resource) => KeyPair;
}

/** The roots that clients trust: the site's own, or made here. They go with no layer, so no switch loses one. */
export class RootCa extends pulumi.ComponentResource {
  /** The root that signs. */
  readonly certificate: pulumi.Output<string>;
  /** Absent where the site gave only its company's intermediate. */
  readonly key?: pulumi.Output<string>;
  readonly signer: { readonly rootKey: pulumi.Input<string> } | { readonly intermediate: KeyPair };
  /** Changes with the root that signs, and is known before that root is made. */
  readonly identity: string;
  /** The root that signs, then the next and the previous one. */
  readonly trustBundle: pulumi.Output<string>;
  /** During a rotation, the keys of the other roots that were made here, by generation. */
  readonly spareKeys?: pulumi.Output<Record<string, string>>;
  private readonly child: (name: string) => string;

  constructor(name: string, args: RootCaArgs, opts: pulumi.ComponentResourceOptions) {
    const names = childNames("RootCa", name, "root-ca");
    super("gpuplane:index:RootCa", name, {}, pulumi.mergeOptions(opts, names.options));
    this.child = names.of;
    const { clusterName, supplied, generations: { current, next, previous } = { current: 1 } } = args;
    const { rootCaCertificate, rootCaKey, intermediateCaCertificate, intermediateCaKey } = supplied;
    const make = (generation: number): KeyPair =>
      generation === 1 && args.adopted ? args.adopted(this) : this.make(clusterName, generation);
    const made = rootCaCertificate ? undefined : make(current);
    // In the provider's own spelling, so that supplying the root that the stack made changes nothing.
    this.certificate = pulumi.output(made?.certificate ?? chainOf(rootCaCertificate ?? "")[0] ?? "");
    this.identity = fingerprintOf(rootCaCertificate) ?? `generation ${current}`;
    const key = made?.key ?? (rootCaKey && `${privateKeyAlone(rootCaKey).replaceAll("\r", "").trim()}\n`);
    this.key = key ? pulumi.secret(key) : undefined;
    if (intermediateCaCertificate && intermediateCaKey) {
      const certificate = chainOf(intermediateCaCertificate).join("");
      this.signer = { intermediate: { certificate, key: pulumi.secret(privateKeyAlone(intermediateCaKey)) } };
    } else if (this.key) {
      this.signer = { rootKey: this.key };
    } else {
      throw new Error("rootCaCertificate needs rootCaKey, or an intermediate with its key.");
    }

    const spares = [...new Set([next, previous])].flatMap((generation) =>
      generation && !(made && generation === current) ? [{ generation, ...make(generation) }] : [],
    );
    const others = [supplied.nextRootCaCertificate, supplied.previousRootCaCertificate].flatMap((pem = "") =>
      chainOf(pem).slice(0, 1),
    );
    this.trustBundle = pulumi
      .all([this.certificate, ...spares.map(({ certificate }) => certificate), ...others])
      .apply((roots) => [...new Set(roots)].join(""));
    if (spares.length > 0) {
      this.spareKeys = pulumi.secret(Object.fromEntries(spares.map((spare) => [spare.generation, spare.key])));
    }
    this.registerOutputs();
  }

  private make(clusterName: string, generation: number): KeyPair {
    const { privateKeyPem } = new tls.PrivateKey(this.child(nameInGeneration("root-ca-key", generation)), CA_KEY, {
      parent: this,
    });
    const { certPem } = new tls.SelfSignedCert(
      this.child(nameInGeneration("root-ca", generation)),
      {
        privateKeyPem,
        // Some clients look a root up by its name alone.
        subject: { commonName: `gpuplane ${clusterName} root CA${generation === 1 ? "" : ` ${generation}`}` },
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
