// What end-to-end tests import. The checks of a finished cluster are in ./verify.
export { exec, execOk, poweroff, reboot, reinstall, type RunningCommand, spawn, ssh, sshOk } from "./commands";
export { publicHostKey } from "./hosts/keys";
export { down, isUp, reset, up } from "./lifecycle";
export { clearMirrorRequests, mirrorRequests, setMirrorFaults } from "./mirror/service";
export { paths, stackName } from "./paths";
export { olderKubernetes, olderKubeVip, olderRunc } from "./programs/older";
export { configConsumers } from "./programs/programs";
export { createEmptyStack, restoreStackFile } from "./stack/stack";
export { type Fault, LICENCE_FAULT } from "./stand-ins/nexus/faults";
export type { LoggedRequest } from "./stand-ins/nexus/server";
export type { RunOptions, RunResult } from "./support/process";
export { eventually, holdsWithin } from "./support/wait";
export { guestTopology, type NodeName, nodeNamed, type SandboxNode, topology } from "./topology";
export { extraWorkers, setExtraWorkers } from "./workers/lifecycle";
export { addToStackFile, nodesInStackFile } from "./stack/edits";
