import { CA_ISSUER, CA_SECRET } from "../config/issuer";
import { NAMESPACES } from "../config/layers";
import type { GatewaySettings } from "../config/site";
import { wildcardCovers } from "./coredns";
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

export const GATEWAY = { name: "shared-gateway", namespace: NAMESPACES.gateway } as const;
/** Cilium makes it. */
export const GATEWAY_SERVICE = { namespace: GATEWAY.namespace, name: `cilium-gateway-${GATEWAY.name}` };

/** The name of both the Certificate and its Secret. */
export const WILDCARD_CERTIFICATE = "apps-wildcard-tls";

export interface SharedGatewaySettings extends GatewaySettings {
  /** The root CA's SHA-256 fingerprint, with or without colons. */
  readonly rootFingerprint?: string;
}

function isUnder(domain: string, name: string): boolean {
  return name === domain || wildcardCovers(domain, name);
}

export function wildcardCertificate(settings: SharedGatewaySettings): KubernetesObject {
  const { domain, address, hostnames, rootFingerprint } = settings;
  // A wildcard covers one label. Deeper names are added; names of other domains are for teams' ListenerSets.
  const deeper = hostnames.filter((name) => name.endsWith(`.${domain}`) && !isUnder(domain, name));
  return {
    apiVersion: "cert-manager.io/v1",
    kind: "Certificate",
    metadata: { name: WILDCARD_CERTIFICATE, namespace: GATEWAY.namespace },
    spec: {
      secretName: WILDCARD_CERTIFICATE,
      issuerRef: { group: "cert-manager.io", kind: "ClusterIssuer", name: CA_ISSUER },
      dnsNames: [`*.${domain}`, domain, ...[...new Set(deeper)].sort()],
      ipAddresses: [address],
      // cert-manager re-issues when the spec changes, and not when the issuer's CA does.
      ...(rootFingerprint && { subject: { serialNumber: rootFingerprint.replaceAll(":", "").toLowerCase() } }),
      duration: "2160h",
      renewBefore: "720h",
      privateKey: { algorithm: "ECDSA", size: 256, rotationPolicy: "Always" },
      usages: ["digital signature", "server auth"],
    },
  };
}

export function sharedGateway({ address, httpRedirect, listenerSets }: GatewaySettings): KubernetesObject {
  const from = (namespaces: "All" | "Same"): object => ({ namespaces: { from: namespaces } });
  return {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "Gateway",
    metadata: GATEWAY,
    spec: {
      gatewayClassName: "cilium",
      // The general pool matches its Service too, so it must ask for the reserved address.
      infrastructure: { annotations: { "lbipam.cilium.io/ips": address } },
      ...(listenerSets && { allowedListeners: from("All") }),
      // Neither listener names a host, so that requests to the bare address are served as well.
      listeners: [
        // A route with a hostname or a longer path would outrank the redirect, so teams' routes are kept off port 80.
        { name: "http", protocol: "HTTP", port: 80, allowedRoutes: from(httpRedirect ? "Same" : "All") },
        {
          name: "https",
          protocol: "HTTPS",
          port: 443,
          tls: { mode: "Terminate", certificateRefs: [{ kind: "Secret", name: WILDCARD_CERTIFICATE }] },
          allowedRoutes: from("All"),
        },
      ],
    },
  };
}

export function httpRedirectRoute(): KubernetesObject {
  return {
    apiVersion: "gateway.networking.k8s.io/v1",
    kind: "HTTPRoute",
    metadata: { name: "http-redirect", namespace: GATEWAY.namespace },
    spec: {
      parentRefs: [{ name: GATEWAY.name, sectionName: "http" }],
      rules: [{ filters: [{ type: "RequestRedirect", requestRedirect: { scheme: "https", statusCode: 301 } }] }],
    },
  };
}

export function gateway(settings: SharedGatewaySettings): KubernetesObject[] {
  return [
    wildcardCertificate(settings),
    sharedGateway(settings),
    ...(settings.httpRedirect ? [httpRedirectRoute()] : []),
  ];
}
