// What an operator's machine needs, for this machine's platform. The versions in the names are those that gpuplane asks for.
import { dirname, join } from "node:path";
import { tarball } from "../../images/layers";
import type { Programs } from "../../programs/programs";
import { PLUGINS, pluginVersion } from "../../programs/sources";
import { stage } from "../../support/files";
import { architecture } from "../../support/machine";
import { run } from "../../support/process";
import { type Files, githubRelease, sha256sumLine } from "./releases";

const [HELM, CILIUM_CLI] = ["v3.21.4", "v0.20.0"];

/** These list SHA-1 digests. */
const OLD_STYLE_PLUGINS: readonly string[] = ["tls", "random"];

async function sha1sumLine(name: string, file: string): Promise<string> {
  return `${(await run(["sha1sum", file])).slice(0, 40)}  ./${name}\n`;
}

export async function operatorReleases(programs: Programs, workDir: string): Promise<Files> {
  const files: Files = {};
  const pack = async (name: string, members: Record<string, string>): Promise<string> =>
    tarball(await stage(join(workDir, name), members), Object.keys(members));
  const publish = (folder: string, name: string, file: string, list: string, text: string): void => {
    files[`${folder}/${name}`] = { file };
    files[`${folder}/${list}`] = { text };
  };

  const engine = pluginVersion("pulumi");
  const host = "pulumi-language-nodejs";
  const cliName = `pulumi-v${engine}-linux-${process.arch}.tar.gz`;
  const cli = await pack(cliName, {
    "pulumi/pulumi": programs.path("pulumi"),
    [`pulumi/${host}`]: programs.has(host) ? programs.path(host) : join(dirname(programs.path("pulumi")), host),
  });
  const cliSums = await sha256sumLine(cliName, cli);
  publish(githubRelease("pulumi/pulumi", `v${engine}`), cliName, cli, `pulumi-${engine}-checksums.txt`, cliSums);

  for (const plugin of PLUGINS) {
    const [program, version] = [`pulumi-resource-${plugin}`, pluginVersion(plugin)];
    const name = `${program}-v${version}-linux-${architecture}.tar.gz`;
    const file = await pack(name, { [program]: programs.path(program) });
    const sums = await (OLD_STYLE_PLUGINS.includes(plugin) ? sha1sumLine : sha256sumLine)(name, file);
    const folder = githubRelease(`pulumi/pulumi-${plugin}`, `v${version}`);
    publish(folder, name, file, `pulumi-${plugin}_${version}_checksums.txt`, sums);
  }

  const helmName = `helm-${HELM}-linux-${architecture}.tar.gz`;
  const helm = await pack(helmName, { [`linux-${architecture}/helm`]: programs.path("helm") });
  publish("get.helm.sh", helmName, helm, `${helmName}.sha256sum`, await sha256sumLine(helmName, helm));

  // Cilium's CLI is not built here. Busybox only takes its place in the archive.
  const ciliumName = `cilium-linux-${architecture}.tar.gz`;
  const cilium = await pack(ciliumName, { cilium: programs.path("busybox") });
  const ciliumSums = await sha256sumLine(ciliumName, cilium);
  publish(githubRelease("cilium/cilium-cli", CILIUM_CLI), ciliumName, cilium, `${ciliumName}.sha256sum`, ciliumSums);

  const top = `node-${process.version}-linux-${process.arch}`;
  const node = await pack(top, { [`${top}/bin/node`]: process.execPath });
  const nodeSums = await sha256sumLine(`${top}.tar.gz`, node);
  publish(`nodejs.org/dist/${process.version}`, `${top}.tar.gz`, node, "SHASUMS256.txt", nodeSums);
  return files;
}
