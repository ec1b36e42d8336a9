import { toAddress, toNumber } from "../../lib/ipv4";
import { nameList } from "../../lib/lists";
import { type Path, valueAt } from "../../lib/merge";
import { GPU_MODE_LABEL } from "../gpu-modes";
import { INFRASTRUCTURE_NAMESPACES } from "../layers";
import { problem, type Problem } from "../problems";
import { isSlice, misfit, modeOfWorkspace, nodesThatHold } from "./fit";
import { overlappedFolder } from "./host-folders";
import { namespaceOf, servedOrdinals, USERS_NAMESPACE, volumeOf } from "./names";
import type { ClusterProfile } from "./profile";
import type { WorkspaceSettings } from "./schema/workspace";

const NODE_PORTS = { first: 30000, last: 32767 };
const SYSTEM_FOLDERS = /^\/(bin|etc|lib|lib64|sbin|usr|var)$|^\/(dev|proc|run|sys|etc\/gpuplane)(\/|$)/;

type Complaint = [path: Path, message: string];

export function fixedAddresses(workspace: WorkspaceSettings): string[] {
  const { address, service } = workspace.ssh;
  if (!address || service !== "LoadBalancer") return [];
  return servedOrdinals(workspace).map((ordinal) => toAddress(toNumber(address) + ordinal));
}

export function fixedNodePorts(workspace: WorkspaceSettings): number[] {
  const { port, service } = workspace.ssh;
  return port && service === "NodePort" ? servedOrdinals(workspace).map((ordinal) => port + ordinal) : [];
}

function* access(workspace: WorkspaceSettings, cluster?: ClusterProfile): Iterable<Complaint> {
  const { authorizedKeys, password, service, address, host } = workspace.ssh;
  if (authorizedKeys.length === 0 && !password)
    yield [["ssh"], "nobody could log in. Add a key to authorizedKeys, or set password to true."];
  if (service === "NodePort") {
    if (address) yield [["ssh", "address"], "a NodePort has no address of its own. Remove this key."];
    if (!host && !cluster?.nodes.some((node) => node.address))
      yield [["ssh", "host"], "missing: no node's address is known. Add it, or pass `cluster`."];
    if (fixedNodePorts(workspace).some((port) => port < NODE_PORTS.first || port > NODE_PORTS.last)) {
      const range = `${NODE_PORTS.first} to ${NODE_PORTS.last}`;
      yield [["ssh", "port"], `node ports are from ${range}, and each replica takes the next. Choose one of those.`];
    }
    return;
  }
  if (host) yield [["ssh", "host"], "a LoadBalancer is reached at its own address. Remove this key."];
  if (!cluster) return;
  if (!cluster.loadBalancer) {
    yield [
      ["ssh", "service"],
      "the cluster has no loadBalancer pool to take an address from. Add one, or use NodePort.",
    ];
    return;
  }
  const { start, stop } = cluster.loadBalancer;
  const outside = fixedAddresses(workspace).find(
    (each) => toNumber(each) < toNumber(start) || toNumber(each) > toNumber(stop),
  );
  if (outside) {
    const why = `${outside} is outside the loadBalancer pool, so it would never be given out.`;
    yield [["ssh", "address"], `${why} Choose from ${start} to ${stop}; each replica takes the next.`];
  }
}

function* storage(workspace: WorkspaceSettings, cluster?: ClusterProfile): Iterable<Complaint> {
  const { volume, replicas } = workspace;
  if (!volume.enabled) return;
  const { accessMode, isLocal } = volumeOf(workspace, cluster);
  if (isLocal && accessMode === "ReadWriteMany")
    yield [["volume", "accessMode"], "a local volume is on one node. Remove this key."];
  if (cluster && !cluster.storageClass && !volume.storageClass) {
    const remedy =
      "Add storage.nfs or storage.local to the cluster's stack, name a storageClass, or set enabled to false.";
    yield [["volume"], `the cluster has no storage class of ours, so the pod would wait for ever. ${remedy}`];
  }
  if (replicas > 1 && accessMode === "ReadWriteOnce")
    yield [["replicas"], "the replicas share a volume that only one node can mount. Use 1, or ReadWriteMany."];
  if (SYSTEM_FOLDERS.test(volume.mountPath))
    yield [["volume", "mountPath"], "the volume would hide files that sshd needs. Choose another, such as /workspace."];
}

function* mounts({ mounts: all, volume }: WorkspaceSettings): Iterable<Complaint> {
  for (const [index, { path, claim, nfs, hostPath }] of all.entries()) {
    const others = all.slice(0, index).map((each) => each.path);
    const exposed = hostPath && overlappedFolder(hostPath);
    if ([claim, nfs, hostPath].filter(Boolean).length !== 1)
      yield [["mounts", index], "give one of claim, nfs and hostPath."];
    if (exposed)
      yield [["mounts", index, "hostPath"], `this overlaps the node's own ${exposed}. Choose a folder of data.`];
    if (SYSTEM_FOLDERS.test(path))
      yield [["mounts", index, "path"], "it would hide files that sshd needs. Choose another, such as /data."];
    if (others.includes(path) || (volume.enabled && `${volume.mountPath}/`.startsWith(`${path}/`)))
      yield [["mounts", index, "path"], "the volume or another mount is there. Choose another."];
  }
}

function* hardware(workspace: WorkspaceSettings, cluster?: ClusterProfile): Iterable<Complaint> {
  const { gpu, cpu, cpuRequest = cpu } = workspace;
  if (cpuRequest > cpu) yield [["cpuRequest"], `this is above the limit of ${cpu}. Lower it, or raise cpu.`];
  if (gpu?.memoryMiB && gpu.memoryPercent) yield [["gpu", "memoryPercent"], "memoryMiB is given too. Keep one."];
  for (const name of Object.keys(workspace.devices)) {
    if (!name.includes("/")) yield [["devices", name], "write a device plugin's resource with its vendor's prefix."];
    if (name.startsWith("nvidia.com/gpu")) yield [["devices", name], "ask for NVIDIA's cards with the key gpu."];
  }
  if (gpu && cluster?.gpuMode === "none") {
    yield [["gpu"], "the cluster's gpu layer is off, so no node offers a card. Turn it on, or remove this key."];
  } else if (isSlice(workspace) && cluster?.gpuMode === "whole") {
    const remedy = "Set the cluster's gpu.mode to hami, or remove memoryMiB, memoryPercent and coresPercent.";
    yield [["gpu"], `this asks for a slice, and in the mode whole no node offers one. ${remedy}`];
  } else if (workspace.rdma && !cluster?.rdmaResource) {
    const remedy = cluster ? "Turn its rdma layer on" : "Pass `cluster`";
    yield [["rdma"], `the cluster's RDMA resource is not known. ${remedy}, or remove this key.`];
  } else if (cluster && workspace.replicas > 0) {
    const found = misfit(workspace, cluster);
    if (found) yield [found.path, `no node could hold it: ${found.reason}. Ask for what one of them has.`];
    else if (modeOfWorkspace(workspace, cluster) === "open") {
      const remedy = `Add ${GPU_MODE_LABEL}, with whole or hami.`;
      yield [
        ["nodeSelector"],
        `the nodes that it selects may be in either GPU mode, so its pods would be refused. ${remedy}`,
      ];
    }
  }
}

function* surroundings(workspace: WorkspaceSettings): Iterable<Complaint> {
  const namespace = namespaceOf(workspace);
  if (
    namespace.startsWith("kube-") ||
    namespace === USERS_NAMESPACE ||
    INFRASTRUCTURE_NAMESPACES.some((each) => each === namespace)
  ) {
    const why = "this namespace is the cluster's own: HAMi skips it, and it may go with its layer.";
    yield [["namespace"], `${why} Choose another.`];
  }
  if (workspace.team && (workspace.namespace ?? namespace) !== namespace)
    yield [["namespace"], `a team's workspace runs in the team's namespace. Remove this key.`];
  if ("NVIDIA_VISIBLE_DEVICES" in workspace.env)
    yield [["env", "NVIDIA_VISIBLE_DEVICES"], "it would name cards that are other pods'. Use the key gpu."];
  for (const name of Object.keys(workspace.env).filter((each) => each.startsWith("GPUPLANE_")))
    yield [["env", name], "names that begin with GPUPLANE_ steer the workspace's start. Choose another."];
}

/** Paths are from the workspace's own keys. Without `cluster`, only what is wrong anywhere is found. */
export function workspaceProblems(workspace: WorkspaceSettings, cluster?: ClusterProfile): Problem[] {
  return [access, storage, mounts, hardware, surroundings]
    .flatMap((judge) => [...judge(workspace, cluster)])
    .map(([path, message]) => {
      const value = valueAt(workspace, path);
      return problem(path, typeof value === "object" ? undefined : value, message);
    });
}

export interface Warning {
  readonly id: "workspace-cuda13" | "workspace-control-off" | "workspace-no-rdma" | "workspace-no-network";
  readonly nodes: readonly string[];
  readonly found: string;
  readonly why: string;
  readonly remedy: string;
}

/** HAMi reads it as Go does a boolean. */
function turnsControlOff({ env }: WorkspaceSettings): boolean {
  return /^(1|t|true)$/i.test(env.CUDA_DISABLE_CONTROL ?? "");
}

export function* workspaceWarnings(workspace: WorkspaceSettings, cluster?: ClusterProfile): Iterable<Warning> {
  const subject = `the workspace ${workspace.name}`;
  if (workspace.rdma && workspace.networks.length === 0) {
    yield {
      id: "workspace-no-network",
      nodes: [],
      found: `${subject} asks for RDMA, and for no secondary network`,
      why: "RoCE needs an address on the card, which the pod network does not give. InfiniBand does not.",
      remedy: "Name one of networkOperator.secondaryNetworks in its networks.",
    };
  }
  if (!workspace.gpu) return;
  const nodes = cluster ? nodesThatHold(workspace, cluster) : [];
  const names = nodes.map(({ name }) => name);

  if (turnsControlOff(workspace) && isSlice(workspace)) {
    yield {
      id: "workspace-control-off",
      nodes: names,
      found: `${subject} sets CUDA_DISABLE_CONTROL on a shared card`,
      why: "Nothing then holds it to its slice, so it can take the memory of the other pods on that card.",
      remedy: "Remove the variable, or ask for whole cards.",
    };
  }

  const b300s = nodes
    .filter(({ labels }) => labels[GPU_MODE_LABEL] !== "whole")
    .filter(({ gpu }) => /b300/i.test(gpu?.model ?? ""))
    .map(({ name }) => name);
  if (cluster?.gpuMode === "hami" && b300s.length > 0 && !turnsControlOff(workspace)) {
    yield {
      id: "workspace-cuda13",
      nodes: b300s,
      found: `${subject} may run under HAMi on a B300`,
      why: "HAMi does not intercept all of CUDA 13's driver calls, so its limits may not hold and programs may fail.",
      remedy: isSlice(workspace)
        ? "Try the limit with a small CUDA job first, or set gpu.model to another model."
        : "Whole cards get HAMi's library too. If programs fail, set CUDA_DISABLE_CONTROL to true in its env.",
    };
  }

  if (workspace.replicas > 1 && nodes.length > 1 && !workspace.rdma) {
    const without = nodes.filter(({ rdma }) => !rdma).map(({ name }) => name);
    const cause = without.length > 0 ? `there is no RDMA NIC in ${nameList(without)}` : "it does not ask for RDMA";
    yield {
      id: "workspace-no-rdma",
      nodes: names,
      found: `the ${workspace.replicas} replicas of ${subject} may run on different nodes, and ${cause}`,
      why: "Training across them would go over TCP, which can be far slower than one node.",
      remedy: "Keep a training job in one replica with more GPUs, or set rdma to true where the nodes have it.",
    };
  }
}
