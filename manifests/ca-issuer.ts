import { CA_ISSUER, CA_SECRET } from "../config/issuer";
import type { KubernetesObject } from "./object";

export { CA_ISSUER, CA_SECRET };

export function caIssuer(): KubernetesObject {
  return {
    apiVersion: "cert-manager.io/v1",
    kind: "ClusterIssuer",
    metadata: { name: CA_ISSUER },
    spec: { ca: { secretName: CA_SECRET.name } },
  };
}
