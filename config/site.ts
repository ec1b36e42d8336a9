import type { Versions } from "./versions";

/** Free-form settings that are merged over ours: Helm values, kubelet's or containerd's config. */
export type Overrides = Readonly<Record<string, unknown>>;

export const REGISTRIES = ["docker.io", "registry.k8s.io", "nvcr.io", "quay.io", "ghcr.io"] as const;
export type Registry = (typeof REGISTRIES)[number];

export interface SshEndpoint {
  readonly address: string;
  readonly port: number;
  readonly user: string;
  /** `type base64`, as in known_hosts. */
  readonly hostKey?: string;
}

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
}

export interface SiteNode {
  readonly name: string;
  readonly address: string;
  readonly role: "control-plane" | "worker";
  readonly state: "present" | "absent";
  /** The site's SSH settings with this node's own over them. */
  readonly ssh: SshEndpoint;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  readonly gpu?: { readonly model: string; readonly splitCount: number };
  /** `vendor` is a PCI vendor id in lower case. */
  readonly rdma?: { readonly vendor: string; readonly interfaces: readonly string[] };
}

export interface Mirror {
  /** Without a trailing slash; it may have a path. */
  readonly url: string;
  /** Absent where DNS resolves the mirror's name, or the URL holds an address. */
  readonly address?: string;
  readonly style: "auto" | "repository" | "path-routing";
  /** PEM. */
  readonly caCertificate?: string;
  /** For each registry, a Nexus repository's name or the whole URL of its API root. */
  readonly registries: Readonly<Record<Registry, string>>;
  readonly kubernetesRepository: string;
  readonly bundleRepository: string;
  /** The folder in `bundleRepository` that holds SHA256SUMS. */
  readonly bundlePath: string;
}

export interface SecondaryNetwork {
  readonly name: string;
  readonly namespace: string;
  readonly interface: string;
  readonly subnet: string;
  readonly gateway?: string;
  readonly perNodeBlockSize: number;
  readonly mtu?: number;
  /** Node names; empty for all. */
  readonly nodes: readonly string[];
}

interface Layer {
  readonly enabled: boolean;
}

interface ChartLayer extends Layer {
  readonly values: Overrides;
}

export interface LoadBalancerSettings {
  readonly start: string;
  readonly stop: string;
}

export interface GatewaySettings {
  readonly address: string;
  readonly domain: string;
  readonly httpRedirect: boolean;
  readonly listenerSets: boolean;
  /** Names that pods and the clients' hosts-file lines resolve to the Gateway. */
  readonly hostnames: readonly string[];
}

/** A stack file, checked and with every default filled in. It holds no secret. */
export interface Site {
  readonly cluster: {
    readonly name: string;
    readonly apiAddress: string;
    readonly apiName: string;
    readonly podCidr: string;
    readonly serviceCidr: string;
    readonly dnsDomain: string;
    readonly workerBatchSize: number;
    readonly layerTimeoutSeconds: number;
    readonly allowDestroy: boolean;
    readonly ignorePreflightErrors: readonly string[];
    readonly kubelet: Overrides;
  };
  readonly network: {
    readonly subnet: string;
    readonly dnsServers: readonly string[];
    readonly ntpServers: readonly string[];
    /** Name to address. */
    readonly extraHosts: Readonly<Record<string, string>>;
  };
  readonly ssh: {
    readonly bastion?: SshEndpoint;
    /** Absent for `~/.ssh/known_hosts`. */
    readonly knownHostsFile?: string;
    readonly acceptNewHostKeys: boolean;
  };
  /** The nodes with `state: present`, sorted by name so that reordering the file changes nothing. */
  readonly nodes: readonly SiteNode[];
  /** The nodes with `state: absent`, sorted by name. */
  readonly leavingNodes: readonly SiteNode[];
  readonly os: {
    readonly selinux: "permissive" | "enforcing";
    readonly firewall: "disable" | "keep";
    readonly holdPackages: boolean;
    readonly sysctls: Readonly<Record<string, string>>;
  };
  readonly containerd: { readonly config: Overrides };
  readonly mirror: Mirror;
  readonly versions: Versions;
  /** Check ids, each alone or as `id:node`. */
  readonly checks: { readonly waive: readonly string[] };
  readonly coreDns: Layer;
  readonly gatewayApi: Layer;
  readonly cilium: ChartLayer;
  /** Absent when the layer is off. */
  readonly loadBalancer?: LoadBalancerSettings;
  readonly l2: Layer & {
    readonly nodeSelector: Readonly<Record<string, string>>;
    /** Regular expressions; empty for the interface that holds each node's address. */
    readonly interfaces: readonly string[];
  };
  readonly gpu: Layer & {
    readonly mode: "whole" | "hami";
    readonly switchWithRunningPods: boolean;
    readonly operator: { readonly values: Overrides };
    readonly hami: { readonly values: Overrides };
  };
  readonly networkOperator: ChartLayer & { readonly secondaryNetworks: readonly SecondaryNetwork[] };
  readonly rdma: Layer & {
    readonly resourceName: string;
    readonly maxPods: number;
    readonly connectXDriver: Layer & { readonly version: string };
  };
  readonly certManager: ChartLayer & {
    /** The SHA-256 fingerprint of a root that the cluster trusts today and may give up. */
    readonly replaceRoot?: string;
  };
  /** Absent when the layer is off. */
  readonly gateway?: GatewaySettings;
}
