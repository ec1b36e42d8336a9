import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Backup, openBackup } from "../../hosts/recovery/archive";
import { prepareRestore, restore } from "../../hosts/recovery/restore";
import type { RestorePlan } from "../../hosts/recovery/restore-plan";
import { quote } from "../../hosts/ssh/shell";
import { readMemory, type StackMemory } from "../../hosts/survey/state";
import { PROJECT_ROOT, type StackOptions } from "../project";
import { stackNameOf } from "../stack-secrets";
import { confirm, type Confirmation, type Context, namesOf, openContext, say, sourceNamed, timeText } from "./context";

export interface RestoreFlags extends StackOptions, Confirmation {
  readonly dryRun?: boolean;
}

function listing(title: string, nodes: readonly { name: string }[]): string[] {
  return nodes.length > 0 ? [`${title}: ${namesOf(nodes)}`] : [];
}

function describe({ site }: Context, backup: Backup, plan: RestorePlan): string[] {
  const nodes = plan.controlPlanes.map(({ node }) => node);
  return [
    `The backup is whole. It was taken on ${backup.node} at ${timeText(backup.time)}, of Kubernetes ${backup.kubernetes}.`,
    ...listing(
      "Restored in place, with their old data set aside",
      nodes.filter((node) => !plan.bare.includes(node)),
    ),
    ...listing("Installed and restored", plan.bare),
    ...listing("Their kubelets restart", plan.workers),
    ...listing("Left for `pulumi up` to join", plan.workersToJoin),
    ...listing("Offline, so restart their kubelets when they are back", site.offlineNodes),
    ...(plan.controlPlanes.some((host) => host.hasQuorum)
      ? ["warning: etcd has a quorum, so this cluster is not lost."]
      : []),
    "Every change to the cluster since the backup will be undone.",
  ];
}

/** A restore needs no state, but makes use of one. */
async function recall({ file, stackName }: Context): Promise<StackMemory | undefined> {
  const name = stackNameOf(file, stackName);
  return name === undefined ? undefined : readMemory(name, PROJECT_ROOT).catch(() => undefined);
}

function stackFlag({ file, stackName }: Context): string {
  return stackName === undefined ? `--file ${quote(file)}` : `--stack ${quote(stackName)}`;
}

function nextSteps(context: Context, name: string, backup: Backup, memory: StackMemory | undefined): string {
  if (memory?.hadCluster)
    return "Run `pulumi up --refresh`, which brings back what the stack has changed since the backup.";
  const root = backup.gatewayCa.rootCaCertificate
    ? `give it the root CA, which \`gpuplane root-ca ${quote(name)} ${stackFlag(context)} --out DIR\` takes from the backup`
    : "supply rootCaCertificate and rootCaKey, which this backup does not hold";
  return `If the stack's state is lost, make a new stack, ${root}, and run \`pulumi up\`. Otherwise run \`pulumi up --refresh\`.`;
}

export async function runRestore(name: string, flags: RestoreFlags): Promise<void> {
  const context = await openContext(flags);
  const { site, remote } = context;
  const backup = await openBackup(sourceNamed(name, context));
  const [plan, memory] = await Promise.all([prepareRestore(remote, backup), recall(context)]);
  say(describe(context, backup, plan).join("\n"));
  if (flags.dryRun) return console.log("Nothing stands in the way of this restore. Nothing was changed.");
  await confirm(site.cluster.name, flags);

  const grants = Object.values(memory?.revisions ?? {}).filter((each) =>
    /^(join|leave|clear)-[\w-]+$/.test(each ?? ""),
  );
  await restore(remote, backup, plan, [...new Set(grants as string[])]).catch((cause: Error) => {
    throw new Error(`${cause.message}\nThe restore is not finished. Fix the cause, and run the same command again.`, {
      cause,
    });
  });
  console.log(
    `Restored ${site.cluster.name} to ${timeText(backup.time)}.\n${nextSteps(context, name, backup, memory)}`,
  );
}

export async function runRootCa(name: string, flags: StackOptions & { out: string }): Promise<void> {
  const context = await openContext(flags);
  const { gatewayCa, backupKey } = await openBackup(sourceNamed(name, context));
  if (!gatewayCa.rootCaCertificate && !backupKey) {
    throw new Error(
      `${name} holds no root CA. Only \`gpuplane backup\` adds it, and only while it can read the stack.`,
    );
  }
  try {
    mkdirSync(flags.out, { mode: 0o700 });
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new Error(`Cannot make the folder ${flags.out} (${code}). Name one that does not exist yet.`, { cause });
  }
  console.log("# Give these to the stack, then delete the folder: its keys are not encrypted.");
  if (!gatewayCa.rootCaCertificate) say(`warning: ${name} holds no root CA.`);
  const stack = stackNameOf(context.file, context.stackName);
  const command = `pulumi config set${stack === undefined ? "" : ` --stack ${quote(stack)}`} --secret`;
  for (const [key, pem] of Object.entries({ ...gatewayCa, ...(backupKey && { backupKey }) })) {
    const file = join(flags.out, `${key}.pem`);
    writeFileSync(file, pem, { mode: 0o600, flag: "wx" });
    console.log(`${command} ${key} < ${quote(file)}`);
  }
}
