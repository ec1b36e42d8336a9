import { Conditions, KubeObject, Labels, kind } from "../kube/objects";

/** What goes into a certificate. */
export interface CertificateFields {
  readonly commonName?: string;
  readonly subject?: { readonly organizations?: readonly string[]; readonly serialNumber?: string };
  readonly dnsNames?: readonly string[];
  readonly ipAddresses?: readonly string[];
  readonly duration?: string;
  readonly isCA?: boolean;
  readonly usages?: readonly string[];
  readonly privateKey?: { readonly algorithm?: string; readonly size?: number; readonly rotationPolicy?: string };
}

export interface CertificateSpec extends CertificateFields {
  readonly secretName: string;
  readonly secretTemplate?: { readonly labels?: Labels; readonly annotations?: Labels };
  readonly renewBefore?: string;
  readonly issuerRef: { readonly name: string; readonly kind?: string };
}

export interface Certificate extends KubeObject {
  readonly spec: CertificateSpec;
  readonly status?: Conditions;
}

export interface Issuer extends KubeObject {
  readonly spec: { readonly selfSigned?: object; readonly ca?: { readonly secretName: string } };
  readonly status?: Conditions;
}

export const CERTIFICATE = kind<Certificate>("cert-manager.io/v1", "Certificate");
export const ISSUER = kind<Issuer>("cert-manager.io/v1", "Issuer");
export const CLUSTER_ISSUER = kind<Issuer>("cert-manager.io/v1", "ClusterIssuer");
