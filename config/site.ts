import type { Apps } from "./apps";
import type { Settings } from "./changes/edits";
import type { LayerSettings } from "./layer-settings";
import type { Mirror } from "./mirror";
import type { Stack } from "./schema";
import type { PrivateRegistry } from "./schema/registries";
import type { Versions } from "./versions";

export type { GatewaySettings, LoadBalancerSettings, SecondaryNetwork } from "./layer-settings";
export { type Mirror, REGISTRIES, type Registry } from "./mirror";

/** Free-form settings that are merged over ours: Helm values, kubelet's or containerd's config. */
export type Overrides = Readonly<Record<string, unknown>>;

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
  readonly state: "present" | "offline" | "absent" | "lost";
  readonly hold: boolean;
  /** The site's SSH settings with this node's own over them. */
  readonly ssh: SshEndpoint;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  /** `isReserved` has the default. */
  readonly schedulable?: boolean;
  /** Its own; `kubeletOverridesOf` lays them over the cluster's. */
  readonly kubelet?: Overrides;
  readonly dataDir?: string;
  /** Without a `mode` of its own it has the site's; `gpuModeOf` says which. */
  readonly gpu?: { readonly model: string; readonly mode?: "whole" | "hami"; readonly splitCount: number };
  /** `vendor` is a PCI vendor id in lower case. */
  readonly rdma?: { readonly vendor: string; readonly interfaces: readonly string[] };
}

/** A stack file, checked and with every default filled in. It holds no secret. */
export interface Site extends LayerSettings {
  readonly cluster: {
    readonly name: string;
    readonly apiAddress: string;
    readonly apiName: string;
    readonly admins: readonly string[];
    readonly podCidr: string;
    readonly serviceCidr: string;
    readonly dnsDomain: string;
    readonly certificateNames: readonly string[];
    readonly certificateDays: number;
    readonly renewBeforeDays: number;
    readonly apiServerArgs: Overrides;
    readonly controllerManagerArgs: Overrides;
    readonly schedulerArgs: Overrides;
    /** A number of workers, also where the stack file gives a share. */
    readonly maxUnavailable: number;
    readonly drainTimeoutSeconds: number;
    readonly drainGpuJobs: boolean | readonly string[];
    readonly drainBarePods: boolean | readonly string[];
    readonly endSessions: readonly string[];
    readonly apiLeaseSeconds: number;
    readonly layerTimeoutSeconds: number;
    readonly adopt: boolean;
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
  /** The nodes with `state: offline`: members that nothing contacts or waits for. */
  readonly offlineNodes: readonly SiteNode[];
  /** The nodes with `state: absent` or `lost`, sorted by name. */
  readonly leavingNodes: readonly SiteNode[];
  readonly os: {
    readonly selinux: "permissive" | "enforcing";
    readonly firewall: "disable" | "keep";
    readonly holdPackages: boolean;
    readonly sysctls: Readonly<Record<string, string>>;
  };
  readonly containerd: { readonly config: Overrides };
  readonly mirror: Mirror;
  readonly registries: readonly PrivateRegistry[];
  readonly versions: Versions;
  /** Check ids, each alone or as `id:node`. */
  readonly checks: { readonly waive: readonly string[] };
  readonly backup: Stack["backup"];
  readonly verify: Stack["verify"];
  readonly apps: Apps;
  /** What a later run tells its edits by. */
  readonly settings: Settings;
}
