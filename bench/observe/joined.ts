// The finish line of both the baseline and gpuplane. While they work, watching for it costs a few file look-ups.
import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execOk, nodeNamed, topology } from "../../sandbox/api";
import { hostLayout } from "../../sandbox/hosts/container";
import { allProcesses, procFile, unlessGone } from "../../sandbox/support/proc";
import { eventually } from "../../sandbox/support/wait";
import type { EtcdMember } from "../../sandbox/verify/cluster";
import { hasJoined } from "../../sandbox/workers/lifecycle";
import type { Timed } from "../timed";

/** Even, unlike the sandbox's waits, since it is the error of the figure. */
const POLL_MILLISECONDS = 100;
const JOIN_SECONDS = 900;
const CONFIRM_SECONDS = 60;

const FIRST = nodeNamed("cp1");
const KUBERNETES = join(hostLayout(FIRST).rootfs, "etc/kubernetes");

export function isJoin(commandLine: string): boolean {
  return /^([^\0]*\/)?kubeadm\0join\0/.test(commandLine);
}

function runningJoins(): number[] {
  const networks = topology.nodes.map((node) => statSync(hostLayout(node).network).ino);
  return allProcesses()
    .filter((pid) => isJoin(procFile(pid, "cmdline")))
    .filter((pid) => networks.includes(unlessGone(() => statSync(`/proc/${pid}/ns/net`).ino) ?? 0));
}

async function countNodes(): Promise<number> {
  const env = { KUBECONFIG: join(KUBERNETES, "admin.conf") };
  const list = await execOk(["kubectl", "--request-timeout=5s", "get", "--raw", "/api/v1/nodes"], { env });
  return (JSON.parse(list) as { items: unknown[] }).items.length;
}

async function countVoters(): Promise<number> {
  const pki = join(KUBERNETES, "pki/etcd");
  const list = await execOk([
    ...["curl", "--silent", "--show-error", "--fail", "--max-time", "5", "--data", "{}", "--cacert", `${pki}/ca.crt`],
    ...["--cert", `${pki}/healthcheck-client.crt`, "--key", `${pki}/healthcheck-client.key`],
    `https://${FIRST.address}:2379/v3/cluster/member/list`,
  ]);
  return (JSON.parse(list) as { members: EtcdMember[] }).members.filter((each) => each.name && !each.isLearner).length;
}

async function confirmCluster(): Promise<void> {
  const [nodes, voters] = await Promise.all([countNodes(), countVoters()]);
  const controlPlanes = topology.nodes.filter(({ role }) => role === "control-plane");
  if (nodes !== topology.nodes.length || voters !== controlPlanes.length) {
    throw new Error(`there are ${nodes} Nodes and ${voters} voting members of etcd`);
  }
}

/** Waits for a condition that a command is working towards. The command's failure ends the wait. */
async function whileAtWork(command: Timed, what: string, holds: () => boolean): Promise<void> {
  const failure: Error[] = [];
  command.finished.catch((error: Error) => failure.push(error));
  while (!holds()) {
    if (failure[0]) throw failure[0];
    if (command.clock() > JOIN_SECONDS) throw new Error(`Waited ${JOIN_SECONDS} s for ${what}.`);
    await sleep(POLL_MILLISECONDS);
  }
}

/** The second at which the last `kubeadm join` had returned, every Node was registered and every etcd member voted. */
export async function secondsUntilJoined(command: Timed): Promise<number> {
  await whileAtWork(command, "every host to have a kubelet.conf", () => topology.nodes.every(hasJoined));
  // A join makes that file, so none is still to start.
  const joins = runningJoins();
  await whileAtWork(command, "the joins to return", () => !joins.some((pid) => isJoin(procFile(pid, "cmdline"))));
  return eventually("the joined cluster", CONFIRM_SECONDS, async () => {
    const asked = command.clock();
    await confirmCluster();
    return asked;
  });
}
