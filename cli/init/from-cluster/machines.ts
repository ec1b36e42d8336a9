// The stack file's sections on the cluster and its machines, from what one control plane tells.
import { DEFAULT_PROXIES, REGISTRIES } from "../../../config/mirror";
import { CONTROL_PLANE_ROLE } from "../../../config/placement";
import { API_PORT } from "../../../config/topology";
import { imageTag, kubeVipSettings, ownArguments, ownCertificateNames } from "../../../hosts/adoption/host-settings";
import { addressOf, hostLines, ofKind } from "../../../hosts/adoption/live-objects";
import type { ClusterSetup, HostSetup } from "../../../hosts/adoption/setup";
import { byName } from "../../../lib/collections";
import { cidrRange, contains, networkOf, toAddress } from "../../../lib/ipv4";
import { valueAt } from "../../../lib/merge";
import type { KubernetesObject } from "../../../manifests/object";

/** Undefined and empty values are dropped later. */
export type Sections = Record<string, unknown>;

/** What Kubernetes and the layers set by themselves. */
const AUTOMATIC =
  /^(gpu$|(?!topology\.|node-role\.)([^/]*\.)?(kubernetes\.io|k8s\.io|nvidia\.com|cilium\.io|hami\.io|gpuplane\.io)\/|node-role\.kubernetes\.io\/(control-plane|worker)$)/;

function nodeOf(node: KubernetesObject, hasWorkers: boolean, gpu: object | undefined): Sections {
  const { name, labels = {} } = node.metadata;
  const isControlPlane = CONTROL_PLANE_ROLE in labels;
  const taints = (valueAt(node.spec, ["taints"]) ?? []) as { key: string; value?: string; effect: string }[];
  const isReserved = taints.some(({ key }) => key === CONTROL_PLANE_ROLE);
  return {
    name,
    address: addressOf(node),
    role: isControlPlane ? "control-plane" : "worker",
    schedulable: isControlPlane && isReserved !== hasWorkers ? !isReserved : undefined,
    gpu,
    labels: Object.fromEntries(Object.entries(labels).filter(([key]) => !AUTOMATIC.test(key))),
    taints: taints
      .filter(({ key }) => key !== CONTROL_PLANE_ROLE && !/^node\.(kubernetes|cilium)\.io\//.test(key))
      .map(({ key, value, effect }) => ({ key, value, effect })),
  };
}

export function nodesOf(cluster: ClusterSetup, gpuOf: (node: KubernetesObject) => object | undefined): Sections[] {
  const nodes = ofKind(cluster, "Node").toSorted((a, b) => byName(a.metadata, b.metadata));
  const hasWorkers = nodes.some(({ metadata }) => !(CONTROL_PLANE_ROLE in (metadata.labels ?? {})));
  return nodes.map((node) => nodeOf(node, hasWorkers, gpuOf(node)));
}

function mirrorOf({ registries, mirrorCa }: HostSetup, addresses: ReadonlyMap<string, string>): Sections {
  const split = (root = ""): string[] =>
    (/^(.+)\/(repository)\/([^/]+)\/v2$/.exec(root) ?? /^(.+)\/(v2)\/([^/]+)$/.exec(root))?.slice(1) ?? [];
  const [url, form] = split(registries["registry.k8s.io"]);
  const repositories = Object.entries(registries).map(([registry, root]) => {
    const [server, ownForm, name] = split(root);
    const whole = /\/v2(\/|$)/.test(root) ? root : `${root.replace(/\/$/, "")}/v2`;
    return [registry, server === url && ownForm === form && name ? name : whole] as const;
  });
  const isUsual = ([registry]: readonly [string, string]): boolean => REGISTRIES.some((each) => each === registry);
  const differs = ([registry, name]: readonly [string, string]): boolean =>
    !url || valueAt(DEFAULT_PROXIES, [registry]) !== name;
  return {
    url,
    address: url && addresses.get(new URL(url).hostname),
    style: form && (form === "v2" ? "path-routing" : "repository"),
    caCertificate: mirrorCa && `${mirrorCa}\n`,
    registries: Object.fromEntries(repositories.filter(isUsual).filter(differs)),
    otherRegistries: Object.fromEntries(repositories.filter((each) => !isUsual(each))),
  };
}

function dnsServersOf({ resolvConf }: HostSetup, { corefile }: ClusterSetup): string[] {
  const upstream = /^\s*forward\s+\.\s+([^{\n]*)/m.exec(corefile)?.[1] ?? "";
  const servers = upstream.includes("/") ? (resolvConf.match(/(?<=^nameserver\s+)\S+/gm) ?? []) : upstream.split(/\s+/);
  return servers.map((server) => server.replace(/:53$/, "")).filter((server) => /^(?!127\.)[\d.]+$/.test(server));
}

/** `served` is the Gateway's address, whose names have a key of their own. */
export function machineSections(host: HostSetup, cluster: ClusterSetup, served: string | undefined): Sections {
  const kubeadm = (...path: string[]): string | undefined => valueAt(cluster.kubeadm, path) as string | undefined;
  const addresses = new Map([...hostLines(cluster.corefile), ...hostLines(host.hostsFile)]);
  const vip = kubeVipSettings(host);
  const endpoint = kubeadm("controlPlaneEndpoint")?.replace(`:${API_PORT}`, "") ?? "";
  const isNamed = /[a-z]/.test(endpoint);
  const apiAddress = isNamed ? (addresses.get(endpoint) ?? vip.address ?? vip.vip_address) : endpoint;
  const apiName = isNamed ? endpoint : [...addresses].find(([, address]) => address === apiAddress)?.[0];
  const nodes = ofKind(cluster, "Node");
  const own = host.addresses.find(
    (cidr) => !cidr.endsWith("/32") && nodes.some((node) => contains(cidrRange(cidr), addressOf(node) ?? "0.0.0.0")),
  );
  const serviceCidr = kubeadm("networking", "serviceSubnet");
  const firstService = serviceCidr && !serviceCidr.includes(":") && toAddress(cidrRange(serviceCidr).first + 1);
  const written = (valueAt(cluster.kubeadm, ["apiServer", "certSANs"]) ?? []) as string[];
  const isNode = (name: string): boolean =>
    nodes.some((node) => node.metadata.name === name || addressOf(node) === name);
  const isImplied = (name: string): boolean =>
    [apiAddress, apiName, firstService].includes(name) || (isNode(name) && !written.includes(name));
  const mirror = mirrorOf(host, addresses);
  const mirrorName = typeof mirror.url === "string" ? new URL(mirror.url).hostname : undefined;
  const hours = parseInt(kubeadm("certificateValidityPeriod") ?? "8760h", 10);
  return {
    cluster: {
      name: kubeadm("clusterName"),
      adopt: true,
      apiAddress,
      apiName,
      apiLeaseSeconds: Number(vip.vip_leaseduration) || undefined,
      podCidr: kubeadm("networking", "podSubnet"),
      serviceCidr,
      dnsDomain: kubeadm("networking", "dnsDomain"),
      certificateNames: ownCertificateNames(host, isImplied),
      certificateDays: hours === 8760 ? undefined : Math.round(hours / 24),
      apiServerArgs: ownArguments(host, "apiServer"),
      controllerManagerArgs: ownArguments(host, "controllerManager"),
      schedulerArgs: ownArguments(host, "scheduler"),
    },
    network: {
      subnet: own && networkOf(own),
      dnsServers: dnsServersOf(host, cluster),
      ntpServers: host.timeServers,
      extraHosts: Object.fromEntries(
        [...addresses].filter(
          ([name, address]) => address !== served && !isNode(name) && name !== apiName && name !== mirrorName,
        ),
      ),
    },
    os: { firewall: host.hasFirewall ? "keep" : undefined, selinux: host.enforcesSelinux ? "enforcing" : undefined },
    mirror,
    versions: { ...host.versions, kubeVip: imageTag(host.pods["kube-vip"]), gatewayApi: cluster.gatewayApiVersion },
  };
}
