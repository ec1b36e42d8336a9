import { Cache, Controller } from "../kube/controller";
import { Secret } from "../kube/kinds";
import { KubeObject, find, keyOf, kind } from "../kube/objects";
import { Certificate } from "./kinds";

interface WebhookConfiguration extends KubeObject {
  readonly webhooks?: readonly { readonly clientConfig: { readonly caBundle?: string } }[];
}

/** Keeps the `caBundle` of annotated webhook configurations equal to a Certificate's or a Secret's `ca.crt`. */
export function caInjector(
  controller: Controller,
  certificates: Cache<Certificate>,
  secrets: Cache<Secret>,
): () => Promise<void> {
  const caches = ["Mutating", "Validating"].map((type) =>
    controller.watch(kind<WebhookConfiguration>("admissionregistration.k8s.io/v1", `${type}WebhookConfiguration`)),
  );
  const sourceOf = ({ metadata: { annotations = {} } }: KubeObject): Secret | undefined => {
    const certificate = certificates.items.find((one) => keyOf(one) === annotations["cert-manager.io/inject-ca-from"]);
    return certificate
      ? find(secrets.items, certificate.metadata.namespace, certificate.spec.secretName)
      : secrets.items.find((one) => keyOf(one) === annotations["cert-manager.io/inject-ca-from-secret"]);
  };
  return async () => {
    for (const cache of caches) {
      for (const configuration of cache.items) {
        const { metadata, webhooks = [] } = configuration;
        const caBundle = sourceOf(configuration)?.data?.["ca.crt"];
        if (!caBundle || webhooks.every(({ clientConfig }) => clientConfig.caBundle === caBundle)) continue;
        await controller.client.patch(cache.kind, metadata, {
          metadata: { resourceVersion: metadata.resourceVersion },
          webhooks: webhooks.map((webhook) => ({ ...webhook, clientConfig: { ...webhook.clientConfig, caBundle } })),
        });
      }
    }
  };
}
