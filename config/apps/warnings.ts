import { nameList } from "../name-list";
import { isSlice, nodesThatHold } from "./fit";
import type { ClusterProfile } from "./profile";
import type { WorkspaceSettings } from "./schema/workspace";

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

  const b300s = nodes.filter(({ gpu }) => /b300/i.test(gpu?.model ?? "")).map(({ name }) => name);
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
