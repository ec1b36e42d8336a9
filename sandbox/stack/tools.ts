import { readFile, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { paths } from "../paths";
import type { Programs } from "../programs/programs";
import { PLUGINS, pluginVersion } from "../programs/sources";
import { writeAtomically } from "../support/cache";
import { place } from "../support/files";

async function installScript(script: string, name: string): Promise<void> {
  await writeAtomically(join(paths.bin, name), await readFile(join(__dirname, script)), 0o755);
}

/** Fills the folder that `exec` puts first on PATH, and the sandbox's own plugin cache. */
export async function installTools(programs: Programs): Promise<void> {
  await installScript("gpuplane.sh", "gpuplane");
  for (const name of ["kubectl", "helm"]) {
    await place(programs.path(name), join(paths.state, "libexec", name));
    await installScript("with-kubeconfig.sh", name);
  }

  // The engine looks for its language host beside its own file.
  const pulumi = join(paths.bin, "pulumi");
  if (programs.has("pulumi-language-nodejs")) {
    await place(programs.path("pulumi"), pulumi);
    await place(programs.path("pulumi-language-nodejs"), `${pulumi}-language-nodejs`);
  } else {
    for (const file of [pulumi, `${pulumi}-language-nodejs`]) await rm(file, { force: true });
    await symlink(programs.path("pulumi"), pulumi);
  }

  // Plugins on PATH would be warned about at every run.
  for (const plugin of PLUGINS) {
    const folder = join(paths.pulumiHome, "plugins", `resource-${plugin}-v${pluginVersion(plugin)}`);
    await place(programs.path(`pulumi-resource-${plugin}`), join(folder, `pulumi-resource-${plugin}`));
  }
}
