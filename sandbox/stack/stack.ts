import { existsSync, readFileSync } from "node:fs";
import { copyFile, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { publicHostKey } from "../hosts/keys";
import { inNetwork } from "../hosts/network";
import { installation } from "../installation";
import { mainStack, paths, stackFileIn, type StackPlace } from "../paths";
import { hasCgroupV2 } from "../support/machine";
import { run } from "../support/process";
import { guestStackConfig } from "../vm/stack-config";
import { type StackConfig, stackConfig } from "./config";
import { stackEnvironment } from "./environment";

const original = stackFileIn(mainStack.workshop, mainStack.name);

export function sandboxConfig(): StackConfig {
  const { guest, versions } = installation();
  return (guest ? guestStackConfig : stackConfig)({
    versions,
    cgroupV2: hasCgroupV2(),
    mirrorCaCertificate: readFileSync(paths.mirrorCaCertificate, "utf8"),
    hostKey: publicHostKey,
  });
}

/** Forgets the stack's state and puts a fresh stack file in its project. */
export async function createStack(stack: StackPlace, config: object): Promise<void> {
  const { name, project, backend, kubeconfig, workshop } = stack;
  const pulumi = (args: readonly string[], stdin?: string): Promise<string> => {
    const command = inNetwork(paths.network, ["pulumi", "--non-interactive", ...args]);
    return run(command, { cwd: workshop, env: stackEnvironment(stack), stdin });
  };
  for (const path of [backend, kubeconfig, workshop]) await rm(path, { recursive: true, force: true });
  for (const folder of [backend, workshop]) await mkdir(folder);
  await writeFile(join(workshop, "Pulumi.yaml"), stringify({ name: "gpuplane", runtime: "nodejs" }));
  await pulumi(["stack", "init", name, "--secrets-provider", "passphrase"]);

  const file = stackFileIn(workshop, name);
  const initialised = parse(readFileSync(file, "utf8")) as object;
  await writeFile(file, stringify({ ...initialised, config }, { lineWidth: 0 }));
  await pulumi(["config", "set", "--secret", "gpuplane:sshPrivateKey"], readFileSync(paths.sshPrivateKey, "utf8"));
  await copyFile(file, stackFileIn(project, name));
}

export function createEmptyStack(): Promise<void> {
  return createStack(mainStack, sandboxConfig());
}

/** Undoes every edit of the stack file. The state stays. */
export function restoreStackFile(): Promise<void> {
  return copyFile(original, paths.stackFile);
}

/** Gives this checkout the running sandbox's stack file, unless it has it already, edited or not. */
export async function adoptStackFile(): Promise<void> {
  const { encryptionsalt } = parse(readFileSync(original, "utf8")) as { encryptionsalt: string };
  if (!existsSync(paths.stackFile) || !readFileSync(paths.stackFile, "utf8").includes(encryptionsalt)) {
    await restoreStackFile();
  }
}
