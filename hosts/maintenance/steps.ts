import type { Site, SiteNode } from "../../config/site";
import { drainParameters } from "../steps/cluster";
import { type Step, withNeeds } from "../steps/step";
import { MAINTENANCE_STEP } from "./open";
import { otherControlPlanes } from "./plan";
import type { Request } from "./request";

/** More than all the waits of any one part. */
const WAITS_SECONDS = 3000;

/** Functions of hosts/shell/maintenance/node.sh. */
export type NodeAction =
  "judge" | "open_maintenance" | "take_out" | "run_command" | "reboot_host" | "put_back" | "abandon";

/** Functions of hosts/shell/maintenance/turn.sh. */
export type TurnAction = "tell_holder" | "begin_turn" | "finish_turn";

/** `run` tells this run of the command from any other. */
export function nodeStep(site: Site, node: SiteNode, action: NodeAction, request: Request, run: string): Step {
  const changesHost = action !== "judge";
  return {
    name: changesHost ? MAINTENANCE_STEP : `${MAINTENANCE_STEP}-guard`,
    sources: withNeeds("maintenance/node", "recovery/action"),
    changesHost,
    timeoutSeconds: action === "run_command" ? request.timeout * 60 : WAITS_SECONDS + site.cluster.drainTimeoutSeconds,
    parameters: {
      ACTION: action,
      RUN: run,
      NODE_NAME: node.name,
      NODE_ADDRESS: node.address,
      ROLE: node.role,
      API_ADDRESS: site.cluster.apiAddress,
      OTHER_MEMBERS: otherControlPlanes(site, node).map(({ address }) => address),
      HOLD_PACKAGES: site.os.holdPackages,
      HAS_GPU: node.gpu !== undefined,
      HAS_RDMA: node.rdma !== undefined,
      ...drainParameters(site),
      WAITS: request.wait !== undefined,
      COMMAND: request.run ?? "",
      GONE: request.gone ?? [],
    },
  };
}

export function turnStep(node: SiteNode, action: TurnAction, run: string): Step {
  return {
    name: `${MAINTENANCE_STEP}-turn`,
    sources: withNeeds("maintenance/turn", "recovery/action"),
    changesHost: false,
    timeoutSeconds: WAITS_SECONDS,
    parameters: { ACTION: action, RUN: run, NODE_NAME: node.name },
  };
}
