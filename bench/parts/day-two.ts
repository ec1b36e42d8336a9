// Each figure is the time of its `up` runs. Waiting for a host to be declared dead, or to be reinstalled, is not counted.
import { olderKubernetes, poweroff, reboot, reinstall, reset } from "../../sandbox/api";
import { installation } from "../../sandbox/installation";
import { nodesInStackFile, setInStackFile, setNodeState } from "../../sandbox/stack/edits";
import { eventually } from "../../sandbox/support/wait";
import { kubectl, verifyEtcd, verifyNodes } from "../../sandbox/verify";
import { secondsWithoutApi, vipLease } from "../../sandbox/verify/failover";
import type { Context } from "../context";
import { requireCluster } from "../observe/state";
import { timeUp } from "../pulumi-up";
import { FALSE_MOVES, type Measure, MINOR_UPGRADE, OUTAGE, REJOIN, REPLACEMENT } from "../report/measures";

const SILENCE_SECONDS = 180;

async function verifyCluster(): Promise<string[]> {
  const nodes = await verifyNodes(nodesInStackFile().map(({ name }) => name));
  await verifyEtcd();
  return nodes.map(({ version }) => version);
}

async function timeWithState({ settings }: Context, node: string, state: string): Promise<number> {
  await setNodeState(node, state);
  return (await timeUp(settings)).seconds;
}

/** The node has left, which took `removal` seconds. */
async function joinAgain(context: Context, measure: Measure, node: string, removal: number): Promise<void> {
  const joining = await timeWithState(context, node, "present");
  await verifyCluster();
  context.record(measure, removal + joining, `${removal.toFixed(0)} s to leave, ${joining.toFixed(0)} s to join`);
}

export async function upgrade({ settings, record }: Context): Promise<void> {
  if (!olderKubernetes)
    throw new Error("The mirror has no earlier minor of this Kubernetes. Unset SANDBOX_KUBERNETES.");
  const { kubernetes } = installation().versions;
  await reset();
  await setInStackFile(["gpuplane:versions", "kubernetes"], olderKubernetes);
  await timeUp(settings);
  await setInStackFile(["gpuplane:versions", "kubernetes"], kubernetes);
  const { seconds } = await timeUp(settings);
  const behind = (await verifyCluster()).filter((version) => version !== kubernetes);
  if (behind.length > 0) throw new Error(`After the upgrade, ${behind.length} kubelets are not at ${kubernetes}.`);
  record(MINOR_UPGRADE, seconds, `from ${olderKubernetes}`);
}

/** No control plane is touched while the layers' pods load the machine, so the address has no reason to move. */
export async function rejoin(context: Context): Promise<void> {
  requireCluster();
  const before = await vipLease();
  const removal = await timeWithState(context, "gpu2", "absent");
  await joinAgain(context, REJOIN, "gpu2", removal);
  context.record(FALSE_MOVES, (await vipLease()).leaseTransitions - before.leaseTransitions);
}

export async function replace(context: Context): Promise<void> {
  requireCluster();
  await poweroff("cp3");
  await eventually("cp3 to fall silent", SILENCE_SECONDS, () =>
    kubectl(["wait", "node/cp3", "--for=condition=Ready=Unknown", "--timeout=10s"]),
  );
  const removal = await timeWithState(context, "cp3", "lost");
  await reinstall("cp3");
  await joinAgain(context, REPLACEMENT, "cp3", removal);
}

export async function failover({ settings, record }: Context): Promise<void> {
  requireCluster();
  for (let round = 1; round <= settings.rounds; round++) {
    const { holderIdentity } = await vipLease();
    record(OUTAGE, await secondsWithoutApi(holderIdentity));
    await reboot(holderIdentity);
    await verifyCluster();
  }
}
