import type { Finding } from "../../lib/finding";
import { refusal } from "../checks/cluster/catalog";
import type { Installation } from "../survey/facts";

/** The name of every step that changes the node, and so of what they owe. */
export const MAINTENANCE_STEP = "maintenance";

export function isUnderMaintenance(owed: Installation["owed"]): boolean {
  return owed.some(({ step }) => step === MAINTENANCE_STEP);
}

export function waysOut(node: string): string {
  return (
    `\`gpuplane maintain ${node}\` checks the node and puts it back. Add --run or --reboot to mend it first, ` +
    "--gone ADDRESS for a card that is gone for good, or --abandon to leave it cordoned and go on without it."
  );
}

export function openMaintenance(node: string): Finding {
  return refusal("cluster-busy", [node], {
    found: "a maintenance has begun here and not ended",
    why: "No second node is taken out meanwhile, and a repair here would undo what the maintenance has set aside.",
    remedy: `Let it end. If it has stopped, ${waysOut(node)}`,
  });
}
