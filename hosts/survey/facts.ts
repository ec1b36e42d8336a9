import type { SiteNode } from "../../config/site";
import type { ClusterSetup, HostSetup } from "../adoption/setup";
import type { HostAccess } from "../ssh/access";
import type { LayerFacts } from "./cluster";
import type { MachineFacts } from "./machine";
import type { ObjectFacts } from "./objects";
import type { PodFacts } from "./pods";
import type { StackMemory } from "./state";

/** A managed thing on a host: how a step left it, and how it is now. */
export interface RecordedItem {
  readonly kind: string;
  readonly key: string;
  readonly left: string;
  readonly now: string;
  readonly actions: readonly string[];
}

export interface StepRecord {
  readonly revision: string;
  readonly notes: Readonly<Record<string, string>>;
  readonly items: readonly RecordedItem[];
}

export interface NodeFacts {
  readonly name: string;
  readonly ready: boolean;
  readonly kubeletVersion: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly string[];
  /** Those that a run has set, as `key=value` and `key=value:effect`. */
  readonly ourLabels?: readonly string[];
  readonly ourTaints?: readonly string[];
  /** A removal has cordoned it. */
  readonly cordonedToLeave?: boolean;
}

export interface EtcdMember {
  readonly id: string;
  readonly address: string;
  readonly learner: boolean;
  readonly healthy: boolean;
}

export type { PodFacts };

export interface HelmRecord {
  readonly namespace: string;
  readonly name: string;
  readonly status: string;
}

export interface ClusterFacts extends LayerFacts, ObjectFacts {
  readonly version: string;
  readonly nodes: readonly NodeFacts[];
  readonly etcd: readonly EtcdMember[];
  /** The node that holds the VIP. */
  readonly vipHolder?: string;
  readonly pods: readonly PodFacts[];
  readonly helm: readonly HelmRecord[];
  readonly crds: readonly string[];
  readonly corefile: string;
  /** The Secret under our name, with the PEM of the root that it chains to. */
  readonly caSecret?: { readonly ours: boolean; readonly root: string };
  /** The Secret that the ClusterIssuer under our name signs with; empty if it is of another kind. */
  readonly issuerSecret?: string;
}

export interface CertificateFacts {
  readonly name: string;
  /** By the host's own clock; negative once it has expired. */
  readonly daysLeft: number;
  /** In milliseconds since 1970. */
  readonly expires: number;
}

/** What every survey says of a host. */
export interface MembershipFacts {
  /** A step of gpuplane's is running there. */
  readonly busy: boolean;
  readonly membership: "blank" | "unfinished" | "member" | "leftovers";
  /** The mark of our own init or join is there. */
  readonly attempted: boolean;
  readonly traces: readonly string[];
  /** The digest of the cluster's CA certificate, which is the cluster's identity. */
  readonly clusterId?: string;
  /** The name or address at which a control plane's own kubeconfig finds the API. */
  readonly endpoint?: string;
  /** A reset has begun here and not ended. */
  readonly cleaning: boolean;
  /** The cluster of a restore that has begun here and not ended. */
  readonly restoring?: string;
  /** Those in files, and those that the API server and etcd serve. */
  readonly certificates: readonly CertificateFacts[];
}

/** What gpuplane and kubeadm have left on a host. */
export interface Installation extends MembershipFacts {
  readonly prepared: boolean;
  readonly records: Readonly<Partial<Record<string, StepRecord>>>;
  /** The digests of those that are there, and whole. */
  readonly attachments: readonly string[];
  readonly newerFormats: readonly string[];
  /** Actions that an interrupted step still owes, by step. */
  readonly owed: readonly { readonly step: string; readonly action: string }[];
  /** The steps that have begun here and not ended. */
  readonly unfinished?: readonly string[];
  /** Parsed: kubelet's drop-in, containerd's file as a step wrote it, and that file as it is now. */
  readonly settings?: Readonly<Record<"kubelet" | "containerd" | "containerdInUse", unknown>>;
  /** The Kubernetes versions in a control plane's manifests. */
  readonly componentVersions: readonly string[];
  /** A digest of the key that encrypts Secrets, or `missing` where the API server names a file that is not there. */
  readonly encryptionKey?: string;
  /** From a control plane whose API and etcd answer, and that was not asked for more. */
  readonly apiVersion?: string;
  /** From a control plane whose API is ready. */
  readonly cluster?: ClusterFacts;
}

export interface HostFacts extends Installation {
  readonly node: SiteNode;
  readonly access: HostAccess;
  readonly machine: MachineFacts;
  /** Only while the cluster is being taken over. */
  readonly setup?: HostSetup;
}

export interface Facts {
  /** The hosts that answered, leaving ones too. */
  readonly hosts: readonly HostFacts[];
  /** Absent where there is no state to read: offline, or with a stack file alone. */
  readonly stack?: StackMemory;
  /** Only while the cluster is being taken over. */
  readonly setup?: ClusterSetup;
}
