import { readFileSync } from "node:fs";
import { reportReady, requiredEnv, retry, start } from "../host/program";
import { Client } from "../kube/client";
import { Cache, Controller } from "../kube/controller";
import { GATEWAY, LISTENER_SET, ListenerOwner, missingGatewayCrds } from "./gateway-api";
import { SECRET } from "../kube/kinds";
import { Kind, find } from "../kube/objects";
import { caInjector } from "./ca-injector";
import { SHIM_LABEL, shimCertificates } from "./gateway-shim";
import { Signer, issuerStatus, reconcileCertificate, signerOf } from "./issuing";
import { CERTIFICATE, CLUSTER_ISSUER, Certificate, ISSUER } from "./kinds";

const RENEWAL_CHECK_MS = 60_000;

interface Config {
  readonly enableGatewayAPI?: boolean;
  readonly gatewayAPI?: { readonly enabled?: boolean; readonly enableListenerSet?: boolean };
  readonly featureGates?: { readonly ListenerSets?: boolean };
}

function shimmedKinds({ enableGatewayAPI, gatewayAPI, featureGates }: Config): Kind<ListenerOwner>[] {
  if (!gatewayAPI?.enabled && !enableGatewayAPI) return [];
  return gatewayAPI?.enableListenerSet && featureGates?.ListenerSets ? [GATEWAY, LISTENER_SET] : [GATEWAY];
}

start(async () => {
  const client = Client.inCluster();
  const clusterNamespace = requiredEnv("CLUSTER_RESOURCE_NAMESPACE");
  const ownsSecrets = requiredEnv("ENABLE_CERTIFICATE_OWNER_REF") === "true";
  const kinds = shimmedKinds(JSON.parse(readFileSync("/etc/cert-manager/config.json", "utf8")) as Config);
  const plurals = kinds.map(({ plural }) => plural);
  const missing = await retry(() => missingGatewayCrds(client, plurals));
  if (missing.length > 0) throw new Error(`Gateway API is enabled, but there is no CRD for ${missing.join(", ")}`);

  const controller = new Controller(client);
  const secrets = controller.watch(SECRET, { fieldSelector: "type!=helm.sh/release.v1" });
  const certificates = controller.watch(CERTIFICATE);
  const issuers = controller.watch(ISSUER);
  const clusterIssuers = controller.watch(CLUSTER_ISSUER);
  const shimmed = controller.watch(CERTIFICATE, { labelSelector: SHIM_LABEL });
  const annotated: Cache<ListenerOwner>[] = kinds.map((kind) => controller.watch(kind));
  const injectAuthorities = caInjector(controller, certificates, secrets);
  setInterval(() => controller.trigger(), RENEWAL_CHECK_MS);
  reportReady();

  const signerFor = ({ metadata, spec: { issuerRef } }: Certificate): Signer => {
    const issuer =
      issuerRef.kind === "ClusterIssuer"
        ? find(clusterIssuers.items, undefined, issuerRef.name)
        : find(issuers.items, metadata.namespace, issuerRef.name);
    return issuer ? signerOf(issuer, secrets.items, clusterNamespace) : { problem: `no issuer "${issuerRef.name}"` };
  };

  await controller.run(async () => {
    const wanted = annotated.flatMap(({ kind, items }) => items.flatMap((owner) => shimCertificates(kind, owner)));
    // A Certificate that somebody else made is never taken over.
    const ours = wanted.filter(({ metadata: { namespace, name } }) => {
      const present = find(certificates.items, namespace, name);
      return !present || present.metadata.labels?.[SHIM_LABEL];
    });
    await Promise.all([
      injectAuthorities(),
      controller.sync(shimmed, ours),
      ...[issuers, clusterIssuers].flatMap(({ kind, items }) =>
        items.map((one) =>
          client.setStatus(kind, one, issuerStatus(one, signerOf(one, secrets.items, clusterNamespace))),
        ),
      ),
      ...certificates.items.map((one) => {
        const secret = find(secrets.items, one.metadata.namespace, one.spec.secretName);
        return reconcileCertificate(client, one, secret, signerFor(one), ownsSecrets);
      }),
    ]);
  });
});
