import * as k8s from "@pulumi/kubernetes";
import { LAYERS } from "../../config/layers";
import { REVISION_ANNOTATION, type Run } from "../../hosts/steps/run";
import { configDigestAnnotation } from "../../lib/digest";
import { coreDnsConfigMap, type CoreDnsSettings } from "../../manifests/coredns";
import { APPLY_ANNOTATIONS, ignoringRevision, Layer, type LayerOptions } from "./base/layer";

export interface CoreDnsArgs {
  readonly settings: CoreDnsSettings;
  /** A new revision applies the Corefile again. */
  readonly run?: Run;
}

/** kubeadm's CoreDNS with our Corefile. */
export class CoreDns extends Layer {
  constructor(name: string, { settings, run }: CoreDnsArgs, opts: LayerOptions) {
    super("CoreDns", name, opts, LAYERS.coreDns.name);
    const { metadata, data } = coreDnsConfigMap(settings);
    const revision = { [REVISION_ANNOTATION]: run?.revision ?? "0" };
    // Deleting a patch would remove the Corefile, not restore kubeadm's.
    const kept = { retainOnDelete: true };

    const config = new k8s.core.v1.ConfigMapPatch(
      this.child("coredns"),
      { metadata: { ...metadata, annotations: { ...APPLY_ANNOTATIONS, ...revision } }, data },
      { ...this.following(), ...kept, ...ignoringRevision(run, "metadata") },
    );
    // New pods read it at once; old ones may be in a crash loop. They cannot start before Cilium, so this does not wait.
    new k8s.apps.v1.DeploymentPatch(
      this.child("coredns-restart"),
      {
        metadata: { ...metadata, annotations: { ...APPLY_ANNOTATIONS, "pulumi.com/skipAwait": "true" } },
        spec: { template: { metadata: { annotations: { ...configDigestAnnotation(data), ...revision } } } },
      },
      { ...this.following(config), ...kept, ...ignoringRevision(run, "spec.template.metadata") },
    );
    this.registerOutputs();
  }
}
