import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type RunningCommand, spawn } from "../commands";
import { fromGo } from "../programs/sources";
import { publisherNames } from "../stand-ins/publishers/server";
import { holdsWithin } from "../support/wait";
import { spareTopology } from "../topology";
import { sparePaths } from "./paths";
import { publishers } from "./servers";

const START_SECONDS = 30;
const { address } = spareTopology.publishers;
const RESOLVER_FILE = join(sparePaths.folder, "resolv.conf");

export const RESOLV_CONF = `nameserver ${address}\n`;

/** CoreDNS with the publishers' names, for a site that has the internet. The caller ends it. */
export async function startNameServer(): Promise<RunningCommand> {
  const corefile = join(sparePaths.folder, "Corefile");
  const entries = publisherNames(publishers.settings()).map((name) => `${address} ${name}\n`);
  await writeFile(corefile, `. {\nbind ${address}\nhosts /dev/null {\n${entries.join("")}}\n}\n`);
  await writeFile(RESOLVER_FILE, RESOLV_CONF);
  const server = spawn([await fromGo("controllers", "coredns").obtain(), "-conf", corefile]);
  if (await holdsWithin(START_SECONDS, () => server.output().includes("CoreDNS-"))) return server;
  server.kill();
  throw new Error(`The name server did not start: ${server.output()}`);
}

/** The command, and nothing else on this machine, asks that server. */
export function withNameServer(command: readonly string[]): string[] {
  return [
    "unshare",
    "--mount",
    "sh",
    "-c",
    'mount --bind "$0" /etc/resolv.conf && exec "$@"',
    RESOLVER_FILE,
    ...command,
  ];
}
