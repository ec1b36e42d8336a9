import type { Architecture } from "../../../config/mirror";

export type { Architecture };

export interface SystemFacts {
  /** Absent for an architecture that is not supported. */
  readonly arch: Architecture | undefined;
  /** `uname -m`. */
  readonly processor: string;
  readonly kernel: string;
  /** `ids` is ID and then ID_LIKE, in lower case. */
  readonly os: { readonly name: string; readonly ids: readonly string[] };
  /** ID and VERSION_ID as one word, which is how driver images are tagged. */
  readonly system?: string;
  readonly systemd: boolean;
  /** Absent under cgroup v1. */
  readonly cgroupControllers: readonly string[] | undefined;
  readonly cpus: number;
  readonly memoryBytes: number;
  readonly machineId: string | undefined;
  readonly productUuid: string | undefined;
  /** The host's clock minus ours lies between these, however long the round trip took. */
  readonly clockOffsetMs: { readonly least: number; readonly most: number };
  readonly hasChrony: boolean;
  /** False too where the host does not say. */
  readonly clockRunsFree: boolean;
  /** Absent where the host does not say. */
  readonly glibc: string | undefined;
  /** /etc/resolv.conf exists and is not our copy, so no step writes it. */
  readonly hasOwnersResolver: boolean;
  readonly missingTools: readonly string[];
  /** Of those that the stack file names. */
  readonly missingSysctls: readonly string[];
  readonly missingFiles: readonly string[];
  readonly modules: Readonly<Record<string, "loaded" | "available" | "missing">>;
  readonly immutableFiles: readonly string[];
  readonly disks: readonly Disk[];
  readonly dataFolders: readonly DataFolder[];
  /** The mean time of a synchronous write, where it was measured. */
  readonly diskLatencyMs: number | undefined;
}

/** containerd's or kubelet's folder in /var/lib, against the node's `dataDir`. */
export interface DataFolder {
  readonly name: string;
  /**
   * - `there`: the data is where the stack file says.
   * - `elsewhere`: our unit mounts another folder.
   * - `occupied`: a mount would hide something.
   * - `unmounted`, `gone`: our unit is not active, and its folder exists or does not.
   * - `missing`, `used`, `new`: we have no unit, and `dataDir` does not exist, has such data already, or is ready.
   */
  readonly state: "there" | "elsewhere" | "occupied" | "unmounted" | "gone" | "missing" | "used" | "new";
  /** What our unit mounts. */
  readonly source: string | undefined;
}

export interface Disk {
  /** The folder that was asked about, which need not exist yet. */
  readonly path: string;
  readonly mountPoint: string;
  readonly sizeBytes: number;
  readonly freeBytes: number;
  readonly options: readonly string[];
}

export interface Program {
  readonly name: string;
  readonly path: string;
  readonly version?: string;
  readonly package?: string;
}

export interface Unit {
  readonly active: boolean;
  readonly enabled: boolean;
  /** systemd's ActiveState. */
  readonly state: string;
}

export interface SoftwareFacts {
  readonly programs: readonly Program[];
  readonly daemons: readonly Program[];
  readonly containers: readonly { readonly runtime: string; readonly name: string }[];
  /** Only those that are installed and not masked. */
  readonly units: Readonly<Record<string, Unit>>;
  readonly proxyFiles: readonly string[];
}

export interface NetworkInterface {
  readonly name: string;
  readonly mac: string | undefined;
  readonly mtu: number;
  readonly addresses: readonly { readonly address: string; readonly prefix: number; readonly dynamic: boolean }[];
}

export interface Route {
  /** A range with its prefix length. */
  readonly to: string;
  readonly device: string | undefined;
  /** The router, where the range is not on the link. */
  readonly via?: string;
  readonly metric?: number;
}

export interface Listener {
  readonly protocol: string;
  readonly port: number;
  readonly process: string | undefined;
}

export interface MirrorProbe {
  readonly curlStatus: number;
  readonly httpStatus: number;
  readonly address: string | undefined;
  readonly contentType: string;
  readonly error: string;
}

export interface NetworkFacts {
  /** The one interface with the node's exact address. */
  readonly interfaceName: string | undefined;
  /** With IPv4 addresses only. Empty when `ip` did not answer. */
  readonly interfaces: readonly NetworkInterface[];
  readonly routes: readonly Route[];
  readonly listeners: readonly Listener[];
  /** Address to MAC, for those of the API and Gateway addresses that answered ARP. */
  readonly holders: Readonly<Record<string, string>>;
  readonly forwardDrops: readonly { readonly where: string; readonly owner: "Docker" | "ufw" | undefined }[];
  readonly ufwEnabled: boolean;
  readonly rpFilterSettings: readonly { readonly file: string; readonly key: string; readonly value: string }[];
  /** Those of `all` and Cilium's interfaces that filter now. */
  readonly rpFilterOn: readonly string[];
  /** Absent without curl. */
  readonly mirror: MirrorProbe | undefined;
}

export interface PciDevice {
  readonly address: string;
  /** `vendor`, `device` and `class` are hexadecimal, without 0x. */
  readonly vendor: string;
  readonly device: string;
  readonly class: string;
  readonly driver: string | undefined;
  readonly interfaces: readonly string[];
  readonly rdmaDevices: readonly string[];
  readonly rdmaOffInFirmware: boolean;
}

export interface NvidiaDriver {
  readonly version: string;
  readonly open: boolean;
  /** How nvidia-smi failed, if it did. */
  readonly failure: { readonly status: number; readonly message: string } | undefined;
  readonly gpuNames: readonly string[];
  /** Of each card that says. */
  readonly memoryMiB?: readonly number[];
  /** One for each GPU that belongs to an NVLink fabric. */
  readonly fabric: readonly { readonly state: string; readonly status: string }[];
  readonly hasNvlsm: boolean;
}

export interface DeviceFacts {
  /** NVIDIA's devices and network cards. */
  readonly pci: readonly PciDevice[];
  /** Absent when the module is not loaded, or the node has no `gpu`. */
  readonly nvidia: NvidiaDriver | undefined;
  /** Each RDMA device belongs to one network namespace. */
  readonly rdmaIsExclusive: boolean;
}

export type MachineFacts = SystemFacts & SoftwareFacts & NetworkFacts & DeviceFacts;

/** When the round trip began and ended, in epoch milliseconds. */
export interface Timing {
  readonly sentAt: number;
  readonly receivedAt: number;
}
