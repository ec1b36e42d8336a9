import { parse, stringify } from "smol-toml";

export const DROP_INS = "/etc/containerd/conf.d";
export const RUNTIME_BINARY = "/usr/local/nvidia/toolkit/nvidia-container-runtime";

const CRI = "io.containerd.cri.v1.runtime";
/** The toolkit takes this from `containerd config dump`, whatever the root file says. */
const DUMPED_VERSION = 4;

interface Runtime {
  readonly options?: { readonly BinaryName?: string };
}

interface Config {
  readonly imports?: readonly string[];
  readonly plugins?: { readonly [CRI]?: { readonly containerd?: { readonly runtimes?: { readonly runc?: Runtime } } } };
}

export interface ToolkitFiles {
  /** The same settings as before, without the comments and in another formatting. */
  readonly root: string;
  readonly dropIn: string;
  readonly runc: string;
}

/** What the toolkit makes of containerd's `config.toml`. Without CDI its runtime becomes the default. */
export function toolkitFiles(rootText: string, cdi: boolean): ToolkitFiles {
  const config = parse(rootText, { integersAsBigInt: "asNeeded" }) as Config;
  const runc = config.plugins?.[CRI]?.containerd?.runtimes?.runc;
  const nvidia = {
    runtime_type: "io.containerd.runc.v2",
    ...runc,
    options: { ...runc?.options, BinaryName: RUNTIME_BINARY },
  };
  const containerd = {
    ...(!cdi && { default_runtime_name: "nvidia" }),
    runtimes: { nvidia, "nvidia-cdi": nvidia, "nvidia-legacy": nvidia },
  };
  return {
    root: stringify({ ...config, imports: [...new Set([...(config.imports ?? []), `${DROP_INS}/*.toml`])] }),
    dropIn: stringify({ version: DUMPED_VERSION, plugins: { [CRI]: { containerd } } }),
    runc: runc?.options?.BinaryName || "runc",
  };
}
