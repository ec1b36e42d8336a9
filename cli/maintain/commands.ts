import { type Command, InvalidArgumentError, Option } from "commander";
import { stackCommand, wholeNumber } from "../command";
import type { MaintainFlags } from "./index";

const MINUTES_OF_A_DAY = 1440;

function pciAddresses(text: string, earlier: readonly string[] = []): string[] {
  if (/^[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$/i.test(text)) return [...earlier, text.toLowerCase()];
  throw new InvalidArgumentError("Write the PCI address as the failure named it, such as 0000:19:00.0.");
}

/** Commander would keep the last, and drop the others without a word. */
function once(text: string, earlier?: string): string {
  if (earlier === undefined) return text;
  throw new InvalidArgumentError("Give --run once, with && between the commands.");
}

export function register(program: Command): void {
  stackCommand(program, "maintain", "Drain nodes one at a time, run a command or reboot, and put them back.")
    .argument("<node...>", "the nodes, in order; with neither --run nor --reboot, one whose maintenance is to end")
    .option("--run <command>", "a Bash command to run as root, with gpuplane's package holds lifted", once)
    .option("--reboot", "reboot, after the command")
    .addOption(
      new Option("--wait [minutes]", "cordon, then wait for GPU jobs, workspaces and bare pods to end")
        .preset(String(MINUTES_OF_A_DAY))
        .argParser(wholeNumber(1, 30 * MINUTES_OF_A_DAY)),
    )
    .option("--timeout <minutes>", "the limit for the command, and for a reboot", wholeNumber(1, MINUTES_OF_A_DAY), 60)
    .option("--gone <address>", "accept that the card at this PCI address is gone; may be repeated", pciAddresses)
    .option("--abandon", "end an open maintenance without any check, and leave the node cordoned")
    .action(async (names: string[], flags: MaintainFlags) => (await import("./index")).runMaintain(names, flags));
}
