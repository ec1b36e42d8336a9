import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { inNetwork } from "../hosts/network";
import { paths } from "../paths";
import type { Catalog } from "../stand-ins/nexus/catalog";
import { mirrorCertificates } from "../stand-ins/nexus/certificates";
import type { Fault } from "../stand-ins/nexus/faults";
import type { LoggedRequest } from "../stand-ins/nexus/server";
import { writeAtomically } from "../support/cache";
import { holdsWithin, messageOf } from "../support/wait";
import { topology } from "../topology";
import { mirrorFiles } from "./files";

const START_SECONDS = 90;

async function ask(path: string, body: unknown = {}): Promise<unknown> {
  const call = request({ socketPath: mirrorFiles.control, path, method: "POST", agent: false });
  const [response] = (await once(call.end(JSON.stringify(body)), "response").catch((error: unknown) => {
    throw new Error(`The mirror does not answer (${messageOf(error)}). Run \`npm run sandbox -- up\`.`);
  })) as [IncomingMessage];
  const answer = await text(response);
  if (response.statusCode !== 200) throw new Error(`The mirror refused ${path}: ${answer}`);
  return JSON.parse(answer);
}

/** Replaces the faults in force; an empty list heals the mirror. */
export async function setMirrorFaults(faults: readonly Fault[]): Promise<void> {
  await ask("/faults", faults);
}

/** Every request since the mirror started or `clearMirrorRequests` was called, oldest first. */
export async function mirrorRequests(): Promise<LoggedRequest[]> {
  return (await ask("/requests")) as LoggedRequest[];
}

export async function clearMirrorRequests(): Promise<void> {
  await ask("/forget-requests");
}

function mirrorPid(): Promise<number | undefined> {
  return ask("/pid").then(Number, () => undefined);
}

async function stopMirror(): Promise<void> {
  const pid = await mirrorPid();
  if (pid === undefined) return;
  process.kill(pid, "SIGKILL");
  if (!(await holdsWithin(START_SECONDS, async () => (await mirrorPid()) === undefined))) {
    throw new Error(`The mirror, process ${String(pid)}, outlived SIGKILL.`);
  }
}

async function createCertificates(): Promise<void> {
  const { caCertificate, certificate, key } = await mirrorCertificates([topology.mirror.name]);
  await writeAtomically(mirrorFiles.key, key, 0o600);
  await writeAtomically(mirrorFiles.certificate, certificate);
  await writeAtomically(paths.mirrorCaCertificate, caCertificate);
}

/** Starts the mirror, or restarts it with the same certificate and no faults. */
export async function startMirror(catalog: Catalog): Promise<void> {
  if (!existsSync(paths.mirrorCaCertificate)) await createCertificates();
  await writeAtomically(mirrorFiles.catalog, JSON.stringify(catalog));
  await stopMirror();

  const log = openSync(mirrorFiles.log, "w");
  const daemon = [process.execPath, "-r", "ts-node/register/transpile-only", join(__dirname, "daemon.ts")];
  const [program, ...args] = inNetwork(paths.network, daemon);
  const child = spawn(program, args, { cwd: paths.project, stdio: ["ignore", log, log], detached: true });
  child.unref();
  closeSync(log);

  await holdsWithin(START_SECONDS, async () => child.exitCode !== null || (await mirrorPid()) !== undefined);
  if ((await mirrorPid()) === undefined) {
    throw new Error(`The mirror did not start. Its log says:\n${readFileSync(mirrorFiles.log, "utf8")}`);
  }
}
