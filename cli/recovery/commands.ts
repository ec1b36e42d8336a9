import type { Command } from "commander";
import { exitWith, stackCommand } from "../command";
import type { StackOptions } from "../project";
import type { BackupFlags } from "./backup";
import type { Confirmation } from "./context";
import type { RestoreFlags } from "./restore";

const CONFIRM = ["--confirm <name>", "the cluster's name, in place of typing it"] as const;
const BACKUP = ["<backup>", "a backup's file, or NODE:PATH for one that `gpuplane backups` lists"] as const;

export function register(program: Command): void {
  stackCommand(program, "backup", "Save etcd, the PKI and the Gateway's root CA in one encrypted file.")
    .option("-o, --out <file>", "the file to write (default: CLUSTER-TIME.tar.gz.age)")
    .option("--node <name>", "the control plane to take it from (default: any healthy one)")
    .option("--without-quorum", "accept a member that has lost its quorum, and may lack the latest writes")
    .action(async (flags: BackupFlags) => (await import("./backup")).runBackup(flags));

  stackCommand(program, "backups", "List the backups that the hosts hold.")
    .option("--json", "print them as JSON")
    .action(async (flags: StackOptions & { json?: boolean }) =>
      exitWith(await (await import("./backup")).listBackups(flags)),
    );

  stackCommand(program, "restore", "Put the cluster back to a backup, on surviving or reinstalled control planes.")
    .argument(...BACKUP)
    .option("--dry-run", "check the backup and the hosts, say what would be done, and change nothing")
    .option(...CONFIRM)
    .action(async (backup: string, flags: RestoreFlags) => (await import("./restore")).runRestore(backup, flags));

  stackCommand(
    program,
    "root-ca",
    "Take the Gateway's root CA and backupKey out of a backup, for a stack that has lost them.",
  )
    .argument("<backup>", "a file that `gpuplane backup` wrote")
    .requiredOption("-o, --out <dir>", "a new folder to write it to")
    .action(async (backup: string, flags: StackOptions & { out: string }) =>
      (await import("./restore")).runRootCa(backup, flags),
    );

  // `renew` is an argument: as a subcommand it would lose --stack to its parent.
  stackCommand(
    program,
    "certs",
    "Show when the cluster's certificates expire. `certs renew` renews them, also after that.",
  )
    .argument("[renew]", "renew them, one node at a time")
    .option("--json", "print every certificate as JSON")
    .action(async (verb: string | undefined, flags: StackOptions & { json?: boolean }) => {
      if (verb !== undefined && verb !== "renew")
        throw new Error(`There is no \`certs ${verb}\`. Did you mean \`certs renew\`?`);
      exitWith(await (await import("./hosts")).runCerts(flags, verb === "renew"));
    });

  stackCommand(program, "reset", "Take Kubernetes and its data off every host, over SSH alone.")
    .option(...CONFIRM)
    .action(async (flags: StackOptions & Confirmation) => (await import("./hosts")).runReset(flags));
}
