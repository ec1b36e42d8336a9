// The stack file's sections on the layers, from the releases and objects of a running cluster.
import { ownHamiNodes } from "../../../config/chart-settings";
import { CHART_KEYS, type ChartKey, LAYERS } from "../../../config/layers";
import { HAMI_PLUGIN_LABEL } from "../../../config/placement";
import { hostLines, liveObject, ofKind, rangesOf, runsImage } from "../../../hosts/adoption/live-objects";
import type { ClusterSetup, LiveRelease } from "../../../hosts/adoption/setup";
import { sizeOf, toAddress, toNumber } from "../../../lib/ipv4";
import { descend, valueAt } from "../../../lib/merge";
import { GATEWAY, WILDCARD_CERTIFICATE } from "../../../manifests/gateway";
import type { KubernetesObject } from "../../../manifests/object";
import { RDMA_PLUGIN_IMAGE } from "../../../manifests/mellanox";
import type { Sections } from "./machines";

export function releaseOf({ releases }: ClusterSetup, key: ChartKey): LiveRelease | undefined {
  return releases.find(({ chart }) => chart === LAYERS[key].name);
}

function listAt(root: unknown, ...path: string[]): unknown[] {
  return (valueAt(root, path) ?? []) as unknown[];
}

export function gpuOf(
  cluster: ClusterSetup,
  { metadata: { name, labels = {} } }: KubernetesObject,
): object | undefined {
  // As in NVIDIA-H200 and NVIDIA-A100-SXM4-80GB.
  const model = /[a-z]*\d[a-z\d]*/.exec(labels["nvidia.com/gpu.product"]?.toLowerCase() ?? "")?.[0];
  const hami = releaseOf(cluster, "hami");
  if (!model || !hami) return model ? { model } : undefined;
  if (labels[HAMI_PLUGIN_LABEL.key] !== HAMI_PLUGIN_LABEL.value) return { model, mode: "whole" };
  const own = ownHamiNodes(hami.values)?.find((entry) => entry.name === name)?.devicesplitcount;
  return { model, splitCount: own ?? valueAt(hami.values, ["devicePlugin", "deviceSplitCount"]) };
}

export function gatewayAddressOf(cluster: ClusterSetup): string | undefined {
  return valueAt(liveObject(cluster, "Gateway", GATEWAY), ["status", "addresses", 0, "value"]) as string | undefined;
}

function gatewayOf(cluster: ClusterSetup, address: string): Sections {
  const certificate = liveObject(cluster, "Certificate", { name: WILDCARD_CERTIFICATE, namespace: GATEWAY.namespace });
  const signed = listAt(certificate?.spec, "dnsNames").map(String);
  const domain = signed.find((name) => name.startsWith("*."))?.slice(2);
  const routes = ["HTTPRoute", "GRPCRoute"]
    .flatMap((kind) => ofKind(cluster, kind))
    .filter(({ spec }) => listAt(spec, "parentRefs").some((parent) => valueAt(parent, ["name"]) === GATEWAY.name));
  const redirects = ({ metadata, spec }: KubernetesObject): boolean =>
    metadata.namespace === GATEWAY.namespace && [...descend(spec)].some(([, value]) => value === "RequestRedirect");
  const resolved = hostLines(cluster.corefile).flatMap(([name, to]) => (to === address ? [name] : []));
  const owners = routes.flatMap(({ metadata: { namespace }, spec }) =>
    listAt(spec, "hostnames").flatMap((name) =>
      `.${String(name)}`.endsWith(`.${namespace}.${domain}`) ? [] : [[name, namespace]],
    ),
  );
  return {
    address,
    domain,
    httpRedirect: routes.some(redirects) ? undefined : false,
    listenerSets:
      valueAt(liveObject(cluster, "Gateway", GATEWAY)?.spec, ["allowedListeners", "namespaces", "from"]) === "All",
    hostnames: [...new Set([...resolved, ...signed])].filter((name) => name !== domain && name !== `*.${domain}`),
    owners: Object.fromEntries(owners as [string, string][]),
  };
}

/** The largest that any Service may take from, if its addresses are in one run. */
function generalPool(cluster: ClusterSetup): KubernetesObject | undefined {
  const size = (pool: KubernetesObject): number => rangesOf(pool).reduce((sum, range) => sum + sizeOf(range), 0);
  return ofKind(cluster, "CiliumLoadBalancerIPPool")
    .filter((pool) => !pool.spec?.serviceSelector && !pool.spec?.disabled && rangesOf(pool).length === 1)
    .sort((a, b) => size(b) - size(a))[0];
}

function loadBalancerOf(cluster: ClusterSetup, gateway: string | undefined): Sections | undefined {
  const [range] = rangesOf(generalPool(cluster) ?? {});
  if (!range) return undefined;
  const isGateway = (address: number): number => Number(gateway !== undefined && address === toNumber(gateway));
  return {
    start: toAddress(range.first + isGateway(range.first)),
    stop: toAddress(range.last - isGateway(range.last)),
  };
}

export function layerSections(cluster: ClusterSetup): Sections {
  const address = gatewayAddressOf(cluster);
  const unless = (present: unknown): false | undefined => (present ? undefined : false);
  const [policy] = ofKind(cluster, "CiliumL2AnnouncementPolicy");
  return {
    versions: Object.fromEntries(CHART_KEYS.map((key) => [key, releaseOf(cluster, key)?.version])),
    gatewayApi: { enabled: unless(cluster.gatewayApiVersion) },
    loadBalancer: loadBalancerOf(cluster, address),
    l2: {
      enabled: unless(policy),
      nodeSelector: valueAt(policy?.spec, ["nodeSelector", "matchLabels"]),
      interfaces: policy?.spec?.interfaces,
    },
    gateway: address && gatewayOf(cluster, address),
    gpu: { enabled: unless(releaseOf(cluster, "gpuOperator")), mode: releaseOf(cluster, "hami") && "hami" },
    networkOperator: { enabled: unless(releaseOf(cluster, "networkOperator")) },
    certManager: { enabled: unless(releaseOf(cluster, "certManager")) },
  };
}

/** What the cluster has and no key describes. Each stays as it is. */
export function unmanaged(cluster: ClusterSetup): string[] {
  const named = ({ kind, metadata: { namespace, name } }: KubernetesObject): string =>
    `the ${kind} ${namespace ? `${namespace}/` : ""}${name}`;
  const gateway = toNumber(gatewayAddressOf(cluster) ?? "0.0.0.0");
  const isOurs = (pool: KubernetesObject): boolean =>
    pool === generalPool(cluster) || rangesOf(pool).every(({ first, last }) => first === gateway && last === gateway);
  const policy = ofKind(cluster, "NicClusterPolicy")[0]?.spec ?? {};
  const unknownCards = ofKind(cluster, "Node").filter(
    (node) => Number(valueAt(node, ["status", "capacity", "nvidia.com/gpu"])) > 0 && !gpuOf(cluster, node),
  );
  return [
    ...cluster.releases
      .filter(({ chart }) => !CHART_KEYS.some((key) => LAYERS[key].name === chart))
      .map(({ namespace, name }) => `the Helm release ${namespace}/${name}`),
    ...[
      ...ofKind(cluster, "CiliumLoadBalancerIPPool").filter((pool) => !isOurs(pool)),
      ...ofKind(cluster, "Gateway").filter((each) => each !== liveObject(cluster, "Gateway", GATEWAY)),
      ...ofKind(cluster, "MacvlanNetwork"),
      ...ofKind(cluster, "DaemonSet").filter((each) => runsImage(each, RDMA_PLUGIN_IMAGE)),
    ].map(named),
    ...Object.keys(policy)
      .filter((key) => !["secondaryNetwork", "nvIpam", "tolerations"].includes(key))
      .map((key) => `${key} in the NicClusterPolicy`),
    ...unknownCards.map(({ metadata }) => `the GPUs of ${metadata.name}, whose model no label tells`),
  ];
}
