import { spawn } from "node:child_process";
import { isatty } from "node:tty";
import { Command } from "commander";
import { hostCommand, poweroff, reboot, reinstall, requireSandbox, start } from "./commands";
import { siteNodes } from "./installation";
import { foreground, runMain } from "./support/entry";
import { say } from "./support/progress";

// Loaded on demand: `exec` and `ssh` should not wait for the code that builds things.
const lifecycle = (): Promise<typeof import("./lifecycle")> => import("./lifecycle");
const mirror = (): Promise<typeof import("./mirror/service")> => import("./mirror/service");

const program = new Command("npm run sandbox --")
  .description("Five real hosts and a mirror on this machine, with no way out.")
  .enablePositionalOptions();

program
  .command("up")
  .description("build what is missing, boot bare hosts and the mirror, and make an empty stack")
  .option("--vm", "in place of the five hosts, one emulated machine that runs the real Cilium")
  .option("--selinux", "the same, booted with SELinux enforcing in place of AppArmor")
  .option("--extras", "also serve the real local-path-provisioner and Prometheus")
  .action(async ({ vm, selinux, extras }: { vm?: boolean; selinux?: boolean; extras?: boolean }) => {
    await (await lifecycle()).up(selinux ? "selinux" : vm ? "apparmor" : undefined, { extras });
    say(
      `The sandbox is up: ${siteNodes()
        .map(({ name, address }) => `${name} ${address}`)
        .join(", ")}.`,
    );
    say("Build the cluster with: npm run sandbox -- exec pulumi up");
  });

program
  .command("exec <command...>")
  .description("run a command on the sandbox's network, with pulumi, kubectl, helm, gpuplane and the stack set up")
  .passThroughOptions()
  .action(async (command: string[]) => {
    await foreground(start(command, { stdio: "inherit" }));
  });

program
  .command("ssh <node> [command...]")
  .description("run a command, or a shell, as root on a host")
  .passThroughOptions()
  .action(async (node: string, command: string[]) => {
    const [client, ...args] = await hostCommand(node, command, command.length === 0 && isatty(0));
    await foreground(spawn(client, args, { stdio: "inherit" }));
  });

for (const [name, description, action] of [
  ["poweroff", "cut the power", poweroff],
  ["reboot", "restart hosts, or boot them if they are off", reboot],
  ["reinstall", "give hosts a fresh disk, with the same address and host key", reinstall],
] as const) {
  program
    .command(`${name} <nodes...>`)
    .description(description)
    .action((nodes: string[]) => action(...nodes));
}

program
  .command("workers <count>")
  .description("boot or remove plain workers, w01 and up, until this many exist")
  .option("--add-to-stack", "list them in the stack file too")
  .action(async (count: string, { addToStack }: { addToStack?: boolean }) => {
    const { addToStackFile, nodesInStackFile, extraWorkers, setExtraWorkers } = await import("./api");
    const before = extraWorkers();
    const workers = await setExtraWorkers(/^\d+$/.test(count) ? Number(count) : NaN);
    if (addToStack) await addToStackFile(workers);
    say(`Extra workers: ${workers.map(({ name }) => name).join(", ") || "none"}.`);
    const listed = new Set(nodesInStackFile().map(({ name }) => name));
    const gone = before.filter((node) => !workers.includes(node) && listed.has(node.name)).map(({ name }) => name);
    if (gone.length > 0)
      say(`The stack file still lists ${gone.join(", ")}. Give each \`state: lost\`, or run "reset".`);
  });

program
  .command("reset")
  .description("go back to bare hosts, a healthy mirror and an empty stack")
  .action(async () => {
    requireSandbox();
    await (await lifecycle()).reset();
  });

program
  .command("faults [faults...]")
  .description("set the mirror's faults, each as JSON or YAML; with none, heal it")
  .action(async (faults: string[]) => {
    requireSandbox();
    const { parseFault } = await import("./mirror/parse-fault");
    await (await mirror()).setMirrorFaults(faults.map(parseFault));
  });

program
  .command("requests")
  .description("print the mirror's request log")
  .action(async () => {
    requireSandbox();
    for (const { time, client, method, path, status, faults } of await (await mirror()).mirrorRequests()) {
      console.log(time, client, method, path, String(status), ...faults);
    }
  });

const spare = program
  .command("spare")
  .description("a second site of one host, with the publishers and an empty mirror");
const spareSite = (): Promise<typeof import("./spare/api")> => import("./spare/api");

spare
  .command("up")
  .description("start it afresh, beside the five hosts")
  .action(async () => {
    await (await spareSite()).spareUp();
    say("The spare site is up. Begin with: npm run sandbox -- spare exec --connected gpuplane bundle --stack spare");
  });

spare
  .command("exec <command...>")
  .description("run a command in its project, with its stack")
  .option("--connected", "reach the publishers, through their proxy")
  .passThroughOptions()
  .action(async (command: string[], { connected }: { connected?: boolean }) => {
    const { connectedEnvironment, inSpareProject } = await spareSite();
    const { cwd, env } = inSpareProject({ env: connected ? connectedEnvironment() : {} });
    await foreground(start(command, { cwd, env, stdio: "inherit" }));
  });

spare
  .command("down")
  .description("remove it")
  .action(async () => {
    await (await spareSite()).spareDown();
  });

program
  .command("down")
  .description("remove the sandbox: every process, mount, namespace and cgroup, and the stack")
  .action(async () => {
    await (await lifecycle()).down();
  });

runMain(() => program.parseAsync());
