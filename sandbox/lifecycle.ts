import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { installAptPackages } from "./apt";
import { boot, isRunning, restart, wipe } from "./hosts/host";
import { createKey } from "./hosts/keys";
import { emptyNetwork, mountsUnder, removeCgroup, removeFolder } from "./hosts/leftovers";
import { createNetwork } from "./hosts/network";
import { installation, saveInstallation } from "./installation";
import { buildCatalog } from "./mirror/contents";
import { clearMirrorRequests, setMirrorFaults, startMirror } from "./mirror/service";
import { paths, sandboxName } from "./paths";
import { checkPrerequisites } from "./prerequisites";
import { obtainPrograms, type Programs, programVersions, type Versions } from "./programs/programs";
import { adoptStackFile, createEmptyStack } from "./stack/stack";
import { installTools } from "./stack/tools";
import { say, withProgress } from "./support/progress";
import { allFinished } from "./support/wait";
import { type SandboxNode, topology } from "./topology";
import { setExtraWorkers } from "./workers/lifecycle";

export function isUp(): boolean {
  return existsSync(paths.ready) && mountsUnder(paths.network).length > 0;
}

async function createSandbox(programs: Programs, versions: Versions): Promise<void> {
  await down();
  // Not recursive: should anyone else have made the folder meanwhile, this fails.
  await mkdir(paths.state, { mode: 0o700 });
  await saveInstallation({ runc: programs.path("runc"), rootfs: programs.rootfs, versions });
  await createKey(paths.sshPrivateKey);
  await createNetwork();
  await withProgress("boot five bare hosts", () => allFinished(topology.nodes.map(boot)));
}

async function bootIfOff(node: SandboxNode): Promise<void> {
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

/** On a running sandbox, this republishes programs and stand-ins and leaves the disks and the stack as they are. */
export async function up(): Promise<void> {
  checkPrerequisites();
  await installAptPackages();
  const programs = await obtainPrograms();
  for (const line of programs.summary) say(line);
  const versions = await programVersions(programs);
  const running = isUp();
  if (running) refuseOtherVersions(versions);
  const catalog = await withProgress("fill the mirror", () => buildCatalog(programs, versions));

  await (running ? allFinished(topology.nodes.map(bootIfOff)) : createSandbox(programs, versions));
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

/** Back to five bare hosts, a healthy mirror with an empty log, an empty stack and its original file. Keys stay. */
export async function reset(): Promise<void> {
  installation();
  await allFinished<unknown>([...topology.nodes.map(wipe), setExtraWorkers(0)]);
  await removeFolder(paths.sharedFolder);
  await allFinished([...topology.nodes.map(boot), createEmptyStack(), setMirrorFaults([]), clearMirrorRequests()]);
}
