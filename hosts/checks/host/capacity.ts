import type { Site } from "../../../config/site";
import { isControlPlane } from "../../../config/topology";
import { groupBy } from "../../../lib/collections";
import type { Finding } from "../../../lib/finding";
import { imageFolder } from "../../files/containerd";
import { allocatable } from "../../files/kubelet";
import type { Disk } from "../../survey/machine/facts";
import { ETCD_FOLDER, PROGRAM_FOLDERS } from "../../survey/machine/wanted";
import { refuse, report, type SurveyedHost } from "./catalog";

const MIB = 2 ** 20;
const GIB = 2 ** 30;
const LEAST_FREE = 5 * GIB;
const AMPLE_FREE = 20 * GIB;
/** One framework's image takes 20 GiB and more. */
const AMPLE_FOR_GPU_IMAGES = 200 * GIB;
/** kubelet evicts pods below this share of the images' file system. */
const EVICTION_SHARE = 0.15;
const SLOW_WRITE_MS = 10;
const HOPELESS_WRITE_MS = 250;

export function checkCapacity(site: Site, host: SurveyedHost): Finding[] {
  const disks = host.machine.disks.filter(({ path }) => path !== ETCD_FOLDER || isControlPlane(host.node));
  return [
    ...cpu(site, host),
    ...memory(site, host),
    ...reservations(site, host),
    ...space(site, host, disks),
    ...mounts(host, disks),
    ...latency(host),
  ];
}

/** A site that tells kubeadm to overlook a shortage has accepted it. */
function severityOf(site: Site, preflightCheck: string): Finding["severity"] {
  return site.cluster.ignorePreflightErrors.some((name) => name.toLowerCase() === preflightCheck) ? "warn" : "refuse";
}

function cpu(site: Site, host: SurveyedHost): Finding[] {
  if (!isControlPlane(host.node) || host.machine.cpus >= 2) return [];
  return report(severityOf(site, "numcpu"), "cpu", host, {
    found: `The control plane has ${host.machine.cpus} CPU.`,
    why: "kubeadm needs 2.",
    remedy: "Give the machine more CPUs.",
  });
}

function memory(site: Site, host: SurveyedHost): Finding[] {
  const needed = isControlPlane(host.node) ? 1700 : 900;
  const present = Math.floor(host.machine.memoryBytes / MIB);
  if (present >= needed) return [];
  return report(severityOf(site, "mem"), "memory", host, {
    found: `The host has ${present} MiB of memory.`,
    why: `A ${host.node.role} node needs ${needed} MiB for Kubernetes itself.`,
    remedy: "Give the machine more memory.",
  });
}

function reservations(site: Site, host: SurveyedHost): Finding[] {
  const { cpus, memoryBytes } = host.machine;
  return (
    [
      ["cpu", cpus],
      ["memory", memoryBytes],
    ] as const
  ).flatMap(([resource, capacity]) => {
    if (allocatable(site, host.node, resource, capacity) > 0) return [];
    const amount = resource === "cpu" ? `${capacity} CPUs` : `${(capacity / GIB).toFixed(1)} GiB of memory`;
    return refuse(resource, host, {
      found: `kubelet's reservations take all of the host's ${amount}.`,
      why: "kubelet does not start when it has nothing to offer.",
      remedy: "Lower systemReserved, kubeReserved or evictionHard in cluster.kubelet, or in this node's kubelet.",
    });
  });
}

// Our own images fill the disk, so a host that has them is only warned.
function space(site: Site, host: SurveyedHost, disks: readonly Disk[]): Finding[] {
  const data = disks.filter(({ path }) => !PROGRAM_FOLDERS.includes(path));
  return [...groupBy(data, (disk) => disk.mountPoint).values()].flatMap((sharing) => {
    const [disk] = sharing;
    const onlyEtcd = sharing.every(({ path }) => path === ETCD_FOLDER);
    const getsGpuImages =
      host.node.gpu &&
      !host.progress.joined &&
      sharing.some(({ path }) => path === (host.node.dataDir ?? imageFolder(site)));
    const ample = getsGpuImages ? AMPLE_FOR_GPU_IMAGES : AMPLE_FREE;
    if (!disk || disk.freeBytes >= (onlyEtcd ? LEAST_FREE : Math.max(ample, disk.sizeBytes * EVICTION_SHARE)))
      return [];
    const isHopeless = disk.freeBytes < (onlyEtcd ? GIB : LEAST_FREE) && !host.progress.prepared;
    const amount = `${(disk.freeBytes / GIB).toFixed(1)} of ${(disk.sizeBytes / GIB).toFixed(0)} GiB`;
    const held = sharing.map(({ path }) => path).filter((path) => path !== disk.mountPoint);
    return report(isHopeless ? "refuse" : "warn", "disk-space", host, {
      found: `${amount} are free on ${disk.mountPoint}${held.length > 0 ? `, which holds ${held.join(", ")}` : ""}.`,
      why: `${getsGpuImages ? "A few GPU images take 200 GiB" : "Images and etcd's data take many GiB"}, and kubelet evicts pods when less than 15% is free.`,
      remedy: "Free some space, or mount a larger disk there.",
    });
  });
}

function mounts(host: SurveyedHost, disks: readonly Disk[]): Finding[] {
  return disks.flatMap(({ path, mountPoint, options }) => {
    const holdsPrograms = PROGRAM_FOLDERS.includes(path) || path === host.node.dataDir;
    const option = options.find((each) => each === "ro" || (each === "noexec" && holdsPrograms));
    if (!option) return [];
    return refuse("disk-mount", host, {
      found: `${path}${path === mountPoint ? "" : ` is on ${mountPoint}, which`} is mounted ${option}.`,
      why: option === "ro" ? "The install writes there." : "Programs are installed there and could not run.",
      remedy: `Remount it without ${option}, and change /etc/fstab to match.`,
    });
  });
}

function latency(host: SurveyedHost): Finding[] {
  const { diskLatencyMs } = host.machine;
  if (diskLatencyMs === undefined || diskLatencyMs <= SLOW_WRITE_MS || host.progress.joined) return [];
  return report(diskLatencyMs >= HOPELESS_WRITE_MS ? "refuse" : "warn", "disk-latency", host, {
    found: `A synchronous write to the disk for ${ETCD_FOLDER} takes ${Math.round(diskLatencyMs)} ms.`,
    why: `etcd wants under ${SLOW_WRITE_MS} ms. On a slow disk it loses its leader, and the API times out.`,
    remedy: `Mount an SSD on ${ETCD_FOLDER}, or stop whatever keeps the disk busy.`,
  });
}
