import { type Command, InvalidArgumentError } from "commander";
import { type Architecture, ARCHITECTURES, USUAL_BUNDLE } from "../../config/mirror";
import { listOf, stackCommand, wholeNumber } from "../command";
import type { StackOptions } from "../project";

const PLATFORMS = ["linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64"] as const;
const JOBS = 4;

export interface BundleOptions extends StackOptions {
  readonly out: string;
  readonly arch?: Architecture[];
  readonly images?: boolean;
  readonly operator?: string[];
  readonly pulumiVersion?: string;
  readonly jobs: number;
}

export interface PushOptions extends StackOptions {
  readonly from: string;
  readonly overwrite?: boolean;
  readonly jobs: number;
}

function version(value: string): string {
  if (/^v?\d+\.\d+\.\d+$/.test(value)) return value.replace(/^v/, "");
  throw new InvalidArgumentError("Write a version such as 3.248.0.");
}

export function register(program: Command): void {
  const here = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const bundle = stackCommand(program, "bundle", "Download all that the site needs, and write its lock file.")
    .option("-o, --out <dir>", "the folder to fill", USUAL_BUNDLE)
    .option("--arch <list>", "the hosts' architectures (default: the lock's, or amd64,arm64)", listOf(ARCHITECTURES))
    .option("--images", "add the images, for a mirror that cannot proxy; needs skopeo")
    .option("--pulumi-version <version>", "the CLI that --operator adds (default: the SDK's version)", version)
    .option("-j, --jobs <count>", "transfers at once", wholeNumber(1, 99), JOBS);
  bundle
    .addOption(
      bundle
        .createOption("--operator [platforms]", "add Node, Pulumi, its plugins and gpuplane, for an offline operator")
        .preset(here)
        .argParser(listOf(PLATFORMS)),
    )
    .action(async (options: BundleOptions) => (await import("./bundle")).runBundle(options));

  stackCommand(bundle, "push", "Upload a bundle, as GPUPLANE_PUSH_USERNAME with GPUPLANE_PUSH_PASSWORD.")
    .option("--from <dir>", "the bundle's folder", USUAL_BUNDLE)
    .option("--overwrite", "replace files and tags under which the mirror holds other bytes")
    .option("-j, --jobs <count>", "transfers at once", wholeNumber(1, 99), JOBS)
    .action(async (options: PushOptions, push: Command) => {
      const early = bundle.options.find((each) => bundle.getOptionValueSource(each.attributeName()) === "cli");
      if (early) push.error(`error: ${early.long} stands before \`push\`, where it would have no effect.`);
      await (await import("./push")).runPush(options);
    });
}
