// Earlier releases that the mirror serves too, so that a cluster can be installed at one and upgraded.
import { join } from "node:path";
import { condaInstall } from "./conda";
import type { Programs } from "./programs";
import { KUBERNETES_PROGRAMS, kubernetesPackages, kubernetesVersion } from "./sources";

/** By the minor that follows it. conda-forge has no 1.35. */
const PREVIOUS_KUBERNETES: Readonly<Record<string, string>> = { "1.34": "v1.33.4" };

export const olderKubernetes: string | undefined = PREVIOUS_KUBERNETES[kubernetesVersion().replace(/\.\d+$/, "")];

export const olderRunc = { version: "v1.4.0" } as const;

/** The same image under an earlier tag. */
export const olderKubeVip = "v1.2.1";

function replacing(programs: Programs, names: readonly string[], folder: string): Programs {
  return { ...programs, path: (name) => (names.includes(name) ? join(folder, name) : programs.path(name)) };
}

export async function withKubernetes(programs: Programs, version: string): Promise<Programs> {
  const folder = await condaInstall("kubernetes", kubernetesPackages(version.slice(1)));
  return replacing(programs, KUBERNETES_PROGRAMS, folder);
}

export async function withOlderRunc(programs: Programs): Promise<Programs> {
  return replacing(programs, ["runc"], await condaInstall("runc", [`runc=${olderRunc.version.slice(1)}`]));
}
