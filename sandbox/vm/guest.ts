// A host that is a whole machine: QEMU, in software emulation only.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, realpath, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { quote } from "../../hosts/ssh/shell";
import { createKey, hostKeyFile, publicHostKey } from "../hosts/keys";
import { removeFolder } from "../hosts/leftovers";
import { cidr, inNetwork, macAddress, plugInTap, removeLink } from "../hosts/network";
import { installation } from "../installation";
import { paths } from "../paths";
import { kill, procFile, unlessGone } from "../support/proc";
import { attempt, type CommandLine, run } from "../support/process";
import { eventually, holdsWithin, messageOf } from "../support/wait";
import { guestTopology, topology } from "../topology";
import { emulator, programIn } from "./debian";

const BOOT_SECONDS = 900;
const KILL_SECONDS = 60;
const MEMORY_MIB = 6144;

const { node } = guestTopology;
const folder = join(paths.hosts, node.name);
const file = (name: string): string => join(folder, name);

/** Its command line names its own file, so a reused id is never taken for it. */
function qemuProcess(): number | undefined {
  const pid = Number(unlessGone(() => readFileSync(file("pid"), "utf8")));
  return procFile(pid, "cmdline").includes(file("pid")) ? pid : undefined;
}

export function isRunning(): Promise<boolean> {
  return Promise.resolve(qemuProcess() !== undefined);
}

/** A single word is a shell script; several are a program and its arguments, kept as they are. */
export function onHost(_node: unknown, command: readonly string[], terminal = false): CommandLine {
  const words = command.length > 1 ? command.map(quote) : command;
  const options = [
    `UserKnownHostsFile=${file("known_hosts")}`,
    "BatchMode=yes",
    "ConnectTimeout=30",
    "ServerAliveInterval=30",
    "LogLevel=error",
  ];
  const ssh = ["ssh", "-F", "none", "-i", paths.sshPrivateKey, ...options.map((option) => `-o${option}`)];
  return inNetwork(paths.network, [...ssh, terminal ? "-t" : "-T", `root@${node.address}`, "--", ...words]);
}

async function installOs(rootfs: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  await createKey(hostKeyFile(node.name));
  await writeFile(file("known_hosts"), `${node.address} ${publicHostKey(node.name)}\n`);
  await writeFile(file("uuid"), randomUUID());
  const settings = [cidr(node.address), topology.bridgeAddress, hostKeyFile(node.name), `${paths.sshPrivateKey}.pub`];
  await run(["unshare", "--mount", "bash", join(__dirname, "install-os.sh"), folder, rootfs, ...settings]);
}

async function qemuOptions(rootfs: string, security: string): Promise<string[]> {
  // The processor is software, so the kernel's defences against real ones would only cost time.
  const kernelLine = `root=LABEL=root ro console=ttyS0 mitigations=off init_on_alloc=0 preempt=none security=${security}`;
  return [
    ["-accel", "tcg,thread=multi"],
    [
      "-machine",
      "q35",
      "-cpu",
      "Westmere,+xsave,+avx,+sha-ni",
      "-smp",
      "2",
      "-m",
      String(MEMORY_MIB),
      "-uuid",
      readFileSync(file("uuid"), "utf8"),
    ],
    [
      "-kernel",
      await realpath(join(rootfs, "vmlinuz")),
      "-initrd",
      await realpath(join(rootfs, "initrd.img")),
      "-append",
      kernelLine,
    ],
    ["-netdev", `tap,id=lan,ifname=${node.name},script=no,downscript=no`],
    [
      "-device",
      `virtio-net-pci,netdev=lan,addr=1,romfile=,mac=${macAddress(node.address)}`,
      "-device",
      "virtio-rng-pci",
    ],
    ...["root.img", "swap.img"].map((disk) => ["-drive", `file=${file(disk)},format=raw,if=virtio,cache=unsafe`]),
    [
      "-no-user-config",
      "-nodefaults",
      "-display",
      "none",
      "-serial",
      `file:${file("console.log")}`,
      "-daemonize",
      "-pidfile",
      file("pid"),
    ],
  ].flat();
}

const BOOT_ID = "cat /proc/sys/kernel/random/boot_id";

async function waitForBoot(otherThan?: string): Promise<void> {
  const started = `systemctl is-system-running | grep -qxE 'running|degraded' && ${BOOT_ID}`;
  try {
    const booted = await eventually("the guest to boot", BOOT_SECONDS, async () => {
      if (!(await isRunning())) return false;
      if ((await run(onHost(node, [started]))) === otherThan) throw new Error("it has not shut down yet");
      return true;
    });
    if (!booted) throw new Error("QEMU has ended.");
  } catch (error) {
    throw new Error(`${messageOf(error)}\nThe guest's console is in ${file("console.log")}.`);
  }
}

export async function boot(): Promise<void> {
  const { guest } = installation();
  if (!guest) throw new Error('This sandbox has no guest. Run "down", then "up --vm".');
  if (!existsSync(file("root.img"))) await installOs(guest.rootfs);
  await plugInTap(node);
  const qemu = await emulator();
  const firmware = ["qemu", "seabios"].flatMap((name) => ["-L", join(qemu, "usr/share", name)]);
  const options = [...firmware, ...(await qemuOptions(guest.rootfs, guest.security))];
  await run(inNetwork(paths.network, [...programIn(qemu, "usr/bin/qemu-system-x86_64"), ...options]));
  await waitForBoot();
}

export async function cutPower(): Promise<void> {
  await removeLink(node);
  const pid = qemuProcess();
  if (pid === undefined) return;
  kill([pid]);
  if (!(await holdsWithin(KILL_SECONDS, async () => !(await isRunning())))) {
    throw new Error(`QEMU, process ${String(pid)}, outlived SIGKILL.`);
  }
}

/** The guest's own orderly reboot. One that is off, or does not answer, gets a cold start. */
export async function restart(): Promise<void> {
  const before = (await isRunning()) ? await attempt(onHost(node, [`${BOOT_ID} && systemctl reboot`])) : undefined;
  if (before?.stdout) return waitForBoot(before.stdout);
  await cutPower();
  await boot();
}

export async function wipe(): Promise<void> {
  await cutPower();
  await removeFolder(folder);
}
