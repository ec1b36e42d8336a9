import type { CommandLine } from "../support/process";
import { guestTopology, type SandboxNode } from "../topology";
import * as guest from "../vm/guest";
import * as container from "./host";

/** What can be done to a host, whatever it is made of. */
export interface Machine {
  readonly isRunning: (node: SandboxNode) => Promise<boolean>;
  readonly onHost: (node: SandboxNode, command: readonly string[], terminal?: boolean) => CommandLine;
  readonly boot: (node: SandboxNode) => Promise<void>;
  readonly cutPower: (node: SandboxNode) => Promise<void>;
  readonly restart: (node: SandboxNode) => Promise<void>;
  readonly wipe: (node: SandboxNode) => Promise<void>;
}

export function machineOf(node: SandboxNode): Machine {
  return node.name === guestTopology.node.name ? guest : container;
}
