import { randomUUID } from "node:crypto";
import { createReadStream, lstatSync } from "node:fs";
import { open, rename, rm, writeFile } from "node:fs/promises";
import { controlPlanes } from "../../config/topology";
import { formatFindings } from "../../hosts/checks/format";
import { openBackup, sealBackup } from "../../hosts/recovery/archive";
import { type BackupOptions, takeBackup } from "../../hosts/recovery/backup";
import { HostFailure, Refused } from "../../hosts/recovery/refusal";
import { surveyHosts } from "../../hosts/recovery/survey";
import { columns } from "../../lib/columns";
import type { StackOptions } from "../project";
import { namesOf, openContext, passphraseFrom, say, timeText } from "./context";
import { keysToCarry } from "./stack-keys";

export interface BackupFlags extends StackOptions, BackupOptions {
  readonly out?: string;
}

function requireFree(file: string): void {
  if (lstatSync(file, { throwIfNoEntry: false }))
    throw new Error(`${file} exists, and is left as it is. Choose another --out.`);
}

export async function runBackup(flags: BackupFlags): Promise<void> {
  const context = await openContext(flags);
  const { site, remote } = context;
  if (flags.node !== undefined && !controlPlanes(site).some(({ name }) => name === flags.node)) {
    throw new Error(`--node must be one of the control planes: ${namesOf(controlPlanes(site))}.`);
  }
  const out = flags.out ?? `${site.cluster.name}-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}.tar.gz.age`;
  requireFree(out);
  const passphrase = await passphraseFrom(remote.secrets, true);
  const draft = `${out}.${randomUUID()}.partial`;
  const file = await open(draft, "wx", 0o600).catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`Cannot write beside ${out} (${cause.code}). Choose an --out in a folder that you can write to.`);
  });
  try {
    const { keys, lack } = await keysToCarry(context, remote.secrets);
    await takeBackup(remote, flags, (onHost) => writeFile(file, sealBackup(onHost, keys, passphrase)));
    await file.sync();
    const source = { name: out, open: () => createReadStream(draft), passphrase: () => Promise.resolve(passphrase) };
    const backup = await openBackup(source).catch((error: unknown) => {
      throw error instanceof Refused
        ? new HostFailure(`The copy did not read back, and was deleted: ${error.findings[0]?.found}`)
        : error;
    });
    requireFree(out);
    await rename(draft, out);
    console.log(`Wrote and verified ${out}: ${site.cluster.name} at revision ${backup.revision}, from ${backup.node}.`);
    if (lack) say(`warning: the backup does NOT hold ${lack}\nKeep a copy of it elsewhere.`);
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

export async function listBackups(flags: StackOptions & { json?: boolean }): Promise<number> {
  const { site, remote } = await openContext(flags);
  // Workers too: they hold the copies of an only control plane.
  const { reached, unreached } = await surveyHosts(remote, site.nodes);
  const backups = reached
    .flatMap(({ node, backups }) =>
      backups.map(({ path, size, time }) => ({ name: `${node.name}:${path}`, size, time })),
    )
    .sort((a, b) => b.time.getTime() - a.time.getTime());
  if (unreached.length > 0) say(formatFindings(unreached.map(({ finding }) => ({ ...finding, severity: "warn" }))));
  const rows = backups.map(({ name, size, time }) => [timeText(time), `${Math.ceil(size / 2 ** 20)} MiB`, name]);
  const text =
    rows.length > 0 ? columns([["TAKEN", "SIZE", "BACKUP"], ...rows]) : "No host that answered holds a backup.";
  console.log(flags.json ? JSON.stringify(backups, null, 2) : text);
  return reached.length > 0 ? 0 : 1;
}
