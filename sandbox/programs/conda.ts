import { join } from "node:path";
import { cached, cacheFolder } from "../support/cache";
import { run } from "../support/process";
import { withProgress } from "../support/progress";

/** Installs `name=version` packages from conda-forge, and returns the folder that holds their programs. */
export async function condaInstall(name: string, packages: readonly string[]): Promise<string> {
  const folder = cacheFolder(`conda-${name}`, packages);
  await cached(folder, (draft) =>
    withProgress(`fetch ${packages.join(", ")} from conda-forge`, () => {
      const channel = ["--override-channels", "--channel", "conda-forge"];
      // Programs find their libraries by absolute path, so they must know where the draft will end up.
      const prefix = ["--prefix", join(draft, "env"), "--relocate-prefix", join(folder, "env")];
      return run(["micromamba", "create", "--yes", ...prefix, ...channel, ...packages]);
    }),
  );
  return join(folder, "env", "bin");
}
