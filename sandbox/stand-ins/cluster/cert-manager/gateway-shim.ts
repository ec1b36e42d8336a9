import { ListenerOwner } from "./gateway-api";
import { Kind, Manifest, ownedBy } from "../kube/objects";

export const SHIM_LABEL = "stand-in.test/gateway-shim";

/** One Certificate per Secret that the listeners of an annotated Gateway or ListenerSet name. */
export function shimCertificates(kind: Kind, owner: ListenerOwner): Manifest[] {
  const { namespace, annotations = {}, deletionTimestamp } = owner.metadata;
  const clusterIssuer = annotations["cert-manager.io/cluster-issuer"];
  const issuer = clusterIssuer ?? annotations["cert-manager.io/issuer"];
  if (!issuer || deletionTimestamp) return [];

  const hostsBySecret = new Map<string, Set<string>>();
  for (const { hostname, tls } of owner.spec.listeners) {
    if (!hostname || (tls?.mode ?? "Terminate") !== "Terminate") continue;
    for (const { name } of tls?.certificateRefs?.filter((one) => (one.namespace ?? namespace) === namespace) ?? []) {
      hostsBySecret.set(name, (hostsBySecret.get(name) ?? new Set<string>()).add(hostname));
    }
  }
  return [...hostsBySecret].map(([name, hosts]) => ({
    metadata: { name, namespace, labels: { [SHIM_LABEL]: "true" }, ownerReferences: ownedBy(kind, owner) },
    spec: {
      secretName: name,
      dnsNames: [...hosts],
      issuerRef: { group: "cert-manager.io", kind: clusterIssuer ? "ClusterIssuer" : "Issuer", name: issuer },
    },
  }));
}
