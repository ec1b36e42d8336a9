import { type Command, Option } from "commander";
import { ARCHITECTURES } from "../../config/mirror";
import { exitWith, listOf, stackCommand } from "../command";
import { loadStack, type StackOptions } from "../project";
import type { ArtifactsOptions } from "./artifacts";
import type { MirrorCheckOptions } from "./check";

function architectures(byDefault: string): Option {
  return new Option("--arch <list>", `amd64, arm64 or both, with a comma (default: ${byDefault})`).argParser(
    listOf(ARCHITECTURES),
  );
}

export function register(program: Command): void {
  stackCommand(program, "artifacts", "List every file and image that the site needs. Needs no network.")
    .addOption(architectures("those of the lock file, or both"))
    .option(
      "--bundle <dir>",
      "read the charts, which name some images, from this bundle (default: ./gpuplane-bundle, or those that preview has cached)",
    )
    .option("--json", "print the list as JSON")
    .action(async (options: StackOptions & ArtifactsOptions) => {
      const { site } = loadStack(options);
      console.log(await (await import("./artifacts")).listArtifacts(site, options));
    });

  const mirror = program.command("mirror").description("Work with the site's mirror.");
  stackCommand(mirror, "check", "Prove that the mirror serves every file and image, and change nothing.")
    .addOption(architectures("ask the hosts, over SSH"))
    .option("--warm", "also ask for every image layer, so that a proxy has fetched it before `up`")
    .option("--json", "print the findings as JSON")
    .action(async (options: StackOptions & MirrorCheckOptions) => {
      const loaded = loadStack(options);
      exitWith(await (await import("./check")).runMirrorCheck(loaded, options));
    });

  stackCommand(
    program,
    "network-plan",
    "Print the request for the network team, as Markdown. Needs no network.",
  ).action(async (options: StackOptions) => {
    const { site } = loadStack(options);
    console.log((await import("./network-plan")).networkPlan(site));
  });
}
