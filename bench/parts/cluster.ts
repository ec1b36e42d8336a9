import { nodesInStackFile } from "../../sandbox/api";
import type { Context } from "../context";
import { requireCluster, stateBytes } from "../observe/state";
import { changes } from "../observe/steps";
import { timeIdleUp, timeUp } from "../pulumi-up";
import { idleUp, stateSize } from "../report/measures";

export function state({ record }: Context): void {
  requireCluster();
  record(stateSize(nodesInStackFile().length), stateBytes());
}

export async function noOp({ settings, record }: Context): Promise<void> {
  requireCluster();
  for (let round = 1; round <= settings.rounds; round++) {
    record(idleUp(nodesInStackFile().length), await timeIdleUp(settings));
  }
}

/** Whatever the stack file asks for now: for a look at its timeline. */
export async function oneUp({ settings, record }: Context): Promise<void> {
  const { seconds, steps } = await timeUp(settings);
  record({ name: "one up", unit: "s" }, seconds, `${changes(steps).length} changes`);
}
