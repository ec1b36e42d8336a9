import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Site } from "../../config/site";
import { parseStackFile } from "../../config/stack-file";
import { elsewhere } from "../../mirror/address";
import { kubernetesFiles, runtimeFiles } from "../../mirror/inventory/files";
import { bundleUrl, kubeVipImage, pauseImage } from "../../mirror/layout";
import { execOk, paths, publicHostKey, topology } from "../../sandbox/api";
import { architecture } from "../../sandbox/support/machine";
import { secondsUntilJoined } from "../observe/joined";
import { inScratchFolder } from "../scratch";
import { startTimed } from "../timed";

/** What host.sh reads. The sandbox's mirror has runc under its older name, and Kubernetes outside the bundle. */
function settings({ mirror, versions }: Site): string {
  const urls = [
    ...runtimeFiles(versions, architecture).map(
      (file) => `[${file.versionKey}]=${bundleUrl(mirror)}/${file.olderPath ?? file.path}`,
    ),
    ...kubernetesFiles(versions, architecture).map(
      (file) => `[${basename(file.path)}]=${elsewhere(mirror, file)?.url}`,
    ),
  ];
  const images = `PAUSE_IMAGE=${pauseImage(versions)} KUBE_VIP_IMAGE=${kubeVipImage(versions)}`;
  return `declare -A URLS=(${urls.join(" ")})\n${images}\n`;
}

async function writeSshConfig(folder: string): Promise<void> {
  const knownHosts = join(folder, "known_hosts");
  await writeFile(knownHosts, topology.nodes.map((node) => `${node.address} ${publicHostKey(node.name)}\n`).join(""));
  const lines = [
    ...["User root", "BatchMode yes", "IdentityAgent none"],
    `IdentityFile "${paths.sshPrivateKey}"`,
    `UserKnownHostsFile "${knownHosts}"`,
    ...topology.nodes.flatMap(({ name, address }) => [`Host ${name}`, `  HostName ${address}`]),
  ];
  await writeFile(join(folder, "ssh_config"), `${lines.join("\n")}\n`);
}

/** Runs the baseline on bare hosts, and returns its seconds. Making its files is not timed. */
export function runBaseline(): Promise<number> {
  return inScratchFolder(async (folder) => {
    await execOk(["gpuplane", "render", "--file", paths.stackFile, "--out", join(folder, "rendered")]);
    await writeFile(
      join(folder, "settings.sh"),
      settings(parseStackFile(readFileSync(paths.stackFile), paths.stackFile)),
    );
    await writeSshConfig(folder);
    const script = startTimed([
      "bash",
      join(__dirname, "baseline.sh"),
      folder,
      ...topology.nodes.map(({ name }) => name),
    ]);
    const seconds = await secondsUntilJoined(script);
    await script.finished;
    return seconds;
  });
}
