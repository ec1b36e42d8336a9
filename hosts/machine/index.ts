import type { MachineFacts, Timing } from "./facts";
import { parseDevices } from "./parse/devices";
import { parseNetwork } from "./parse/network";
import { Report } from "./parse/report";
import { parseSoftware } from "./parse/software";
import { parseSystem } from "./parse/system";

export type { Architecture, MachineFacts, Timing } from "./facts";
export { machineScript } from "./script";

/** Reads what `machineScript` printed, among any other lines. */
export function parseMachine(stdout: string, timing: Timing): MachineFacts {
  const report = new Report(stdout);
  if (!report.has("clock-start") || !report.has("clock-end")) {
    throw new Error("The host's answer lacks the start or the end of the machine survey.");
  }
  return { ...parseSystem(report, timing), ...parseSoftware(report), ...parseNetwork(report), ...parseDevices(report) };
}
