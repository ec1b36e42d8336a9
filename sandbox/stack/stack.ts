import { existsSync, readFileSync } from "node:fs";
import { copyFile, mkdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { parse, stringify } from "yaml";
import { publicHostKey } from "../hosts/keys";
import { inNetwork } from "../hosts/network";
import { installation } from "../installation";
import { paths, stackName } from "../paths";
import { hasCgroupV2 } from "../support/machine";
import { run } from "../support/process";
import { stackConfig } from "./config";
import { stackEnvironment } from "./environment";

/** The stack file is made here and copied, so the project never holds half of one, and any checkout can have it. */
const workshop = join(paths.state, "stack");
const original = join(workshop, basename(paths.stackFile));

function pulumi(args: readonly string[], stdin?: string): Promise<string> {
  const command = inNetwork(paths.network, ["pulumi", "--non-interactive", ...args]);
  return run(command, { cwd: workshop, env: stackEnvironment(), stdin });
}

/** Forgets the stack's state and puts a fresh stack file in the project. */
export async function createEmptyStack(): Promise<void> {
  for (const path of [paths.backend, paths.kubeconfig, workshop]) await rm(path, { recursive: true, force: true });
  for (const folder of [paths.backend, workshop]) await mkdir(folder);
  await writeFile(join(workshop, "Pulumi.yaml"), stringify({ name: "gpuplane", runtime: "nodejs" }));
  await pulumi(["stack", "init", stackName, "--secrets-provider", "passphrase"]);

  const config = stackConfig({
    versions: installation().versions,
    cgroupV2: hasCgroupV2(),
    mirrorCaCertificate: readFileSync(paths.mirrorCaCertificate, "utf8"),
    hostKey: publicHostKey,
  });
  const initialised = parse(readFileSync(original, "utf8")) as object;
  await writeFile(original, stringify({ ...initialised, config }, { lineWidth: 0 }));
  await pulumi(["config", "set", "--secret", "gpuplane:sshPrivateKey"], readFileSync(paths.sshPrivateKey, "utf8"));
  await restoreStackFile();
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
