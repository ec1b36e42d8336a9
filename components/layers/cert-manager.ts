import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import type { SiteNames } from "../../config/apps/ownership";
import { CA_SECRET, MANAGED_BY, ROOTS_ANNOTATION } from "../../config/issuer";
import { LAYERS, RELEASES } from "../../config/layers";
import type { PodSecurityLevel } from "../../config/placement";
import { ISSUER_KEY_STEP } from "../../hosts/steps/layers";
import { condition } from "../../hosts/steps/readiness";
import { resultOf, REVISION_ANNOTATION, type Run } from "../../hosts/steps/run";
import { chainOf, fingerprintOf } from "../../lib/pem";
import { caIssuer } from "../../manifests/gateway";
import { issuerAdmission, issuerProbe } from "../../manifests/issuer-admission";
import { CA_KEY, CA_USES, type KeyPair, YEAR_HOURS } from "../root-ca";
import {
  APPLY_ANNOTATIONS,
  type Chart,
  ignoringRevision,
  Layer,
  type LayerArgs,
  type LayerOptions,
  referenceTo,
} from "./base/layer";

export interface CertManagerArgs extends LayerArgs {
  readonly chart: Chart;
  readonly podSecurity?: PodSecurityLevel;
}

export class CertManager extends Layer {
  constructor(name: string, { shell, chart, podSecurity = "restricted" }: CertManagerArgs, opts: LayerOptions) {
    super("CertManager", name, opts, LAYERS.certManager.name);
    const { namespace } = RELEASES.certManager;
    // The keys of a site's own ClusterIssuers live in this namespace.
    const home = this.namespace(namespace, { level: podSecurity, keep: true });
    const leftovers = {
      namespace,
      podSelector: "app.kubernetes.io/name=webhook",
      objects: ["secret/cert-manager-webhook-ca"],
    };
    const release = this.release(
      shell,
      RELEASES.certManager,
      chart,
      shell.sweeper(name, leftovers, this.following(home)),
    );
    const readiness = {
      what: "cert-manager and its webhook",
      namespace,
      workloads: RELEASES.certManager.name,
      // The provider does not retry an object that a webhook was not up for.
      admits: {
        apiVersion: "cert-manager.io/v1",
        kind: "Issuer",
        metadata: { name: "gpuplane-probe" },
        spec: { selfSigned: {} },
      },
    };
    shell.ready(name, { ...readiness, applied: [chart.path, chart.values] }, this.following(release));
    this.registerOutputs();
  }
}

export interface CaIssuerArgs extends LayerArgs {
  readonly rootCertificate: pulumi.Input<string>;
  /** Every root that clients are given, the one that signs first. Default: that one alone. */
  readonly trustBundle?: pulumi.Input<string>;
  /** The root's key, to sign an intermediate with; or a company's own intermediate. */
  readonly signer: { readonly rootKey: pulumi.Input<string> } | { readonly intermediate: KeyPair };
  /** All that it signs, as `issuerAdmissionSettings` gives it. Default: any name. */
  readonly admission?: SiteNames;
  /** A new revision writes the Secret again. */
  readonly run?: Run;
  /** Takes over the key that the cluster already has. */
  readonly adoptKey?: Run;
}

function base64(text: pulumi.Input<string>): pulumi.Output<string> {
  return pulumi.output(text).apply((plain) => Buffer.from(plain).toString("base64"));
}

/** The ClusterIssuer. The cluster holds only an intermediate; the root's key never reaches it. */
export class CaIssuer extends Layer {
  constructor(name: string, args: CaIssuerArgs, opts: LayerOptions) {
    super("CaIssuer", name, opts, LAYERS.caIssuer.name);
    const { shell, rootCertificate, trustBundle = rootCertificate, signer, admission, run } = args;
    const roots = pulumi.output(trustBundle).apply((pem) => chainOf(pem).map(fingerprintOf).join());
    const { certificate, key } =
      "intermediate" in signer ? signer.intermediate : this.intermediate(args, signer.rootKey);
    const secret = new k8s.core.v1.Secret(
      this.child(CA_SECRET.name),
      {
        metadata: {
          ...CA_SECRET,
          labels: { [MANAGED_BY.key]: MANAGED_BY.value },
          annotations: { ...APPLY_ANNOTATIONS, [REVISION_ANNOTATION]: run?.revision ?? "0", [ROOTS_ANNOTATION]: roots },
        },
        type: "kubernetes.io/tls",
        data: { "tls.crt": base64(certificate), "tls.key": base64(key), "ca.crt": base64(rootCertificate) },
      },
      { ...this.following(), ...ignoringRevision(run, "metadata") },
    );
    const issuer = caIssuer();
    const statuses = [condition(referenceTo(issuer), "Ready")];
    const policy = this.applyAll(admission ? issuerAdmission(admission) : []);
    const loaded = admission && { admits: issuerProbe(admission), applied: admission };
    const readiness = { what: "the ClusterIssuer", namespace: CA_SECRET.namespace, statuses, ...loaded };
    shell.ready(name, readiness, this.following(...this.applyAll([issuer], secret, ...policy)));
    this.registerOutputs();
  }

  /** Renewal keeps the key and the name, so the certificates issued before it stay good. */
  private intermediate({ shell, rootCertificate, adoptKey }: CaIssuerArgs, rootKey: pulumi.Input<string>): KeyPair {
    const parent = { parent: this };
    const made = new tls.PrivateKey(this.child("intermediate-ca-key"), CA_KEY, parent);
    const adopted = this.step(shell, ISSUER_KEY_STEP, { run: adoptKey, secretResult: true }, this.following());
    const key = pulumi.secret(
      pulumi
        .all([adopted.stdout, made.privateKeyPem])
        .apply(([old, fresh]) => Buffer.from(resultOf(old), "base64").toString() || fresh),
    );
    const subject = { commonName: "gpuplane intermediate CA" };
    const request = new tls.CertRequest(this.child("intermediate-ca-request"), { privateKeyPem: key, subject }, parent);
    const signed = new tls.LocallySignedCert(
      this.child("intermediate-ca"),
      {
        certRequestPem: request.certRequestPem,
        caCertPem: rootCertificate,
        caPrivateKeyPem: rootKey,
        isCaCertificate: true,
        setSubjectKeyId: true,
        allowedUses: CA_USES,
        // As long as the root, since only a run renews it.
        validityPeriodHours: 10 * YEAR_HOURS,
        earlyRenewalHours: 9 * YEAR_HOURS,
      },
      { ...parent, ignoreChanges: ["validityPeriodHours", "earlyRenewalHours"] },
    );
    return { certificate: signed.certPem, key };
  }
}
