import { type HostEntry, hostsFileLine } from "../config/topology";
import type { KubernetesObject } from "./object";

export interface CoreDnsSettings {
  readonly dnsDomain: string;
  readonly hosts: readonly HostEntry[];
  /** Empty on a network with no DNS. */
  readonly dnsServers: readonly string[];
  /** Every name directly under it resolves as the domain itself does. */
  readonly wildcardDomain?: string;
}

function block(head: string, body: readonly string[]): string[] {
  return [`${head} {`, ...body.map((line) => `    ${line}`), "}"];
}

function resolvers({ dnsDomain, dnsServers }: CoreDnsSettings): string[] {
  const kubernetes = `kubernetes ${dnsDomain} in-addr.arpa ip6.arpa`;
  const options = ["pods insecure", "ttl 30"];
  // With nobody to ask, this plugin also takes the root zone, and so answers NXDOMAIN for every unknown name.
  // Left to no plugin, those would get SERVFAIL, which clients retry. A `template` would run first and hide the rest.
  if (dnsServers.length === 0) return block(`${kubernetes} .`, options);
  return [
    ...block(kubernetes, [...options, "fallthrough in-addr.arpa ip6.arpa"]),
    ...block(`forward . ${dnsServers.join(" ")}`, ["max_concurrent 1000"]),
    "loop",
  ];
}

export function wildcardCovers(domain: string, name: string): boolean {
  return name.includes(".") && name.slice(name.indexOf(".") + 1) === domain;
}

/** `rewrite` runs before `hosts`, so names with an address of their own must be let through first. */
function wildcard({ wildcardDomain: domain, hosts }: CoreDnsSettings): string[] {
  if (!domain) return [];
  const listed = hosts
    .filter(({ names }) => !names.includes(domain))
    .flatMap(({ names }) => names.filter((name) => name.endsWith(`.${domain}`)));
  return [
    ...listed.map((name) => `rewrite stop name exact ${name}. ${name}.`),
    `rewrite stop name regex ^[^.]+\\.${domain.replaceAll(".", "\\.")}\\.$ ${domain}. answer auto`,
  ];
}

export function corefile(settings: CoreDnsSettings): string {
  const server = block(".:53", [
    "errors",
    ...block("health", ["lameduck 5s"]),
    "ready",
    ...wildcard(settings),
    ...block("hosts", [...settings.hosts.map(hostsFileLine), "ttl 30", "fallthrough"]),
    ...resolvers(settings),
    "prometheus :9153",
    ...block("cache 30", [`disable success ${settings.dnsDomain}`, `disable denial ${settings.dnsDomain}`]),
    "reload",
    "loadbalance",
  ]);
  return `${server.join("\n")}\n`;
}

/** kubeadm makes this ConfigMap; only its content is ours. */
export function coreDnsConfigMap(settings: CoreDnsSettings): KubernetesObject {
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "coredns", namespace: "kube-system" },
    data: { Corefile: corefile(settings) },
  };
}
