import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";

export interface CrdSource {
  /** Where the real one is, under the upstream folder. */
  readonly file: string;
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly plural: string;
  readonly scope: "Cluster" | "Namespaced";
}

function crd(
  project: string,
  apiVersion: string,
  kind: string,
  plural: string,
  scope: CrdSource["scope"],
  file?: string,
): CrdSource {
  const [group = "", version = ""] = apiVersion.split("/");
  return { file: `${project}/crds/${file ?? `${group}_${plural}`}.yaml`, group, version, kind, plural, scope };
}

const certManager = (kind: string, plural: string, scope: CrdSource["scope"] = "Namespaced"): CrdSource =>
  crd("cert-manager", "cert-manager.io/v1", kind, plural, scope);

export const CRDS = {
  certManager: [
    certManager("Certificate", "certificates"),
    certManager("CertificateRequest", "certificaterequests"),
    certManager("ClusterIssuer", "clusterissuers", "Cluster"),
    certManager("Issuer", "issuers"),
  ],
  gpuOperator: [crd("gpu-operator", "nvidia.com/v1", "ClusterPolicy", "clusterpolicies", "Cluster")],
  networkOperator: [
    crd("network-operator", "mellanox.com/v1alpha1", "NicClusterPolicy", "nicclusterpolicies", "Cluster"),
    crd("network-operator", "mellanox.com/v1alpha1", "MacvlanNetwork", "macvlannetworks", "Cluster"),
    crd(
      "network-operator",
      "k8s.cni.cncf.io/v1",
      "NetworkAttachmentDefinition",
      "network-attachment-definitions",
      "Namespaced",
      "k8s.cni.cncf.io_networkattachmentdefinitions_crd",
    ),
  ],
  /** The Network Operator creates these at run time. */
  late: [crd("network-operator", "nv-ipam.nvidia.com/v1alpha1", "IPPool", "ippools", "Namespaced")],
} as const;

/** The real CRD when there is an upstream folder; otherwise one that accepts any fields. */
export function crdText(source: CrdSource, upstreamDir: string | undefined): string {
  if (upstreamDir) return readFileSync(join(upstreamDir, source.file), "utf8");
  const { group, version, kind, plural, scope } = source;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return stringify({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources: { status: {} } }],
    },
  });
}
