import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { installAptPackages } from "./apt";
import { createKey } from "./hosts/keys";
import { emptyNetwork, mountsUnder, removeCgroup, removeFolder } from "./hosts/leftovers";
import { machineOf } from "./hosts/machines";
import { createNetwork } from "./hosts/network";
import { type Installation, installation, saveInstallation, siteNodes } from "./installation";
import { buildCatalog } from "./mirror/contents";
import { clearMirrorRequests, setMirrorFaults, startMirror } from "./mirror/service";
import { paths, sandboxName } from "./paths";
import { checkPrerequisites } from "./prerequisites";
import { obtainPrograms, type Programs, programVersions, type Versions } from "./programs/programs";
import { adoptStackFile, createEmptyStack } from "./stack/stack";
import { installTools } from "./stack/tools";
import { architecture } from "./support/machine";
import { say, withProgress } from "./support/progress";
import { allFinished } from "./support/wait";
import type { SandboxNode } from "./topology";
import { guestRootfs, type SecurityModule } from "./vm/debian";
import { startTimeServer } from "./vm/time-server";
import { setExtraWorkers } from "./workers/lifecycle";

export function isUp(): boolean {
  return existsSync(paths.ready) && mountsUnder(paths.network).length > 0;
}

const bootAll = (): Promise<unknown> => allFinished(siteNodes().map((node) => machineOf(node).boot(node)));

async function createSandbox(programs: Programs, versions: Versions, guest: Installation["guest"]): Promise<void> {
  await down();
  // Not recursive: should anyone else have made the folder meanwhile, this fails.
  await mkdir(paths.state, { mode: 0o700 });
  await saveInstallation({ runc: programs.path("runc"), rootfs: programs.rootfs, versions, guest });
  await createKey(paths.sshPrivateKey);
  await createNetwork();
  if (guest) await startTimeServer(guest.rootfs);
  await withProgress(guest ? "boot a bare guest" : "boot five bare hosts", bootAll);
}

async function bootIfOff(node: SandboxNode): Promise<void> {
  const { isRunning, restart } = machineOf(node);
  if (!(await isRunning(node))) await withProgress(`boot ${node.name}, which was off`, () => restart(node));
}

function refuseOtherVersions(wanted: Versions): void {
  const running = installation().versions;
  if (isDeepStrictEqual(running, wanted)) return;
  throw new Error(
    `The running sandbox's stack names ${JSON.stringify(running)}, but the mirror would now serve ` +
      `${JSON.stringify(wanted)}. Set SANDBOX_KUBERNETES and SANDBOX_PROGRAMS as before, or run "down" first.`,
  );
}

function refuseOtherHosts(wanted: SecurityModule | undefined): void {
  const running = installation().guest?.security;
  if (running === wanted) return;
  const hosts = (security?: SecurityModule): string => (security ? `a guest with ${security}` : "five hosts");
  throw new Error(
    `The running sandbox has ${hosts(running)}, not ${hosts(wanted)}. Run \`npm run sandbox -- down\` first.`,
  );
}

async function prepareGuest(security: SecurityModule): Promise<Installation["guest"]> {
  if (architecture !== "amd64") throw new Error("The guest runs this machine's programs, and exists only for amd64.");
  await installAptPackages({ mke2fs: "e2fsprogs" });
  return { security, rootfs: await guestRootfs(security) };
}

/**
 * With `guestSecurity`, the only host is the guest. On a running sandbox, this republishes programs and stand-ins and
 * leaves the disks and the stack as they are.
 */
export async function up(guestSecurity?: SecurityModule, { extras = false } = {}): Promise<void> {
  checkPrerequisites();
  const running = isUp();
  if (running) refuseOtherHosts(guestSecurity);
  await installAptPackages();
  const guest = guestSecurity && (await prepareGuest(guestSecurity));
  const programs = await obtainPrograms();
  for (const line of programs.summary) say(line);
  const versions = await programVersions(programs);
  if (running) refuseOtherVersions(versions);
  const catalog = await withProgress("fill the mirror", () =>
    buildCatalog(programs, versions, guest !== undefined, extras),
  );

  await (running ? allFinished(siteNodes().map(bootIfOff)) : createSandbox(programs, versions, guest));
  await installTools(programs);
  await withProgress("start the mirror", () => startMirror(catalog));
  await (running ? adoptStackFile() : withProgress("make an empty stack", createEmptyStack));
  await writeFile(paths.ready, "");
}

export async function down(): Promise<void> {
  if (process.getuid?.() !== 0) {
    throw new Error('Only root can take the sandbox down. Put `sudo env "PATH=$PATH"` before the command.');
  }
  await rm(paths.ready, { force: true });
  await removeCgroup(`${sandboxName}.*`);
  await emptyNetwork(paths.network);
  await removeFolder(paths.state);
  await rm(paths.stackFile, { force: true });
}

/** Back to bare hosts, a healthy mirror with an empty log, an empty stack and its original file. Keys stay. */
export async function reset(): Promise<void> {
  await allFinished<unknown>([...siteNodes().map((node) => machineOf(node).wipe(node)), setExtraWorkers(0)]);
  await removeFolder(paths.sharedFolder);
  await allFinished([bootAll(), createEmptyStack(), setMirrorFaults([]), clearMirrorRequests()]);
}
