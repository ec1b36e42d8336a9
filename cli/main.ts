import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, CommanderError } from "commander";
import { exitWith, stackCommand, takeExitStatus } from "./command";
import * as diagnosis from "./diagnosis/commands";
import * as init from "./init/commands";
import * as maintenance from "./maintain/commands";
import * as bundle from "./mirror/bundle-commands";
import * as airGap from "./mirror/commands";
import { loadStack, PACKAGE_ROOT, type StackOptions } from "./project";
import * as recovery from "./recovery/commands";
import { summary } from "./validate";

/** Runs one command, and gives its exit status. */
export async function main(args: readonly string[]): Promise<number> {
  const { version } = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")) as { version: string };
  const program = new Command("gpuplane")
    .description("Works with a gpuplane stack. `pulumi preview` and `pulumi up` are what change a cluster.")
    .version(version)
    .showHelpAfterError("Run with --help for the usage.")
    .enablePositionalOptions()
    .exitOverride();

  init.register(program);

  stackCommand(program, "validate", "Report every problem of the stack file. Needs no network.").action(
    (options: StackOptions) => {
      console.log(summary(loadStack(options).site));
    },
  );

  // A command's modules are loaded only when it runs, to keep the start short.
  stackCommand(
    program,
    "render",
    "Write the host files, Helm values and manifests that would be applied. Needs no network.",
  )
    .requiredOption("-o, --out <dir>", "the folder to write to")
    .action(async (options: StackOptions & { out: string }) => {
      const { site } = loadStack(options);
      const { renderedFiles, writeFolder } = await import("./render");
      const files = renderedFiles(site);
      writeFolder(options.out, files);
      console.log(`Wrote ${files.size} files to ${options.out}.`);
    });

  stackCommand(program, "check", "Check every host over SSH, and change nothing.")
    .option("--json", "print the findings as JSON")
    .action(async (options: StackOptions & { json?: boolean }) => {
      const loaded = loadStack(options);
      exitWith(await (await import("./check")).runCheck(loaded, { json: options.json ?? false }));
    });

  for (const { register } of [airGap, bundle, maintenance, recovery, diagnosis]) register(program);

  try {
    await program.parseAsync(args, { from: "user" });
    return takeExitStatus();
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    console.error(error instanceof Error && !process.env.GPUPLANE_DEBUG ? error.message : error);
    return 1;
  }
}
