import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { requireSandbox } from "../commands";
import { hostLayout } from "../hosts/container";
import { cutPower, isRunning, restart } from "../hosts/host";
import { removeFolder } from "../hosts/leftovers";
import { allFinished } from "../support/wait";
import { EXTRA_WORKERS, type SandboxNode } from "../topology";
import { freeResources, shortages } from "./capacity";

/** The extra workers that have a disk, on or off. */
export function extraWorkers(): SandboxNode[] {
  return EXTRA_WORKERS.filter((node) => existsSync(hostLayout(node).folder));
}

/** kubeadm's kubelet has made this once the host is a Node. The host must be on. */
export function hasJoined(node: SandboxNode): boolean {
  return existsSync(join(hostLayout(node).rootfs, "etc/kubernetes/kubelet.conf"));
}

/** Refuses unless the machine could also hold them after they have joined, which is when they cost. */
function requireRoomFor(workers: readonly SandboxNode[]): void {
  const coming = workers.filter((node) => !hasJoined(node)).length;
  const reasons = shortages(coming, freeResources());
  if (reasons.length === 0) return;
  const heading = `This machine has no room for ${coming} more workers in the cluster, so nothing was changed.`;
  throw new Error([heading, ...reasons, "Ask for fewer, or free what is short."].join("\n"));
}

async function remove(node: SandboxNode): Promise<void> {
  await cutPower(node);
  await removeFolder(hostLayout(node).folder);
}

async function bootIfOff(node: SandboxNode): Promise<void> {
  if (!(await isRunning(node))) await restart(node);
}

/** Leaves the first `count` extra workers running, and removes the others with their disks. Host keys stay. */
export async function setExtraWorkers(count: number): Promise<SandboxNode[]> {
  if (!Number.isInteger(count) || count < 0 || count > EXTRA_WORKERS.length) {
    throw new Error(
      `The sandbox has addresses for 0 to ${EXTRA_WORKERS.length} extra workers. Name a number in that range.`,
    );
  }
  requireSandbox();
  const [present, wanted] = [extraWorkers(), EXTRA_WORKERS.slice(0, count)];
  if (wanted.some((node) => !present.includes(node))) requireRoomFor(wanted);
  // All at once, each would wait out its time limit behind the others.
  const limit = pLimit(2 * availableParallelism());
  await allFinished(present.filter((node) => !wanted.includes(node)).map((node) => limit(remove, node)));
  await allFinished(wanted.map((node) => limit(bootIfOff, node)));
  return wanted;
}
