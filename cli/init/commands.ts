import { type Command, Option } from "commander";
import { repeated } from "../command";
import type { InitOptions } from ".";
import { SETTINGS } from "./settings";

export function register(program: Command): void {
  const init = program
    .command("init")
    .description("Make a site's project, from a few questions, from flags or from a running cluster.")
    .argument("[dir]", "the folder to make it in", ".")
    .option("-s, --stack <name>", "the stack's name (default: that of the copied file, the cluster's, or main)")
    .option("--package <spec>", "the tarball or git URL to depend on (default: where this gpuplane came from)");
  const settings = SETTINGS.map(({ flag, value, about, many }) => {
    const option = new Option(value ? `${flag} <${value}>` : flag, many ? `${about}; repeat it for more` : about);
    return many ? option.argParser(repeated) : option;
  });
  const names = settings.map((option) => option.attributeName());
  init
    .addOption(new Option("--from <file>", "copy this stack file, and its lock file").conflicts([...names, "example"]))
    .addOption(
      new Option(
        "--from-cluster <address>",
        "describe the kubeadm cluster of this control plane, which is only read",
      ).conflicts(["from", "example", "controlPlane", "worker"]),
    )
    .addOption(new Option("--example <name>", "copy an example's stack file: single or arm64").conflicts(names));
  for (const option of settings) init.addOption(option);

  init.action(async (folder: string, options: InitOptions) => {
    const given = settings.flatMap((option) => {
      const value = init.getOptionValue(option.attributeName()) as string | string[] | true | undefined;
      return value === undefined ? [] : [[option.long ?? "", [value].flat().map(String)] as const];
    });
    await (await import(".")).runInit(folder, options, new Map(given));
  });
}
