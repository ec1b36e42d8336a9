import { Secret, Service, loadBalancerAddress, secretText } from "../../kube/kinds";
import { KubeObject, find, kind } from "../../kube/objects";
import { VirtualHost } from "./routing";

interface FilterChain {
  readonly filterChainMatch?: { readonly serverNames?: readonly string[] };
  readonly filters: readonly { readonly typedConfig: { readonly rds?: { readonly routeConfigName: string } } }[];
  readonly transportSocket?: {
    readonly typedConfig: {
      readonly commonTlsContext: { readonly tlsCertificateSdsSecretConfigs?: readonly { readonly name: string }[] };
    };
  };
}

/** What the operator makes of a Gateway. A resource is a listener, a route table or something that is not read. */
export interface EnvoyConfig extends KubeObject {
  readonly spec: {
    readonly services?: readonly {
      readonly name: string;
      readonly namespace: string;
      readonly listener?: string;
      readonly ports?: readonly number[];
    }[];
    readonly resources: readonly {
      readonly name: string;
      readonly filterChains?: readonly FilterChain[];
      readonly virtualHosts?: readonly VirtualHost[];
    }[];
  };
}

export const ENVOY_CONFIG = kind<EnvoyConfig>("cilium.io/v2", "CiliumEnvoyConfig");

export interface Chain {
  readonly secure: boolean;
  readonly serverNames: readonly string[];
  readonly certificate?: { readonly cert: string; readonly key: string };
  readonly virtualHosts: readonly VirtualHost[];
}

/** A Service's ports that one listener serves. */
export interface Frontend {
  readonly addresses: readonly string[];
  readonly ports: readonly number[];
  readonly chains: readonly Chain[];
  /** Where a cluster, NAMESPACE:SERVICE:PORT, is reached. */
  readonly backend: (cluster: string) => { readonly host: string; readonly port: number } | undefined;
}

function chainOf({ spec }: EnvoyConfig, chain: FilterChain, secrets: readonly Secret[]): Chain {
  const table = chain.filters[0]?.typedConfig.rds?.routeConfigName;
  const tls = chain.transportSocket?.typedConfig.commonTlsContext;
  const [namespace, name = ""] = tls?.tlsCertificateSdsSecretConfigs?.[0]?.name.split("/") ?? [];
  const [cert, key] = ["tls.crt", "tls.key"].map((file) => secretText(find(secrets, namespace, name), file));
  return {
    secure: tls !== undefined,
    serverNames: chain.filterChainMatch?.serverNames ?? ["*"],
    certificate: cert && key ? { cert, key } : undefined,
    virtualHosts: spec.resources.find((one) => one.name === table && one.virtualHosts)?.virtualHosts ?? [],
  };
}

export function frontends(
  configs: readonly EnvoyConfig[],
  services: readonly Service[],
  secrets: readonly Secret[],
): Frontend[] {
  const backend: Frontend["backend"] = (cluster) => {
    const [namespace, name = "", port] = cluster.split(":");
    const host = find(services, namespace, name)?.spec.clusterIP;
    return host ? { host, port: Number(port) } : undefined;
  };
  return configs.flatMap((config) =>
    (config.spec.services ?? []).flatMap(({ name, namespace, listener, ports = [] }) => {
      const service = find(services, namespace, name);
      const addresses = [service?.spec.clusterIP, loadBalancerAddress(service)].filter((one) => one !== undefined);
      const served = config.spec.resources.find((one) => one.filterChains && (!listener || one.name === listener));
      const chains = (served?.filterChains ?? []).map((chain) => chainOf(config, chain, secrets));
      return addresses.length > 0 && ports.length > 0 ? [{ addresses, ports, chains, backend }] : [];
    }),
  );
}
