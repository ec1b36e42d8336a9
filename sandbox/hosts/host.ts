import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync, readdirSync, readFileSync } from "node:fs";
import { copyFile, cp, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { installation } from "../installation";
import { paths } from "../paths";
import { attempt, type CommandLine, exitStatus, run } from "../support/process";
import { eventually, holdsWithin } from "../support/wait";
import type { SandboxNode } from "../topology";
import { containerConfig, DATA_FOLDERS, hostLayout } from "./container";
import { createKey, hostKeyFile } from "./keys";
import { removeCgroup, removeFolder, unmountUnder } from "./leftovers";
import { inNetwork, plugIn, unplug } from "./network";

const BOOT_SECONDS = 120;
/** Pods may take minutes to stop; after this long a restart cuts the power instead. */
const SHUTDOWN_SECONDS = 10;
/** SIGRTMIN+4 asks systemd to power off. */
const POWER_OFF_SIGNAL = "38";
/** The file in its firmware folder that a host makes as it begins to reboot. */
const REBOOTING = "rebooting";

function runc(...args: string[]): CommandLine {
  return [installation().runc, "--root", paths.runc, ...args];
}

/** Nothing for a host that is off. */
async function initProcess(node: SandboxNode): Promise<number | undefined> {
  const { status, stdout } = await attempt(runc("state", node.name));
  const state = status === 0 ? (JSON.parse(stdout) as { status: string; pid: number }) : undefined;
  return state?.status === "running" ? state.pid : undefined;
}

export async function isRunning(node: SandboxNode): Promise<boolean> {
  return (await initProcess(node)) !== undefined;
}

/** A single word is a shell script, as with ssh; several are a program and its arguments, kept as they are. */
export function onHost(node: SandboxNode, command: readonly string[], terminal = false): CommandLine {
  const script = command.length > 1 ? ["-c", '"$@"', "bash", ...command] : command.flatMap((text) => ["-c", text]);
  const options = [...(terminal ? ["--tty"] : []), "--cwd", "/root", "--env", "HOME=/root"];
  return runc("exec", ...options, node.name, "/bin/bash", "--norc", ...script);
}

async function mountDisk(node: SandboxNode): Promise<void> {
  const { disk, rootfs } = hostLayout(node);
  const installed = join(disk, "installed");
  const folders = ["upper", "work", ...DATA_FOLDERS].map((name) => join(disk, name));
  for (const folder of [rootfs, paths.sharedFolder, ...folders]) await mkdir(folder, { recursive: true });
  const layers = `lowerdir=${installation().rootfs},upperdir=${disk}/upper,workdir=${disk}/work`;
  await run(["mount", "--types", "overlay", "--options", layers, "overlay", rootfs]);
  if (existsSync(installed)) return;
  await createKey(hostKeyFile(node.name));
  await run(["bash", join(__dirname, "install-os.sh"), rootfs, hostKeyFile(node.name), `${paths.sshPrivateKey}.pub`]);
  await writeFile(installed, "");
}

async function loadFirmware(node: SandboxNode): Promise<void> {
  const { firmware } = hostLayout(node);
  await mkdir(firmware, { recursive: true });
  await rm(join(firmware, REBOOTING), { force: true });
  await copyFile(join(__dirname, "guest", "boot.sh"), join(firmware, "boot.sh"));
  for (const name of readdirSync(__dirname).filter((file) => file.startsWith("fake-hardware"))) {
    await cp(join(__dirname, name), join(firmware, name), { recursive: true });
  }
}

/** Lets a host reboot itself. It waits on the sandbox's network, so that `down` ends it. */
async function connectResetLine(node: SandboxNode): Promise<void> {
  const init = await initProcess(node);
  if (init === undefined) return;
  const { firmware, folder } = hostLayout(node);
  const line = ["bash", join(__dirname, "reset-line.sh"), String(init), join(firmware, REBOOTING)];
  const sandbox = [process.execPath, "-r", "ts-node/register/transpile-only", join(__dirname, "..", "main.ts")];
  const [program, ...args] = inNetwork(paths.network, [...line, ...sandbox, "reboot", node.name]);
  const log = openSync(join(folder, "reset-line.log"), "a");
  spawn(program, args, { cwd: paths.project, stdio: ["ignore", log, log], detached: true }).unref();
  closeSync(log);
}

/** Boots a host that is off, and waits until systemd has started everything. */
export async function boot(node: SandboxNode): Promise<void> {
  if (installation().guest) {
    throw new Error(
      `${node.name} cannot boot beside the guest: the real Cilium would load eBPF into this machine's kernel.`,
    );
  }
  const host = hostLayout(node);
  await mountDisk(node);
  await loadFirmware(node);
  await plugIn(node, host.network);
  await writeFile(join(host.folder, "config.json"), JSON.stringify(containerConfig(node), undefined, 2));

  const log = openSync(host.console, "w");
  const [program, ...args] = runc("run", "--detach", "--bundle", host.folder, node.name);
  await exitStatus(spawn(program, args, { stdio: ["ignore", log, log], detached: true }));
  closeSync(log);
  await connectResetLine(node);

  const booted = await eventually(`${node.name} to boot`, BOOT_SECONDS, async () => {
    if (!(await isRunning(node))) return false;
    const state = (await attempt(onHost(node, ["systemctl", "is-system-running"]))).stdout.trim();
    if (state === "running" || state === "degraded") return true;
    throw new Error(`systemd is ${state || "not answering"}`);
  });
  if (!booted) throw new Error(`${node.name} did not boot. Its console says:\n${readFileSync(host.console, "utf8")}`);
}

/** The link goes first, so that peers hear nothing of it, not even a closed connection. */
export async function cutPower(node: SandboxNode): Promise<void> {
  const host = hostLayout(node);
  await unplug(node, host.network);
  await removeCgroup(host.cgroup);
  await rm(join(paths.runc, node.name), { recursive: true, force: true });
  await unmountUnder(host.rootfs);
}

export async function restart(node: SandboxNode): Promise<void> {
  if (await isRunning(node)) {
    // A host that reboots itself may have ended by now.
    await attempt(runc("kill", node.name, POWER_OFF_SIGNAL));
    await holdsWithin(SHUTDOWN_SECONDS, async () => !(await isRunning(node)));
  }
  await cutPower(node);
  await boot(node);
}

export async function wipe(node: SandboxNode): Promise<void> {
  await cutPower(node);
  await removeFolder(hostLayout(node).disk);
}
