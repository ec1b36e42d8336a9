import { type Command, Option } from "commander";
import { VERIFY_CHECKS } from "../../config/schema/verify";
import { exitWith, listOf, stackCommand, wholeNumber } from "../command";
import type { KubeconfigOptions } from "../kubeconfig";
import type { StatusOptions } from "../status";
import type { BundleOptions } from "../support-bundle";
import type { VerifyOptions } from "../verify";

export function register(program: Command): void {
  stackCommand(program, "status", "Show the cluster on one screen, and the first cause of any fault. Changes nothing.")
    .option("--all", "list every fault, also those that follow from another")
    .option("--json", "print it as JSON")
    .action(async (options: StatusOptions) => exitWith(await (await import("../status")).runStatus(options)));

  stackCommand(program, "verify", "Run the acceptance checks, with test pods in a namespace that is then removed.")
    .option("--only <ids>", "run only these checks, separated by commas", listOf(VERIFY_CHECKS))
    .option("--failover", "also stop kube-vip on the VIP's holder; the API pauses for some seconds")
    .option("--timeout <seconds>", "how long to wait for each pod, address or route", wholeNumber(1, 600), 120)
    .option("--json", "print the results as JSON")
    .option("--junit <file>", "also write the results as JUnit XML")
    .action(async (options: VerifyOptions) => exitWith(await (await import("../verify")).runVerify(options)));

  stackCommand(program, "support-bundle", "Collect logs and state from every host, without secrets. Needs no API.")
    .option("-o, --out <file>", "the archive to write (default: gpuplane-support-CLUSTER-TIME.tar.gz)")
    .option("--lines <count>", "how much of the end of each log to take", wholeNumber(1, 50_000), 2000)
    .action(async (options: BundleOptions) => exitWith(await (await import("../support-bundle")).runBundle(options)));

  stackCommand(
    program,
    "kubeconfig",
    "Add the administrator's or a person's credentials to a kubeconfig, keeping the rest.",
  )
    .option("--user <name>", "issue a credential for this member of a team, or this one of cluster.admins")
    .option("--days <count>", "how long that credential lasts (default: 30)", wholeNumber(1, 3650))
    .option("-o, --out <file>", "the file to write or merge into (default: that of $KUBECONFIG, or ~/.kube/config)")
    .option("--name <name>", "the name of the context and the cluster (default: cluster.name)")
    .option("--use", "make it the current context, even if there is one")
    .option("--replace", "overwrite entries of these names that belong to another cluster or user")
    .addOption(new Option("--print", "print it instead").conflicts(["out", "use", "replace"]))
    .action(async (options: KubeconfigOptions) => (await import("../kubeconfig")).runKubeconfig(options));
}
